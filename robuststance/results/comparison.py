"""Several models on the same variants: their ranks, paired differences and disagreements."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import TypeVar, cast

import numpy as np

from robuststance.core import InputError
from robuststance.criterion import FAILURES
from robuststance.files import StrPath
from robuststance.results.pairing import Unpaired, paired
from robuststance.results.run import Run, as_run
from robuststance.results.schema import (
    COMPARISON_FORMAT,
    ComparisonSummary,
    Difference,
    Disagreement,
    ModelPair,
    Potency,
    RankedModel,
)
from robuststance.results.stats.intervals import Bootstrap, Support, by_part
from robuststance.results.stats.metrics import COUNTS, number, potency
from robuststance.results.stats.outcomes import Ints
from robuststance.results.stats.tally import FigurePath, Floats

T = TypeVar("T")

_EXAMPLES_AN_ATTACK = 5
_DRAW_BITS = 32
_UNSEEN_ROW = 1.5
"""With this, six rows to none are a clear lead and five are not, as in the sign test."""


def compare(runs: Iterable[Run | StrPath]) -> Comparison:
    """Two runs or more, on the rows and variants that they share. `InputError` if too few are."""
    loaded = [as_run(run) for run in runs]
    if len(loaded) < 2:
        raise InputError("A comparison needs two runs or more.")
    names = _names(loaded)
    try:
        shared = paired(loaded)
    except Unpaired as reason:
        other, first = (loaded[i].folder or names[i] for i in (reason.position, 0))
        raise InputError(
            f"Cannot compare {other} with {first}: it was made on {reason}. "
            "Use the same data, attacks and seed, or `attack --baseline`."
        ) from None
    rows, *sizes = (len(run.outcomes.examples) for run in (shared[0], *loaded))
    notice = (
        f"The runs have {' and '.join(f'{size:,}' for size in sizes)} rows, and are compared on "
        f"the {rows:,} that they share."
    )
    models = [_Model(name, run) for name, run in zip(names, shared, strict=True)]
    return Comparison(models, [notice] if rows < max(sizes) else [])


class _Model:
    def __init__(self, name: str, run: Run) -> None:
        self.name, self.run, self.summary = name, run, run.record
        self.bootstrap = Bootstrap(run.outcomes, run.scorer)
        self.values, self.resampled = self.bootstrap.values, self.bootstrap.resampled()
        self.ids = run.outcomes.examples["id"].astype(np.int64)
        self.right = self.ids[run.outcomes.right]

    def lost(self, attack: str, rival: _Model) -> Ints:
        """The lines that it loses and `rival` holds, among the rows that both had right."""
        both_right = np.intersect1d(self.right, rival.right)

        def broken(model: _Model) -> Ints:
            lines = model.run.outcomes.lines[attack]
            ids = model.ids[lines["example"]]
            chosen = model.run.outcomes.ended(attack, *FAILURES) & np.isin(ids, both_right)
            return np.asarray((ids << _DRAW_BITS | lines["draw"])[chosen])

        return np.setdiff1d(broken(self), broken(rival))


class Comparison:
    """Made by `compare`."""

    def __init__(self, models: Sequence[_Model], notices: Sequence[str] = ()) -> None:
        attacks = models[0].summary["attacks"]
        choices: list[FigurePath] = [("resilience", "flip_rate")]
        choices += [
            ("attacks", n, "search", "success_rate") for n in attacks if "search" in attacks[n]
        ]
        choices += [("resilience", "sensitivity")]
        self._ranked_by: FigurePath = next(
            (path for path in choices if not all(np.isnan(m.values[path][0]) for m in models)),
            ("clean", "score"),
        )
        self._models = sorted(models, key=self._merit, reverse=True)
        self._notices = notices

    def _merit(self, model: _Model) -> tuple[float, bool, float, float]:
        """Nothing harms a model that gives one answer, so it must not come first for that."""
        summary, value = model.summary, number(model.values[self._ranked_by][0])
        reads: float | None = summary["beats_chance"]
        if reads is None:
            reads = len(set(model.run.outcomes.examples["clean"].tolist())) > 1
        elif not reads:
            # On few rows no model beats chance beyond doubt; then the harm still ranks them.
            clean = summary["clean"]
            reads = 0.5 if (clean["score"] or 0) > (clean["majority_score"] or 0) else 0
        sign = -1 if self._ranked_by[-1].endswith("rate") else 1
        return reads, value is not None, sign * (value or 0), summary["clean"]["score"] or 0

    @property
    def runs(self) -> dict[str, Run]:
        """By the names in the summary, best first."""
        return {model.name: model.run for model in self._models}

    def summary(self) -> ComparisonSummary:
        return copy.deepcopy(self._summary)

    def iter_disagreements(self, limit: int | None = None) -> Iterator[Disagreement]:
        """Every variant that one model holds and another loses, or `limit` an attack and pair."""
        for loser in self._models:
            holders: dict[tuple[str, int], list[str]] = {}
            for holder in (model for model in self._models if model is not loser):
                for attack in loser.summary["attacks"]:
                    for line in loser.lost(attack, holder)[:limit].tolist():
                        holders.setdefault((attack, line), []).append(holder.name)
            for row in loser.run.iter_rows():
                if not holders:
                    break
                for name in holders.pop((row["attack"], row["id"] << _DRAW_BITS | row["draw"]), ()):
                    yield _picked(Disagreement, {**row, "held_by": name, "lost_by": loser.name})

    @cached_property
    def _summary(self) -> ComparisonSummary:
        models, reference = self._models, self._models[0].summary
        examples = list(self.iter_disagreements(_EXAMPLES_AN_ATTACK))
        return {
            "format": COMPARISON_FORMAT,
            "data": reference["data"],
            "ranked_by": ".".join(self._ranked_by),
            "models": [self._ranked(model) for model in models],
            "pairs": [_pair(first, second, examples) for first, second in combinations(models, 2)],
            "attacks": {name: _potency(name, models) for name in reference["attacks"]},
            "warnings": [*self._notices, *_warnings(models)],
        }

    def _ranked(self, model: _Model) -> RankedModel:
        rank = 1 + sum(self._merit(other) > self._merit(model) for other in self._models)
        return _picked(RankedModel, {**model.summary, "name": model.name, "rank": rank})

    def __repr__(self) -> str:
        return f"<Comparison, best first: {', '.join(model.name for model in self._models)}>"

    def _repr_html_(self) -> str:
        from robuststance.reports.html import notebook_comparison_html

        return notebook_comparison_html(self)


def _names(runs: Sequence[Run]) -> list[str]:
    """The models' names, told apart where they repeat by the runs' folders or by numbers."""
    models = [run.spec.model for run in runs]
    folders = [
        f"{model} ({run.folder.resolve().name})"
        if run.folder and models.count(model) > 1
        else model
        for model, run in zip(models, runs, strict=True)
    ]
    numbered = [f"{model} ({place})" for place, model in enumerate(models, 1)]
    return folders if len(set(folders)) == len(runs) else numbered


def _pair(first: _Model, second: _Model, examples: list[Disagreement]) -> ModelPair:
    def difference(path: FigurePath) -> Difference:
        value = first.values[path][0] - second.values[path][0]
        one, other = first.bootstrap.support(path), second.bootstrap.support(path)
        resampled = first.resampled[path] - second.resampled[path]
        support = _support(value, resampled, max(one.high, abs(value)), min(one.rows, other.rows))
        interval = first.bootstrap.interval(value, resampled, support)
        significant = interval is not None and not interval[0] <= 0 <= interval[1]
        return {"value": number(value), "interval": interval, "significant": significant}

    paths = (path for path in first.values if path in second.values and path[-1] not in COUNTS)
    parts = by_part({path: difference(path) for path in paths})
    attacks, names = first.summary["attacks"], {first.name, second.name}
    return {
        "first": first.name,
        "second": second.name,
        "clean": parts["clean"],
        "attacks": parts["attacks"],
        "resilience": parts["resilience"],
        "only_first_holds": {name: len(second.lost(name, first)) for name in attacks},
        "only_second_holds": {name: len(first.lost(name, second)) for name in attacks},
        "examples": [row for row in examples if {row["held_by"], row["lost_by"]} == names],
    }


def _support(value: float, resampled: Floats, span: float, rows: float) -> Support:
    """A row that the sample missed may go the other way, by about as much as those seen differ.

    At the figure's bound it would reverse every attack at once, and outweigh 26 rows to none.
    """
    defined = resampled[~np.isnan(resampled)]
    if not value or not len(defined):
        return Support(-span, span, rows)
    of_a_row = abs(value) + rows * defined.var() / abs(value)
    back = min(span, _UNSEEN_ROW * of_a_row)
    return Support(-back, span, rows) if value > 0 else Support(-span, back, rows)


def _potency(attack: str, models: Sequence[_Model]) -> Potency:
    def defined(figure: str) -> list[float]:
        values = (number(model.values["attacks", attack, figure][0]) for model in models)
        return [value for value in values if value is not None]

    # Only a search's ratio can differ between models, and it has none where it never succeeds.
    scores, ratios, drops, rates = map(
        defined, ("score", "correctness", "partial_drop", "flip_rate")
    )
    return {
        "kind": models[0].summary["attacks"][attack]["kind"],
        "correctness": number(fmean(ratios)) if ratios else None,
        "raw_potency": number(potency(1, scores)) if scores else None,
        "potency": number(potency(fmean(ratios), scores)) if scores and ratios else None,
        "damage": number(fmean(ratios or [0]) * fmean(drops)) if drops else None,
        "flip_rate": number(fmean(rates)) if rates else None,
    }


def _picked(shape: type[T], values: Mapping[str, object]) -> T:
    return cast(T, {key: values[key] for key in shape.__annotations__})


def _warnings(models: Sequence[_Model]) -> Iterator[str]:
    """One that all runs share is given once, without a name."""
    for warning in dict.fromkeys(w for model in models for w in model.summary["warnings"]):
        names = [model.name for model in models if warning in model.summary["warnings"]]
        yield warning if len(names) == len(models) else f"{', '.join(names)}: {warning}"
