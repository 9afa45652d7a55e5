"""A first gate file, with limits that today's run meets with room for sampling noise."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping

from robuststance.results.cautions import why_untested
from robuststance.results.gate_file import GATE_FORMAT
from robuststance.results.regression import Margin
from robuststance.results.schema import Interval, RunSummary

_SPARE_POINTS = 1.0


def starter_gate(summary: RunSummary) -> str:
    return "\n".join(_lines(summary)) + "\n"


def _lines(summary: RunSummary) -> Iterator[str]:
    intervals = summary["intervals"]
    yield "# Each limit lies a point beyond the 95 % interval of the run that this was made from."
    yield "# Scores are in points (0-100); rates and coverage are shares (0-1)."
    yield f"format = {GATE_FORMAT}"
    yield "\n[clean]"
    yield from _limits(intervals["clean"], floors=[summary["metric"]])
    yield "\n[resilience]"
    headline = "partial" if summary["settings"]["partial"] else "relative"
    yield from _limits(intervals["resilience"], [headline, "sensitivity"], ["flip_rate"])
    for name, attack in summary["attacks"].items():
        if why_untested(attack):
            continue
        yield f"\n[attacks.{_key(name)}]"
        if "search" in attack:
            yield from _limits(intervals["attacks"][name], [], ["success_rate"])
        else:
            ceilings = ["drop", "flip_rate"] if attack["kind"] == "keep" else []
            yield from _limits(intervals["attacks"][name], ["coverage", "sensitivity"], ceilings)
    if summary["breakdowns"]["target"]["groups"]:
        yield '\n# [targets."*"]\n# min_rows = 50\n# resilience.relative.min = 80'
    yield "\n# Used with --baseline: a regression fails if it is larger than this and significant."
    yield f"[baseline]\ntolerance = {Margin().tolerance}\nsignificance = {Margin().significance}"


def _limits(
    intervals: Mapping[str, Interval], floors: list[str], ceilings: list[str] | None = None
) -> Iterator[str]:
    """A limit that nothing could break is left out."""
    for figure in (*floors, *(ceilings or ())):
        if (interval := intervals[figure]) is None:
            continue
        scale = 100 if figure.endswith(("rate", "coverage")) else 1
        if figure in floors:
            bound, points = "min", math.floor(interval[0] * scale - _SPARE_POINTS)
        else:
            bound, points = "max", math.ceil(max(interval[1], 0) * scale + _SPARE_POINTS)
        if 0 < points < 100:
            yield f"{figure}.{bound} = {points / scale:g}"


def _key(name: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", name):
        return name
    return json.dumps(name, ensure_ascii=False).replace("\x7f", r"\u007f")
