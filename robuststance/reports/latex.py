"""Comparisons as LaTeX tables: the harm to each model, the harm by attack, and resilience."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev
from typing import TYPE_CHECKING

from robuststance.reports.cells import name, points
from robuststance.reports.content import comparison_tables as compared
from robuststance.reports.content.attack_tables import leads_with_resilience
from robuststance.reports.content.first_screen import caveats, other_warnings
from robuststance.reports.content.harm import (
    DIRECTIONS,
    RATE_NAMES,
    Harm,
    attack_harm,
    method_of,
    pooled_harm,
)
from robuststance.reports.highlight import clip
from robuststance.results.schema import ComparisonSummary, RankedModel
from robuststance.results.stats.cautions import METRIC_NAMES, rows_tested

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
_MARKS = {compared.UNRANKED: r"$^\dagger$", compared.THINLY_TESTED: r"$^\ddagger$"}
_MISSING = "--"
_MOST_UNSTACKED = 7
_LONGEST_WARNING = 300
_INTERVALS = r"In brackets are 95\,\% intervals over the test rows."


def comparison_latex(first: Comparison, *others: Comparison) -> str:
    """Several comparisons, each on its own data, share one table of resilience with an average."""
    summaries = [comparison.summary() for comparison in (first, *others)]
    tables = [table(summary) for summary in summaries for table in (_by_model, _by_attack)]
    if all(summary["data"]["labelled"] for summary in summaries):
        leads = leads_with_resilience(next(iter(first.runs.values())).record)
        tables.insert(0 if leads else len(tables), _resilience(summaries))
    return "\n".join(tables)


def _by_model(summary: ComparisonSummary) -> str:
    models, measure = summary["models"], compared.ranked_measure(summary)
    best = _least_harmed(models, [compared.model_harm(summary, model) for model in models])
    kinds = {method_of(attack) for attack in models[0]["attacks"].values()}
    kinds |= {way for way in DIRECTIONS if pooled_harm(models[0], way).rate is not None}
    others = [kind for kind in RATE_NAMES if kind in kinds and kind != measure]
    header = ["Model", RATE_NAMES[measure].capitalize(), "Worst attack", "Rows broken", "Tested"]
    header += [RATE_NAMES[kind].capitalize() for kind in others]
    rows = []
    for model in models:
        worst, broken = compared.worst_attack(model), model["resilience"]["any_flip_rate"]
        cells = [
            _model(model),
            _harm(compared.model_harm(summary, model), bold=model["name"] in best),
            f"{_text(worst.subject)} {_share(worst.rate)}" if worst else _MISSING,
            _share(broken),
            f"{rows_tested(model):,}",
            *(_harm(pooled_harm(model, kind)) for kind in others),
        ]
        rows.append([*cells, points(model["clean"]["score"])])
    header.append(f"Clean {METRIC_NAMES[models[0]['metric']]}")
    if not summary["data"]["labelled"]:
        header, rows = header[:-1], [row[:-1] for row in rows]
    leader = models[0]["name"]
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
        *caveats(summary["data"], interrupted=False),
        *(
            clip(warning, _LONGEST_WARNING).translate(_ESCAPES)
            for warning in other_warnings(summary["warnings"])
        ),
    ]
    return _table(header, rows, caption)


def _by_attack(summary: ComparisonSummary) -> str:
    models, rows = summary["models"], []
    for attack in compared.ranked_attacks(summary):
        found = summary["attacks"][attack]
        harms = [attack_harm(model, attack) for model in models]
        best = _least_harmed(models, harms)
        cells = (_harm(h, bold=m["name"] in best) for m, h in zip(models, harms, strict=True))
        title = _text(attack) + (" (reverses)" if found["kind"] == "flip" else "")
        damage = _MISSING if found["damage"] is None else points(found["damage"])
        rows.append([title, _share(models[0]["attacks"][attack]["coverage"]), *cells, damage])
    caption = [
        rf"Flip rate in \% by attack on {_text(summary['data']['name'])}.",
        f"{_INTERVALS} The lowest is in bold. Coverage is the share of rows with a variant that "
        "passed rule checks, which do not establish validity. Damage is the mean score lost to the "
        "attack, in points.",
        *_footnotes(models),
        *caveats(summary["data"], interrupted=False),
    ]
    return _table(["Attack", "Coverage", *map(_model, models), "Damage"], rows, caption)


def _resilience(summaries: Sequence[ComparisonSummary]) -> str:
    """Shaped like Table 8 of Rajendran and Trabelsi (2023)."""
    found = [{model["name"]: model for model in summary["models"]} for summary in summaries]
    names = list({model: None for models in found for model in models})
    rows = []
    for summary, models in zip(summaries, found, strict=True):
        harms = [compared.model_harm(summary, model) for model in models.values()]
        best = _least_harmed(summary["models"], harms)
        cells = (_resilience_cell(models.get(model), bold=model in best) for model in names)
        rows.append([_text(summary["data"]["name"]), *cells])
    if len(summaries) > 1:
        averages = (_average([models.get(model) for models in found]) for model in names)
        rows.append([r"\hline Average", *averages])
    metric = " or ".join({METRIC_NAMES[s["models"][0]["metric"]]: None for s in summaries})
    caption = [
        f"Resilience and, in parentheses, {metric} on the clean data. Fixed rows cancel broken "
        "ones in resilience, so bold marks the model with the least harm instead.",
        *_footnotes([model for models in found for model in models.values()]),
    ]
    return _table(["Dataset", *map(_text, names)], rows, caption)


def _resilience_cell(model: RankedModel | None, *, bold: bool) -> str:
    if model is None or (resilience := model["resilience"]["relative"]) is None:
        return _MISSING
    shown = _bold(f"{resilience:.2f}", bold) + _MARKS.get(compared.caveat(model) or "", "")
    return f"{shown} ({model['clean']['score']:.2f})"


def _average(models: Sequence[RankedModel | None]) -> str:
    """Undefined unless every data set has the figure: else the columns would not be comparable."""
    present = [model for model in models if model]
    resilience = [r for model in present if (r := model["resilience"]["relative"]) is not None]
    if len(resilience) < len(models):
        return _MISSING
    clean = fmean(model["clean"]["score"] or 0 for model in present)
    return rf"{fmean(resilience):.2f} $\pm$ {stdev(resilience):.2f} ({clean:.2f})"


def _least_harmed(models: Sequence[RankedModel], harms: Sequence[Harm]) -> set[str]:
    """Of the models without a caveat, all that tie as printed."""
    rates = {
        model["name"]: round(harm.rate, 3)
        for model, harm in zip(models, harms, strict=True)
        if harm.rate is not None and not compared.caveat(model)
    }
    return {model for model, rate in rates.items() if rate == min(rates.values())}


def _footnotes(models: Sequence[RankedModel]) -> list[str]:
    used = {compared.caveat(model) for model in models}
    return [mark + caveat for caveat, mark in _MARKS.items() if caveat in used]


def _model(model: RankedModel) -> str:
    return _text(model["name"]) + _MARKS.get(compared.caveat(model) or "", "")


def _harm(harm: Harm, *, bold: bool = False) -> str:
    if harm.rate is None or not harm.interval:
        return _share(harm.rate)
    low, high = map(_share, harm.interval)
    return rf"{_bold(_share(harm.rate), bold)} {{\scriptsize[{low}, {high}]}}"


def _share(share: float | None) -> str:
    return _MISSING if share is None else points(100 * share)


def _bold(text: str, bold: bool) -> str:
    return rf"\textbf{{{text}}}" if bold else text


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], caption: Iterable[str]) -> str:
    if len(header) > _MOST_UNSTACKED:
        rows = [[*map(_stacked, cells)] for cells in rows]
    first, *body = (" & ".join(cells) + r" \\" for cells in [header, *rows])
    lines = [
        r"\begin{table*}",
        r"\centering",
        # At the normal size five models run into the margin.
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
        *(r"\hline", first, r"\hline", *body, r"\hline"),
        r"\end{tabular}",
        rf"\caption{{{' '.join(filter(None, caption))}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _stacked(cell: str) -> str:
    """With the interval under its figure, so that a wide table fits the page."""
    figure, found, interval = cell.partition(r" {\scriptsize")
    lines = rf"{figure}\\{found}{interval}"
    return r"\begin{tabular}{@{}c@{}}" + lines + r"\end{tabular}" if found else cell


def _text(text: str) -> str:
    return name(text).translate(_ESCAPES)
