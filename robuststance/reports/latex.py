"""Comparisons as a LaTeX table, shaped like Table 8 of Rajendran and Trabelsi (2023)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import TYPE_CHECKING, NamedTuple

from robuststance.reports.cells import name
from robuststance.reports.verdict import is_trivial
from robuststance.results.cautions import METRIC_NAMES
from robuststance.results.schema import RankedModel

if TYPE_CHECKING:
    from robuststance.results.comparison import Comparison

_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "#$%&_{}"},
        # After a row's \\ the first two would start its argument; the rest would form ligatures.
        **{plain: f"{{{plain}}}" for plain in "[*-`'"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_DAGGER = r"$^\dagger$"
_TRIVIAL_NOTE = f" {_DAGGER}No better than the majority class, so its resilience is not ranked."


class _Result(NamedTuple):
    resilience: float | None = None
    clean: float | None = None
    trivial: bool = False
    spread: float | None = None
    """The sample standard deviation of an average resilience."""


def comparison_latex(first: Comparison, *others: Comparison) -> str:
    """A column for each model and a row for each comparison's data; several rows get an average."""
    summaries = [comparison.summary() for comparison in (first, *others)]
    found = [{m["name"]: _result(m) for m in s["models"]} for s in summaries]
    models = list(dict.fromkeys(model for results in found for model in results))
    grid = [[results.get(model, _Result()) for model in models] for results in found]
    rows = [_row(s["data"]["name"], results) for s, results in zip(summaries, grid, strict=True)]
    if others:
        averages = [_average(column) for column in zip(*grid, strict=True)]
        rows += [r"\hline", _row("Average", averages)]
    metric = " or ".join(dict.fromkeys(METRIC_NAMES[s["models"][0]["metric"]] for s in summaries))
    trivial = any(result.trivial for results in grid for result in results)
    lines = [
        r"\begin{table*}",
        r"\centering",
        # At the normal size five models run into the margin.
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{l{'c' * len(models)}}}",
        r"\hline",
        _line(["Dataset", *map(_text, models)]),
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
        rf"\caption{{Resilience and, in parentheses, {metric} on the clean data. "
        f"The best of each is in bold.{_TRIVIAL_NOTE if trivial else ''}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _result(model: RankedModel) -> _Result:
    return _Result(model["resilience"]["relative"], model["clean"]["score"], is_trivial(model))


def _row(title: str, results: Sequence[_Result]) -> str:
    ranked = _figures([None if result.trivial else result.resilience for result in results])
    resilience = [
        f"{result.resilience:.2f}{_DAGGER}"
        if result.trivial and result.resilience is not None
        else shown
        for result, shown in zip(results, ranked, strict=True)
    ]
    clean = _figures([result.clean for result in results])
    spreads = ["" if r.spread is None else rf" $\pm$ {r.spread:.2f}" for r in results]
    cells = (f"{r}{s} ({c})" for r, s, c in zip(resilience, spreads, clean, strict=True))
    return _line([_text(title), *cells])


def _figures(values: Sequence[float | None]) -> list[str]:
    shown = ["--" if value is None else f"{value:.2f}" for value in values]
    best = max((value for value in values if value is not None), default=None)
    return [rf"\textbf{{{s}}}" if best is not None and s == f"{best:.2f}" else s for s in shown]


def _average(results: Sequence[_Result]) -> _Result:
    """Undefined unless every data set has the figures: else the columns would not be comparable."""
    resilience = [result.resilience for result in results if result.resilience is not None]
    clean = [result.clean for result in results if result.clean is not None]
    if len(resilience) < len(results):
        return _Result()
    trivial = all(result.trivial for result in results)
    return _Result(fmean(resilience), fmean(clean), trivial, stdev(resilience))


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    return name(text).translate(_ESCAPES)
