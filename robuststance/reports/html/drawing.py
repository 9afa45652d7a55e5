"""Charts drawn by Matplotlib as inline SVG that takes its colours and its font from the page."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import StringIO
from math import nan
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, set_cell_size

from robuststance.reports.cells import points
from robuststance.results.schema import Interval, ThresholdCurve

# Stand-ins that Matplotlib accepts, each replaced by a variable of the style sheet.
_VARIABLES = {f"#00000{n}": v for n, v in enumerate("ink soft line accent card bad".split(), 1)}
_INK, _SOFT, _LINE, _ACCENT, _CARD, _BAD = _VARIABLES
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 13,
    "text.color": _INK,
    "axes.labelcolor": _SOFT,
    "axes.labelsize": 12,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _LINE,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    **{f"{axis}tick.labelcolor": _SOFT for axis in "xy"},
    **{f"{axis}tick.labelsize": 12 for axis in "xy"},
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
}
_POINTS_AN_INCH = 72
_WIDE, _HALF, _NARROW = 1070, 440, 340

Shares = Sequence[float | None]


class Estimate(NamedTuple):
    label: str
    value: float
    interval: Interval


class ReferenceLine(NamedTuple):
    label: str
    value: float


def interval_chart(estimates: Sequence[Estimate], axis: str, reference: ReferenceLine) -> Markup:
    """A dot and its interval for each estimate, laid out once for a desk and once for a phone."""
    if not estimates:
        return Markup()
    return Markup().join(
        _interval_chart(estimates, axis, reference, narrow=narrow) for narrow in (False, True)
    )


def _interval_chart(
    estimates: Sequence[Estimate], axis: str, reference: ReferenceLine, *, narrow: bool
) -> Markup:
    labels = [_fit(estimate.label, 34 if narrow else 40) for estimate in estimates]
    width, row_height = (_NARROW, 46) if narrow else (_WIDE, 28)
    left = 10 if narrow else max(110, 24 + 7.5 * max(map(cell_len, labels)))
    right, top, bottom = 12 if narrow else 48, 22, 42
    size = width, top + bottom + row_height * len(estimates)
    with _drawing(f"{axis} {narrow} {estimates}", size, (left, right, top, bottom)) as axes:
        spread = [v for e in estimates for v in (e.value, *(e.interval or ()))]
        axes.set_xlim(_limits([0, *spread, reference.value]))
        axes.set_ylim(len(estimates) - 0.5, -0.5)
        axes.set(xlabel=axis, yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(5 if narrow else 10, steps=[1, 2, 5, 10]))
        axes.grid(axis="x")
        _draw_reference(axes, reference)
        beside = axes.get_yaxis_transform()
        for row, (estimate, label) in enumerate(zip(estimates, labels, strict=True)):
            text_at, mark_at = (row - 0.2, row + 0.2) if narrow else (row, row)
            texts = (
                (0 if narrow else -left, label, "left"),
                (right, points(estimate.value), "right"),
            )
            for edge, (offset, text, align) in enumerate(texts):
                axes.annotate(
                    text,
                    (edge, text_at),
                    (0 if narrow else offset, 0),
                    xycoords=beside,
                    textcoords="offset points",
                    ha=align,
                    va="center",
                    weight="bold" if edge else "normal",
                    bbox={"facecolor": _CARD, "edgecolor": "none", "pad": 1} if narrow else None,
                )
            _draw_estimate(axes, estimate, mark_at)
            axes.axhline(row + 0.5 if narrow else row, color=_LINE, lw=0.6, zorder=0)
        return _svg(axes, f"{axis}: {_spoken(estimates)}", "narrow" if narrow else "wide")


def _draw_estimate(axes: Axes, estimate: Estimate, height: float) -> None:
    if estimate.interval:
        axes.plot(estimate.interval, [height] * 2, "-|", color=_ACCENT, lw=2, ms=9, mew=2)
    axes.plot(estimate.value, height, "o", color=_ACCENT, ms=8.5, mew=2, clip_on=False)


def _draw_reference(axes: Axes, reference: ReferenceLine) -> None:
    axes.axvline(reference.value, color=_SOFT, lw=1, ls=(0, (4, 3)))
    low, high = axes.get_xlim()
    axes.annotate(
        reference.label,
        (reference.value, 1),
        (0, 7),
        xycoords=axes.get_xaxis_transform(),
        textcoords="offset points",
        ha="left" if reference.value < low + (high - low) / 10 else "center",
        color=_SOFT,
        size=12,
    )


def threshold_chart(curve: ThresholdCurve, lines: Mapping[str, Shares], y_axis: str) -> Markup:
    """Shares against the threshold. The lines differ by more than their colours."""
    styles = (_INK, "-"), (_ACCENT, "--"), (_BAD, ":")
    with _drawing(f"{y_axis} {lines}", (_HALF, 270), (50, 14, 24, 68)) as axes:
        axes.set(xlabel="threshold", ylabel=y_axis, xlim=(0, 1), ylim=(-2, 102))
        axes.grid(axis="y")
        for (label, shares), (colour, dashes) in zip(lines.items(), styles, strict=False):
            values = [nan if share is None else 100 * share for share in shares]
            axes.plot(curve["thresholds"], values, dashes, color=colour, lw=2, label=label)
        if (in_use := curve["threshold"]) is not None:
            _draw_reference(axes, ReferenceLine(f"in use: {in_use:g}", in_use))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, frameon=False)
        return _svg(axes, f"{y_axis} by threshold: {', '.join(lines)}", "curve")


def curve_chart(
    steps: Sequence[float], estimates: Sequence[Estimate], x_axis: str, y_axis: str
) -> Markup:
    """An estimate at each step of a severity or a budget."""
    values = [estimate.value for estimate in estimates]
    with _drawing(f"{x_axis} {estimates}", (_NARROW, 220), (50, 14, 10, 42)) as axes:
        spread = [v for e in estimates for v in (e.value, *(e.interval or ()))]
        axes.set(xlabel=x_axis, ylabel=y_axis, ylim=_limits(spread))
        whole = all(float(step).is_integer() for step in steps)
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        for step, estimate in zip(steps, estimates, strict=True):
            if estimate.interval:
                axes.plot([step] * 2, estimate.interval, "-_", color=_ACCENT, lw=1.2, ms=7, mew=1.2)
        axes.plot(steps, values, "-o", color=_ACCENT, lw=2, ms=5, clip_on=False)
        return _svg(axes, f"{y_axis} by {x_axis}: {_spoken(estimates)}", "curve")


def _limits(values: Sequence[float]) -> tuple[float, float]:
    """With a margin, but a small one where it would reach beyond what a share can be."""
    low, high = min(values), max(values)
    margin = max(0.08 * (high - low), 2)
    floor = low - margin if low < 0 else max(low - margin, -margin / 5)
    return floor, min(high + margin, 100 + margin / 5)


def _fit(label: str, room: int) -> str:
    return label if cell_len(label) <= room else set_cell_size(label, room - 1) + "…"


def _spoken(estimates: Sequence[Estimate]) -> str:
    return "; ".join(f"{estimate.label}, {points(estimate.value)}" for estimate in estimates)


@contextmanager
def _drawing(
    salt: str, size: tuple[float, float], margins: tuple[float, float, float, float]
) -> Iterator[Axes]:
    """`salt` keeps the SVG's ids the same from run to run, and apart from other charts'."""
    (width, height), (left, right, top, bottom) = size, margins
    style = matplotlib.style.context(["default", {**_STYLE, "svg.hashsalt": salt}])
    with style, warnings.catch_warnings():
        # The browser draws the text, so it does not matter what Matplotlib's own font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width / _POINTS_AN_INCH, height / _POINTS_AN_INCH))
        figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)
        yield figure.add_subplot()


def _svg(axes: Axes, description: str, css_class: str) -> Markup:
    drawn = StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(drawn, format="svg", transparent=True)
    root = ElementTree.fromstring(drawn.getvalue())
    for element in list(root.iter()):
        # HTML needs no namespaces, and a <style> in an SVG would apply to the whole page.
        element.tag = _local(element.tag)
        element[:] = [child for child in element if _local(child.tag) not in ("metadata", "style")]
        element.attrib = {_local(key): value for key, value in element.attrib.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        if style := element.get("style"):
            style = re.sub(r"font-family:[^;]*;? ?", "", style)
            element.set("style", re.sub("#00000[1-6]", _variable, style))
    root.attrib = {
        "viewBox": root.attrib["viewBox"],
        "class": css_class,
        "role": "img",
        "aria-label": description,
    }
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _variable(colour: re.Match[str]) -> str:
    return f"var(--{_VARIABLES[colour[0]]})"
