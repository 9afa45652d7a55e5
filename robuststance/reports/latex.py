"""Comparisons as a LaTeX table, shaped like Table 8 of Rajendran and Trabelsi (2023)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from robuststance.reports.cells import name
from robuststance.results.cautions import METRIC_NAMES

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


class _Result(NamedTuple):
    resilience: float | None = None
    clean: float | None = None


def comparison_latex(first: Comparison, *others: Comparison) -> str:
    """A column for each model and a row for each comparison's data; several rows get an average."""
    summaries = [comparison.summary() for comparison in (first, *others)]
    found = [
        {m["name"]: _Result(m["resilience"]["relative"], m["clean"]["score"]) for m in s["models"]}
        for s in summaries
    ]
    models = list(dict.fromkeys(model for results in found for model in results))
    grid = [[results.get(model, _Result()) for model in models] for results in found]
    rows = [_row(s["data"]["name"], results) for s, results in zip(summaries, grid, strict=True)]
    if others:
        averages = [
            _Result(_mean(r.resilience for r in column), _mean(r.clean for r in column))
            for column in zip(*grid, strict=True)
        ]
        rows += [r"\hline", _row("Average", averages)]
    metric = " or ".join(dict.fromkeys(METRIC_NAMES[s["models"][0]["metric"]] for s in summaries))
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\begin{{tabular}}{{l{'c' * len(models)}}}",
        r"\hline",
        _line(["Dataset", *map(_text, models)]),
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
        rf"\caption{{Resilience and, in parentheses, {metric} on the clean data. "
        "The best of each is in bold.}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _row(title: str, results: Sequence[_Result]) -> str:
    resilience = _figures([result.resilience for result in results])
    clean = _figures([result.clean for result in results])
    return _line([_text(title), *(f"{r} ({c})" for r, c in zip(resilience, clean, strict=True))])


def _figures(values: Sequence[float | None]) -> list[str]:
    shown = ["--" if value is None else f"{value:.2f}" for value in values]
    best = max((value for value in values if value is not None), default=None)
    return [rf"\textbf{{{s}}}" if best is not None and s == f"{best:.2f}" else s for s in shown]


def _mean(values: Iterable[float | None]) -> float | None:
    """Undefined unless every data set has the figure: else the columns would not be comparable."""
    every = list(values)
    defined = [value for value in every if value is not None]
    return fmean(defined) if len(defined) == len(every) else None


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    return name(text).translate(_ESCAPES)
