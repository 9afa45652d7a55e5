"""The loop: predict clean, perturb, predict the variants, search. One shard of rows at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from robuststance.core import (
    NO_ANSWER,
    Answer,
    Example,
    Mode,
    ModelInput,
    Prediction,
    Progress,
    Row,
)
from robuststance.engine.perturbing import variant_rows
from robuststance.engine.predicting import Advance, Predictor
from robuststance.engine.truncation import mark_truncation, mark_unread, read_by
from robuststance.plan.plan import Plan
from robuststance.results.rows import is_scored

SHARD_ROWS = 500
_FIRST_SHARD_ROWS = 200
_SHARD_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Shard:
    examples: Sequence[Example]
    rows: Sequence[Row] = ()
    """Replayed, or made already."""
    perturbed: bool = False
    """Whether `rows` holds the variants of the plan's attacks too."""

    def with_variants(self, plan: Plan) -> Shard:
        if self.perturbed:
            return self
        planned = {attack.name for attack in plan.attacks}
        replayed = {row["id"] for row in self.rows if row["attack"] in planned}
        fresh = [example for example in self.examples if example.id not in replayed]
        return Shard(self.examples, [*self.rows, *variant_rows(plan, fresh)], True)


def make_shards(
    examples: Sequence[Example],
    replayed: Mapping[int, Sequence[Row]],
    rows: int = SHARD_ROWS,
    growth: float = 0.5,
) -> Iterator[Shard]:
    """Each at most `growth` of the rows before it, so that a run that stops early loses little."""
    start = characters = 0
    for end, example in enumerate(examples, 1):
        characters += len(example.text) + len(example.second or "")
        full = end - start >= min(rows, max(_FIRST_SHARD_ROWS, growth * start))
        if full or characters > _SHARD_CHARACTERS or end == len(examples):
            part = examples[start:end]
            yield Shard(part, [row.copy() for item in part for row in replayed.get(item.id, ())])
            start, characters = end, 0


@dataclass(frozen=True)
class Job:
    """All that a shard needs; small enough to send to a worker."""

    plan: Plan
    predictor: Predictor

    def run(self, shard: Shard, advance: Advance = lambda share: None) -> list[Row]:
        predictor, spec, searches = self.predictor, self.plan.spec, self.plan.searches
        # The steps' rough costs, in predictions for each example, pace the progress bar.
        costs = [1, (len(spec.attacks) - len(searches)) * spec.draws, *[40] * len(searches)]

        def step(index: int) -> Advance:
            return lambda share: advance((sum(costs[:index]) + share * costs[index]) / sum(costs))

        inputs = [predictor.clean_input(example) for example in shard.examples]
        clean = predictor.predict(inputs, advance=step(0))
        answers = self._answers(shard, clean)
        rows = list(shard.with_variants(self.plan).rows)
        originals = dict(zip(answers, clean, strict=True))
        self._score(rows, originals, step(1))
        mark_truncation(rows, predictor)
        # A search, and --only, go by the answer that counts as right.
        held_to = [
            replace(example, label=spec.criterion.gold(example.label, answers[example.id]))
            for example in shard.examples
        ]
        for index, search in enumerate(searches, 2):
            # Imported late, as it needs numpy and helper processes do not.
            from robuststance.engine.search.rounds import search_rows

            found = search_rows(search, held_to, clean, self.plan, predictor, step(index))
            # Its finds were confirmed in the mode `exact`, so asking again costs nothing.
            self._score([row for row in found if is_scored(row)], originals, mode="exact")
            for row, example in zip(found, shard.examples, strict=True):
                row["label"] = row["expected"] = example.label
            rows += found
        position = {example.id: at for at, example in enumerate(shard.examples)}
        scores = [predictor.stored_scores(prediction) for prediction in clean]
        spared = {example.id for example in held_to if spec.reason_to_spare(example)}
        if not (spec.criterion.labelled or spec.criterion.needs_scores):
            # An unreadable reply is no answer that a variant could keep.
            spared |= {number for number, answer in answers.items() if answer == NO_ANSWER}
        cut = {
            number
            for number, item in zip(answers, inputs, strict=True)
            if read_by(predictor, item, originals[number])
        }
        for row in rows:
            row["clean_prediction"] = answers[row["id"]]
            if row["id"] in cut:
                row["clean_truncated"] = True
            if row["id"] in spared:
                row["spared"] = True
            if own := scores[position[row["id"]]]:
                row["clean_scores"] = own
        if predictor.classifier.info.remote:
            again = self._answers(shard, predictor.predict(inputs, "again"))
            for row in rows:
                row["repeat_prediction"] = again[row["id"]]
        rank = {name: index for index, name in enumerate(spec.attacks)}
        return sorted(rows, key=lambda row: (position[row["id"]], rank[row["attack"]], row["draw"]))

    def announce(self, shards: Iterable[Shard]) -> list[Shard]:
        """Tells the classifier all that `run` will ask, a search's queries aside.

        Returns the shards with their variants, so that none is made twice.
        """
        shards = [shard.with_variants(self.plan) for shard in shards]
        clean: dict[ModelInput, None] = {}
        changed: dict[ModelInput, None] = {}
        for shard in shards:
            clean |= dict.fromkeys(map(self.predictor.clean_input, shard.examples))
            scored = filter(is_scored, shard.rows)
            changed |= dict.fromkeys(map(self.predictor.row_input, scored))
        inputs: dict[Mode, Sequence[ModelInput]] = {"usual": [*clean | changed], "again": [*clean]}
        self.predictor.announce(inputs)
        return shards

    def _answers(self, shard: Shard, predictions: Iterable[Prediction]) -> dict[int, Answer]:
        ids = (example.id for example in shard.examples)
        return dict(zip(ids, map(self.predictor.answer, predictions), strict=True))

    def _score(
        self,
        rows: Sequence[Row],
        originals: Mapping[int, Prediction],
        advance: Advance | None = None,
        mode: Mode = "usual",
    ) -> None:
        predictor = self.predictor
        for row in rows:
            row["prediction"] = None
        scored = [row for row in rows if is_scored(row)]
        inputs = [predictor.row_input(row) for row in scored]
        for row, prediction in zip(scored, predictor.predict(inputs, mode, advance), strict=True):
            row["prediction"] = predictor.answer(prediction, originals[row["id"]])
            if prediction.probabilities:
                row["scores"] = predictor.stored_scores(prediction)
            mark_unread(row, prediction, originals[row["id"]], predictor)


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
