"""What every format says of a comparison."""

from __future__ import annotations

from robuststance.reports.cells import (
    UNDEFINED,
    Cell,
    Table,
    cell,
    count,
    figure,
    name,
    percent,
    points,
    signed,
)
from robuststance.reports.examples import Shown
from robuststance.reports.highlight import excerpt
from robuststance.reports.verdict import Tone, Verdict, beats_guessing, is_trivial
from robuststance.results.cautions import METRIC_NAMES
from robuststance.results.schema import ComparisonSummary, Difference, ModelPair, RankedModel

_RANKED_BY = {
    "resilience.thorne": "score under attack",
    "resilience.sensitivity": "sensitivity",
    "clean.score": "clean score",
}


def ranking_table(summary: ComparisonSummary) -> Table:
    rows = []
    for model in summary["models"]:
        resilience, intervals = model["resilience"], model["intervals"]["resilience"]
        cells = [
            figure(model["clean"], model["intervals"]["clean"], "score"),
            figure(resilience, intervals, "thorne"),
            figure(resilience, intervals, "relative"),
            figure(resilience, intervals, "flip_rate", percent),
            figure(resilience, intervals, "sensitivity"),
        ]
        rows.append((f"{model['rank']}. {name(model['name'])}", cells))
    best = summary["models"][0]
    return Table(
        f"Ranking by {_measure(summary)}",
        ["model", "clean", "attacked", "resilience", "flip rate", "sensitivity"],
        rows,
        f"Scores are {METRIC_NAMES[best['metric']]}. Always giving the most common label scores "
        f"{points(best['clean']['majority_score'])}.",
    )


def pair_table(summary: ComparisonSummary, pair: ModelPair) -> Table:
    overall = {
        "clean score": pair["clean"].get("score"),
        "score under attack": pair["resilience"].get("thorne"),
        "average drop": pair["resilience"].get("drop"),
        "sensitivity": pair["resilience"].get("sensitivity"),
    }
    rows = [
        (title, [_difference(found), Cell(""), Cell("")])
        for title, found in overall.items()
        if found and found["value"] is not None
    ]
    for attack, differences in pair["attacks"].items():
        key = "sensitivity" if summary["attacks"][attack]["kind"] == "flip" else "score"
        held = pair["only_first_holds"].get(attack, 0), pair["only_second_holds"].get(attack, 0)
        cells = [_difference(differences.get(key)), *(Cell(f"{number:,}") for number in held)]
        rows.append((name(attack), cells))
    return Table(
        f"A: {name(pair['first'])} against B: {name(pair['second'])}",
        ["figure or attack", "A - B", "only A holds", "only B holds"],
        rows,
        "For an attack: its score, or its sensitivity if it flips the label. * The paired "
        "interval leaves out 0 (not corrected for the number of differences).",
    )


def _difference(found: Difference | None) -> Cell:
    if found is None:
        return Cell(UNDEFINED)
    shown = cell(found["value"], found["interval"], signed)
    return shown._replace(text=shown.text + "*") if found["significant"] else shown


def potency_table(summary: ComparisonSummary) -> Table:
    ranked = sorted(summary["attacks"].items(), key=lambda entry: -(entry[1]["potency"] or 0))
    rows = [
        (
            name(attack),
            [
                Cell(f"{found['kind']}s"),
                Cell(percent(found["correctness"])),
                cell(found["raw_potency"]),
                cell(found["potency"]),
            ],
        )
        for attack, found in ranked
    ]
    return Table(
        "Potency of the attacks",
        ["attack", "label", "correctness", "raw potency", "potency"],
        rows,
        "Raw potency is 100 less the models' mean score; potency is that times correctness.",
    )


def leading_pairs(summary: ComparisonSummary) -> list[ModelPair]:
    """The best model against each of the others."""
    return [pair for pair in summary["pairs"] if pair["first"] == summary["models"][0]["name"]]


def disagreements(pair: ModelPair, context: int) -> list[Shown]:
    return [
        Shown(
            row["id"],
            row["attack"],
            "broken",
            f"{name(row['held_by'])} holds {name(row['expected'] or '')}, "
            f"{name(row['lost_by'])} answers {name(row['prediction'] or '')}",
            excerpt(row, context),
        )
        for row in pair["examples"]
    ]


def disagreement_each_way(pair: ModelPair) -> list[Shown]:
    """The shortest variant that only the first model holds, and that only the second does."""
    shortest = {
        row["held_by"]: row for row in sorted(pair["examples"], key=lambda row: -len(row["text"]))
    }
    return disagreements({**pair, "examples": list(shortest.values())}, context=60)


def comparison_verdict(summary: ComparisonSummary) -> Verdict:
    best, runner_up = summary["models"][:2]
    pair = next(found for found in leading_pairs(summary) if found["second"] == runner_up["name"])
    lead = _lead(summary, pair)
    first, second, measure = name(best["name"]), name(runner_up["name"]), _measure(summary)
    tone: Tone
    if is_trivial(best):
        tone, title = "bad", "The leader is no better than always giving the most common label"
    elif not beats_guessing(best, best["intervals"], len(summary["data"]["labels"])):
        tone, title = "unsure", "No verdict: the leader's clean score is too close to guessing"
    elif lead["significant"]:
        tone, title = "good", f"{first} has the best {measure}"
    else:
        tone, title = "unsure", f"No clear winner between {first} and {second}"
    margin = cell(lead["value"], lead["interval"])
    certainty = f"It rests on {count(summary['data']['rows'], 'row')}, the same for every model."
    if margin.interval:
        certainty += (
            f" With {best['intervals']['level']:.0%} confidence the lead is {margin.interval} "
            f"points{'' if lead['significant'] else ', which may be none'}."
        )
    answers = {
        "Which is best?": f"{first} leads {second} in {measure} by {margin.text} points.",
        "Where is it still weak?": _weakest(best),
        "How sure is that?": certainty,
    }
    return Verdict(tone, title, answers)


def _measure(summary: ComparisonSummary) -> str:
    return _RANKED_BY.get(summary["ranked_by"]) or f"score under {name(_ranking_attack(summary))}"


def _lead(summary: ComparisonSummary, pair: ModelPair) -> Difference:
    section, _, key = summary["ranked_by"].partition(".")
    if section == "attacks":
        return pair["attacks"][_ranking_attack(summary)]["score"]
    return (pair["clean"] if section == "clean" else pair["resilience"])[key]


def _ranking_attack(summary: ComparisonSummary) -> str:
    return summary["ranked_by"].removeprefix("attacks.").removesuffix(".score")


def _weakest(model: RankedModel) -> str:
    sentences = []
    for kind, verb in (
        ("keep", "loses {} of its right answers to"),
        ("flip", "misses {} of the reversals in"),
    ):
        rates = {
            attack: figures["flip_rate"]
            for attack, figures in model["attacks"].items()
            if figures["kind"] == kind and figures["flip_rate"]
        }
        if rates:
            worst = max(rates, key=rates.__getitem__)
            sentences.append(f"It {verb.format(percent(rates[worst]))} {name(worst)}.")
    return " ".join(sentences) or "No attack cost it a right answer."
