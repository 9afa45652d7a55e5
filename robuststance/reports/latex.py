"""Comparisons as LaTeX tables: the harm to each model, the harm by attack, and resilience."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from robuststance.reports.cells import UNDEFINED, Cell, FigureTable, name, points
from robuststance.reports.content import comparison_tables as compared
from robuststance.reports.content import rates
from robuststance.reports.content.attack_tables import leads_with_resilience
from robuststance.reports.content.first_screen import other_warnings
from robuststance.reports.content.rates import RATE_NAMES, Harm
from robuststance.reports.content.wording import wording
from robuststance.reports.highlight import clip
from robuststance.results.comparison import Comparison
from robuststance.results.schema import ComparisonSummary, RankedModel
from robuststance.results.stats.cautions import METRIC_NAMES, rows_tested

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
_MARKS = {compared.UNRANKED: r"$^\dagger$", compared.THINLY_TESTED: r"$^\ddagger$"}
_MOST_UNSTACKED = 7
_LONGEST_WARNING = 300
_INTERVALS = r"In brackets are 95\,\% intervals over the test rows."


def comparison_latex(first: Comparison, *others: Comparison) -> str:
    """Several comparisons, each on its own data, share one table of resilience with an average."""
    summaries = [comparison.summary() for comparison in (first, *others)]
    tables = [table(summary) for summary in summaries for table in (_by_model, _by_attack)]
    if all(summary["models"][0]["clean"]["score"] is not None for summary in summaries):
        leads = leads_with_resilience(next(iter(first.runs.values())).record)
        tables.insert(0 if leads else len(tables), _resilience(summaries))
    return "\n".join(tables)


def _by_model(summary: ComparisonSummary) -> str:
    models, measure = summary["models"], compared.ranked_measure(summary)
    harms = [compared.model_harm(summary, model) for model in models]
    rows = []
    for model, ranked in zip(models, _harm_cells(models, harms), strict=True):
        worst = compared.worst_attack(model)
        named = worst and f"{_text(worst.subject)} {_share(worst.rate)}"
        cells = {
            RATE_NAMES[measure].capitalize(): ranked,
            "Worst attack": Cell(named or UNDEFINED),
            "Rows broken": Cell.of(model["resilience"]["any_flip_rate"], show=_share),
            "Tested": Cell.whole(rows_tested(model)),
        }
        for kind in compared.other_measures(summary):
            cells[RATE_NAMES[kind].capitalize()] = _harm(rates.pooled_harm(model, kind))
        cells[f"Clean {METRIC_NAMES[model['metric']]}"] = Cell.of(model["clean"]["score"])
        rows.append((_model(model), cells))
    leader, warnings = models[0]["name"], other_warnings(summary["warnings"])
    ties = [
        _text(pair["second"])
        for pair in compared.leading_pairs(summary)
        if (lead := compared.harm_difference(summary, pair)) and not lead["significant"]
    ]
    caption = [
        rf"Harm in \%, on {summary['data']['rows']:,} rows of {_text(summary['data']['name'])}.",
        f"{_INTERVALS} The least harm is in bold.",
        f"{_text(leader)} does not differ significantly from {', '.join(ties)}." if ties else "",
        *_footnotes(models),
        *wording(summary["data"]).caveats,
        *(clip(warning, _LONGEST_WARNING).translate(_ESCAPES) for warning in warnings),
    ]
    return _table(FigureTable.of("", "Model", rows), caption)


def _by_attack(summary: ComparisonSummary) -> str:
    models, rows = summary["models"], []
    for attack in compared.ranked_attacks(summary):
        found = summary["attacks"][attack]
        cells = _harm_cells(models, [rates.attack_harm(model, attack) for model in models])
        title = _text(attack) + (" (reverses)" if found["kind"] == "flip" else "")
        coverage = Cell.of(models[0]["attacks"][attack]["coverage"], show=_share)
        rows.append((title, [coverage, *cells, Cell.of(found["damage"])]))
    caption = [
        rf"Flip rate in \% by attack on {_text(summary['data']['name'])}.",
        f"{_INTERVALS} The lowest is in bold. Coverage is the share of rows with a variant that "
        "passed rule checks, which do not establish validity. Damage is the mean score lost to the "
        "attack, in points.",
        *_footnotes(models),
        *wording(summary["data"]).caveats,
    ]
    columns = ["Attack", "Coverage", *map(_model, models), "Damage"]
    return _table(FigureTable("", columns, rows), caption)


def _resilience(summaries: Sequence[ComparisonSummary]) -> str:
    """Shaped like Table 8 of Rajendran and Trabelsi (2023)."""
    found = [{model["name"]: model for model in summary["models"]} for summary in summaries]
    names = list({model: None for models in found for model in models})
    rows = []
    for summary, models in zip(summaries, found, strict=True):
        harms = [compared.model_harm(summary, model) for model in models.values()]
        best = _least_harmed(summary["models"], harms)
        cells = [_resilience_cell(models.get(model), bold=model in best) for model in names]
        rows.append((_text(summary["data"]["name"]), cells))
    if len(summaries) > 1:
        averages = [_average([models.get(model) for models in found]) for model in names]
        rows.append((r"\hline Average", averages))
    metric = " or ".join({METRIC_NAMES[s["models"][0]["metric"]]: None for s in summaries})
    caption = [
        f"Resilience and, in parentheses, {metric} on the clean data. Fixed rows cancel broken "
        "ones in resilience, so bold marks the model with the least harm instead.",
        *_footnotes([model for models in found for model in models.values()]),
    ]
    return _table(FigureTable("", ["Dataset", *map(_text, names)], rows), caption)


def _resilience_cell(model: RankedModel | None, *, bold: bool) -> Cell:
    if model is None or (resilience := model["resilience"]["relative"]) is None:
        return Cell.of(None)
    shown = _bold(f"{resilience:.2f}", bold) + _MARKS.get(compared.caveat(model) or "", "")
    return Cell(f"{shown} ({model['clean']['score']:.2f})")


def _average(models: Sequence[RankedModel | None]) -> Cell:
    """Undefined unless every data set has the figure: else the columns would not be comparable."""
    present = [model for model in models if model]
    resilience = [r for model in present if (r := model["resilience"]["relative"]) is not None]
    if len(resilience) < len(models):
        return Cell.of(None)
    clean = fmean(model["clean"]["score"] or 0 for model in present)
    return Cell(rf"{fmean(resilience):.2f} $\pm$ {stdev(resilience):.2f} ({clean:.2f})")


def _least_harmed(models: Sequence[RankedModel], harms: Sequence[Harm]) -> set[str]:
    """Of the models without a caveat, all that tie as printed."""
    shown = {
        model["name"]: round(harm.rate, 3)
        for model, harm in zip(models, harms, strict=True)
        if harm.rate is not None and not compared.caveat(model)
    }
    return {model for model, rate in shown.items() if rate == min(shown.values())}


def _footnotes(models: Sequence[RankedModel]) -> list[str]:
    used = {compared.caveat(model) for model in models}
    return [mark + caveat for caveat, mark in _MARKS.items() if caveat in used]


def _model(model: RankedModel) -> str:
    return _text(model["name"]) + _MARKS.get(compared.caveat(model) or "", "")


def _harm_cells(models: Sequence[RankedModel], harms: Sequence[Harm]) -> list[Cell]:
    best = _least_harmed(models, harms)
    return [_harm(h, bold=model["name"] in best) for model, h in zip(models, harms, strict=True)]


def _harm(harm: Harm, *, bold: bool = False) -> Cell:
    if harm.rate is None or not harm.interval:
        return Cell(_share(harm.rate))
    return Cell(_bold(_share(harm.rate), bold), ", ".join(map(_share, harm.interval)))


def _share(share: float | None) -> str:
    return points(share and 100 * share)


def _bold(text: str, bold: bool) -> str:
    return rf"\textbf{{{text}}}" if bold else text


def _table(table: FigureTable, caption: Iterable[str]) -> str:
    stacked = len(table.columns) > _MOST_UNSTACKED
    rows = [[heading, *(_cell(c, stacked=stacked) for c in cells)] for heading, cells in table.rows]
    first, *body = (" & ".join(cells) + r" \\" for cells in [table.columns, *rows])
    lines = [
        r"\begin{table*}",
        r"\centering",
        # At the normal size five models run into the margin.
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{l{'c' * (len(table.columns) - 1)}}}",
        *(r"\hline", first, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        rf"\caption{{{' '.join(filter(None, caption))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _cell(cell: Cell, *, stacked: bool) -> str:
    """`stacked` puts the interval under its figure, so that a wide table fits the page."""
    if not cell.interval:
        return "--" if cell.text == UNDEFINED else cell.text
    interval = rf"{{\scriptsize[{cell.interval}]}}"
    if stacked:
        return r"\begin{tabular}{@{}c@{}}" + rf"{cell.text}\\ {interval}\end{{tabular}}"
    return f"{cell.text} {interval}"


def _text(text: str) -> str:
    return name(text).translate(_ESCAPES)
