"""Charts drawn by Matplotlib as inline SVG that takes its colours and its font from the page."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from typing import NamedTuple
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, set_cell_size

from robuststance.reports.cells import points
from robuststance.results.schema import Interval

# Stand-ins that Matplotlib accepts, each replaced by a variable of the style sheet.
_INK, _SOFT, _LINE, _ACCENT, _CARD = "#000001", "#000002", "#000003", "#000004", "#000005"
_VARIABLES = {_INK: "ink", _SOFT: "soft", _LINE: "line", _ACCENT: "accent", _CARD: "card"}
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
_WIDE, _NARROW = 1070, 340


class Estimate(NamedTuple):
    label: str
    value: float
    interval: Interval
    baseline: bool = False
    """Drawn as a hollow diamond, so that it differs by more than colour."""


class Reference(NamedTuple):
    label: str
    value: float


def interval_chart(
    estimates: Sequence[Estimate], axis: str, references: Sequence[Reference] = ()
) -> Markup:
    """A dot and its interval for each estimate, laid out once for a desk and once for a phone."""
    return Markup().join(
        _interval_chart(estimates, axis, references, narrow=narrow) for narrow in (False, True)
    )


def _interval_chart(
    estimates: Sequence[Estimate], axis: str, references: Sequence[Reference], *, narrow: bool
) -> Markup:
    labels = [_fit(estimate.label, 34 if narrow else 40) for estimate in estimates]
    width, row_height = (_NARROW, 46) if narrow else (_WIDE, 28)
    left = 10 if narrow else max(110, 24 + 7.5 * max(map(cell_len, labels)))
    right, top, bottom = 12 if narrow else 48, 22 if references else 4, 42
    size = width, top + bottom + row_height * len(estimates)
    with _drawing(f"{axis} {narrow} {estimates}", size, (left, right, top, bottom)) as axes:
        spread = [v for e in estimates for v in (e.value, *(e.interval or ()))]
        axes.set_xlim(_limits([*spread, *(reference.value for reference in references)]))
        axes.set_ylim(len(estimates) - 0.5, -0.5)
        axes.set(xlabel=axis, yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(5 if narrow else 10, steps=[1, 2, 5, 10]))
        axes.grid(axis="x")
        _draw_references(axes, references)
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
                    weight="bold" if edge or estimate.baseline else "normal",
                    bbox={"facecolor": _CARD, "edgecolor": "none", "pad": 1} if narrow else None,
                )
            _draw_estimate(axes, estimate, mark_at)
            axes.axhline(row + 0.5 if narrow else row, color=_LINE, lw=0.6, zorder=0)
        return _svg(axes, f"{axis}: {_spoken(estimates)}", "narrow" if narrow else "wide")


def _draw_estimate(axes: Axes, estimate: Estimate, height: float) -> None:
    colour = _INK if estimate.baseline else _ACCENT
    if estimate.interval:
        axes.plot(estimate.interval, [height] * 2, "-|", color=colour, lw=2, ms=9, mew=2)
    marker, fill = ("D", _CARD) if estimate.baseline else ("o", colour)
    axes.plot(estimate.value, height, marker, color=colour, mfc=fill, ms=8.5, mew=2, clip_on=False)


def _draw_references(axes: Axes, references: Sequence[Reference]) -> None:
    low, high = axes.get_xlim()
    ordered = sorted(references, key=lambda reference: reference.value)
    crowded = len(ordered) > 1 and ordered[-1].value - ordered[0].value < (high - low) / 3
    for place, (label, value) in enumerate(ordered):
        axes.axvline(value, color=_SOFT, lw=1, ls=(0, (4, 3)))
        align = ("left" if place else "right") if crowded else "center"
        gap = {"left": 3, "right": -3, "center": 0}[align]
        axes.annotate(
            label,
            (value, 1),
            (gap, 7),
            xycoords=axes.get_xaxis_transform(),
            textcoords="offset points",
            ha=align,
            color=_SOFT,
            size=12,
        )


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
    margin = max(0.1 * (max(values) - min(values)), 5)
    return min(values) - margin, min(max(values) + margin, 100 + margin / 2)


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
            element.set("style", re.sub("#00000[1-5]", _variable, style))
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
