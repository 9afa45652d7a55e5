"""The loop: predict clean, perturb, predict the variants, search. One shard of rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from robuststance.core import Example, Mode, ModelInput, Progress, Row, Search
from robuststance.engine.perturbing import Perturber
from robuststance.engine.predicting import Advance, Predictor
from robuststance.engine.rows import is_scored
from robuststance.engine.search import search_rows

SHARD_ROWS = 2000
_SHARD_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Shard:
    examples: Sequence[Example]
    replayed: Sequence[Row] = ()


def make_shards(
    examples: Sequence[Example], replayed: Mapping[int, Sequence[Row]], rows: int = SHARD_ROWS
) -> Iterator[Shard]:
    start = characters = 0
    for end, example in enumerate(examples, 1):
        characters += len(example.text) + len(example.second or "")
        if end - start == rows or characters > _SHARD_CHARACTERS or end == len(examples):
            part = examples[start:end]
            yield Shard(part, [row.copy() for item in part for row in replayed.get(item.id, ())])
            start, characters = end, 0


@dataclass(frozen=True)
class Job:
    """All that a shard needs; small enough to send to a worker."""

    perturber: Perturber
    predictor: Predictor
    order: Sequence[str] = field(default_factory=tuple)
    """The attacks' names, as each example's rows are to be ordered."""

    def run(self, shard: Shard, advance: Advance = lambda share: None) -> list[Row]:
        predictor = self.predictor
        searches = [plan for plan in self.perturber.plans if isinstance(plan.attack, Search)]
        # The steps' rough costs, in predictions for each example, pace the progress bar.
        costs = [1, (len(self.order) - len(searches)) * self.perturber.draws, *[40] * len(searches)]

        def step(index: int) -> Advance:
            return lambda share: advance((sum(costs[:index]) + share * costs[index]) / sum(costs))

        inputs = [predictor.clean_input(example) for example in shard.examples]
        clean = predictor.predict(inputs, advance=step(0))
        answers = self._answers(shard, (prediction.label for prediction in clean))
        rows = self._variant_rows(shard)
        self._score(rows, step(1))
        for index, plan in enumerate(searches, 2):
            rows += search_rows(plan, shard.examples, clean, self.perturber, predictor, step(index))
        for row in rows:
            row["clean_prediction"] = answers[row["id"]]
        if predictor.classifier.info.remote:
            again = self._answers(shard, (p.label for p in predictor.predict(inputs, "again")))
            for row in rows:
                row["repeat_prediction"] = again[row["id"]]
        rank = {name: index for index, name in enumerate(self.order)}
        return sorted(rows, key=lambda row: (row["id"], rank[row["attack"]], row["draw"]))

    def announce(self, shards: Iterable[Shard]) -> None:
        """Tells the classifier all that `run` will ask, a search's queries aside."""
        clean: dict[ModelInput, None] = {}
        changed: dict[ModelInput, None] = {}
        for shard in shards:
            clean |= dict.fromkeys(map(self.predictor.clean_input, shard.examples))
            scored = filter(is_scored, self._variant_rows(shard))
            changed |= dict.fromkeys(map(self.predictor.row_input, scored))
        inputs: dict[Mode, Sequence[ModelInput]] = {"usual": [*clean | changed], "again": [*clean]}
        self.predictor.classifier.announce(inputs)

    def _variant_rows(self, shard: Shard) -> list[Row]:
        return [*shard.replayed, *self.perturber.rows(shard.examples)]

    def _answers(self, shard: Shard, labels: Iterable[str]) -> dict[int, str]:
        ids = (example.id for example in shard.examples)
        return dict(zip(ids, map(self.predictor.to_data, labels), strict=True))

    def _score(self, rows: Sequence[Row], advance: Advance) -> None:
        for row in rows:
            row["prediction"] = None
        scored = [row for row in rows if is_scored(row)]
        inputs = [self.predictor.row_input(row) for row in scored]
        for row, answer in zip(
            scored, self.predictor.predict(inputs, advance=advance), strict=True
        ):
            row["prediction"] = self.predictor.to_data(answer.label)
            if self.predictor.misses_an_edit(row, answer):
                row["truncated"] = True


def run_here(
    job: Job, shards: Iterable[Shard], total: int, progress: Progress
) -> Iterator[list[Row]]:
    def advance(done: int, size: int, share: float) -> None:
        progress("Attacking", done + int(share * size), total)

    done = 0
    for shard in shards:
        progress("Attacking", done, total)
        yield job.run(shard, partial(advance, done, len(shard.examples)))
        done += len(shard.examples)
    progress("Attacking", total, total)
