"""Several models on the same variants: their ranks, paired differences and disagreements."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from robuststance.core import InputError, Row
from robuststance.files import StrPath
from robuststance.results.intervals import Bootstrap, by_part
from robuststance.results.metrics import COUNTS, FigurePath, number, potency
from robuststance.results.outcomes import Ints
from robuststance.results.pairing import other_test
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
from robuststance.results.tally import missed

_EXAMPLES_AN_ATTACK = 5
_DRAW_BITS = 32


def compare(runs: Iterable[Run | StrPath]) -> Comparison:
    """Raises `InputError` unless there are two runs or more, all on the same data and variants."""
    loaded = [as_run(run) for run in runs]
    if len(loaded) < 2:
        raise InputError("A comparison needs two runs or more.")
    first, *others = zip(_names(loaded), loaded, strict=True)
    for name, run in others:
        if reason := other_test(run.summary(), first[1].summary()):
            raise InputError(
                f"Cannot compare {run.folder or name} with {first[1].folder or first[0]}: it was "
                f"made on {reason}. Use the same data, attacks and seed, or `attack --baseline`."
            )
    return Comparison([_Model(name, run) for name, run in (first, *others)])


class _Model:
    def __init__(self, name: str, run: Run) -> None:
        self.name, self.run, self.summary = name, run, run.summary()
        self.bootstrap = Bootstrap(run.outcomes, run.scorer)
        self.values = self.bootstrap.scorer.values(self.bootstrap.whole)
        self.resampled = self.bootstrap.values()

    def lost(self, attack: str, rival: _Model) -> Ints:
        """The lines that it loses and `rival` holds, among the rows that both had right."""
        both_right = self.run.outcomes.right & rival.run.outcomes.right
        ids = self.run.outcomes.examples["id"].astype(np.int64)

        def broken(model: _Model) -> Ints:
            lines = model.run.outcomes.lines[attack]
            lines = lines[missed(lines) & both_right[lines["example"]]]
            return np.asarray(ids[lines["example"]] << _DRAW_BITS | lines["draw"])

        return np.setdiff1d(broken(self), broken(rival))


class Comparison:
    """Made by `compare`."""

    def __init__(self, models: Sequence[_Model]) -> None:
        # Not `relative`: a model that always gives one answer would come first.
        choices: list[FigurePath] = [("resilience", "thorne"), ("resilience", "sensitivity")]
        choices += [("attacks", name, "score") for name in models[0].summary["attacks"]]
        self._ranked_by: FigurePath = next(
            (path for path in choices if not any(np.isnan(m.values[path][0]) for m in models)),
            ("clean", "score"),
        )
        self._models = sorted(models, key=self._merit, reverse=True)

    def _merit(self, model: _Model) -> float:
        return number(model.values[self._ranked_by][0]) or 0.0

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
                    yield _disagreement(row, name, loser.name)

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
            "warnings": list(_warnings(models)),
        }

    def _ranked(self, model: _Model) -> RankedModel:
        summary = model.summary
        return {
            "name": model.name,
            "rank": 1 + sum(self._merit(other) > self._merit(model) for other in self._models),
            "metric": summary["metric"],
            "clean": summary["clean"],
            "attacks": summary["attacks"],
            "resilience": summary["resilience"],
            "intervals": summary["intervals"],
        }

    def __repr__(self) -> str:
        return f"<Comparison, best first: {', '.join(model.name for model in self._models)}>"

    def _repr_html_(self) -> str:
        from robuststance.reports.html import notebook_comparison_html

        return notebook_comparison_html(self)


def _names(runs: Sequence[Run]) -> list[str]:
    """The models' names, told apart where they repeat by the runs' folders or by numbers."""
    models = [run.summary()["settings"]["model"] for run in runs]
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
        value = number(first.values[path][0] - second.values[path][0])
        interval = first.bootstrap.interval(first.resampled[path] - second.resampled[path])
        significant = interval is not None and not interval[0] <= 0 <= interval[1]
        return {"value": value, "interval": interval, "significant": significant}

    parts = by_part({path: difference(path) for path in first.values if path[-1] not in COUNTS})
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


def _potency(attack: str, models: Sequence[_Model]) -> Potency:
    figures = [model.summary["attacks"][attack] for model in models]
    scores = [each["score"] for each in figures if each["score"] is not None]
    # Only a search's ratio can differ between models, and it has none where it never succeeds.
    ratios = [each["correctness"] for each in figures if each["correctness"] is not None]
    correctness = number(sum(ratios) / len(ratios)) if ratios else None
    return {
        "kind": figures[0]["kind"],
        "correctness": correctness,
        "raw_potency": number(potency(1, scores)) if scores else None,
        "potency": number(potency(correctness, scores))
        if scores and correctness is not None
        else None,
    }


def _disagreement(row: Row, held_by: str, lost_by: str) -> Disagreement:
    return {
        "id": row["id"],
        "attack": row["attack"],
        "draw": row["draw"],
        "text": row["text"],
        "target": row["target"],
        "second": row["second"],
        "variant": row["variant"],
        "variant_second": row["variant_second"],
        "edits": row["edits"],
        "expected": row["expected"],
        "held_by": held_by,
        "lost_by": lost_by,
        "prediction": row["prediction"],
    }


def _warnings(models: Sequence[_Model]) -> Iterator[str]:
    """One that all runs share is given once, without a name."""
    for warning in dict.fromkeys(w for model in models for w in model.summary["warnings"]):
        names = [model.name for model in models if warning in model.summary["warnings"]]
        yield warning if len(names) == len(models) else f"{', '.join(names)}: {warning}"
