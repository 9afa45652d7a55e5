"""A first gate file, with limits that today's run meets with room for sampling noise."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from robuststance.gate.basics import SHARE_FOR_RESILIENCE
from robuststance.gate.file import GATE_FORMAT, toml_key
from robuststance.gate.harms import excesses, harm_rates, usual_limit
from robuststance.gate.regression import Margin
from robuststance.results.run import Run
from robuststance.results.schema import Interval, RunRecord
from robuststance.results.stats.cautions import too_few_tested, why_untested
from robuststance.results.stats.metrics import is_share

_SPARE_POINTS = 1.0
_HIGHEST_CEILING = 0.3
_HARMS = "flip_rate", "evasion_rate", "overblock_rate"


def starter_gate(summary: RunRecord) -> str:
    return "\n".join(_lines(summary)) + "\n"


def flip_rate_ceiling(run: Run) -> float | None:
    """A `--max-flip-rate` that this run passes, unless one weakness would make it say little."""
    if not (interval := run.record["intervals"]["resilience"]["flip_rate"]):
        return None
    pooled, rates = _limit("flip_rate", interval, "max"), harm_rates(run.outcomes)
    for points in range(round(100 * pooled), round(100 * _HIGHEST_CEILING) + 1):
        found = excesses(rates, partial(usual_limit, ceiling=points / 100))
        if not any(one.is_sure or one.subject.label is None for one in found):
            return points / 100
    return None


def _lines(summary: RunRecord) -> Iterator[str]:
    intervals = summary["intervals"]
    yield "# Each limit lies a point beyond the 95 % interval of the run that this was made from."
    yield "# Scores are in points (0-100); rates and coverage are shares (0-1)."
    yield f"format = {GATE_FORMAT}"
    yield "\n# A ceiling here also holds for each attack that has no limit below."
    yield "[resilience]"
    floors = ["partial" if summary["settings"].partial else "relative", "sensitivity"]
    diluted = too_few_tested(summary, summary["resilience"]["tested_rows"], SHARE_FOR_RESILIENCE)
    ceilings: Sequence[str] = (
        () if too_few_tested(summary, summary["resilience"]["tested_rows"]) else _HARMS
    )
    yield from _limits(intervals["resilience"], ceilings, floors[1:] if diluted else floors)
    yield "\n[clean]"
    truncated = ["truncated_rate"] if summary["clean"]["truncated_rate"] else []
    yield from _limits(intervals["clean"], truncated, [summary["metric"], "micro_f1"])
    for name, attack in summary["attacks"].items():
        if why_untested(attack):
            continue
        yield f"\n[attacks.{toml_key(name)}]"
        if "search" in attack:
            yield from _limits(intervals["attacks"][name], ["success_rate"], [])
        else:
            ceilings = (*_HARMS, "drop") if attack["kind"] == "keep" else ()
            yield from _limits(intervals["attacks"][name], ceilings, ["coverage", "sensitivity"])
    groups = "targets" if summary["breakdowns"]["target"]["groups"] else "labels"
    yield f'\n# [{groups}."*"]\n# min_rows = 50\n# resilience.flip_rate.max = 0.2'
    yield "\n# Used with --baseline: a loss within the tolerance, in points, never fails."
    yield f"[baseline]\ntolerance = {Margin().tolerance}\nsignificance = {Margin().significance}"


def _limits(
    intervals: Mapping[str, Interval], ceilings: Sequence[str], floors: Sequence[str]
) -> Iterator[str]:
    for bound, figures in ("max", ceilings), ("min", floors):
        for figure in figures:
            if interval := intervals.get(figure):
                yield f"{figure}.{bound} = {_limit(figure, interval, bound):g}"


def _limit(figure: str, interval: Sequence[float], bound: str) -> float:
    scale = 100 if is_share(figure) else 1
    if bound == "min":
        points = math.floor(interval[0] * scale - _SPARE_POINTS)
    else:
        points = math.ceil(max(interval[1], 0) * scale + _SPARE_POINTS)
    return min(max(points, 0), 100) / scale
