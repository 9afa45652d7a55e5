"""A comparison's figures, by model, by pair of models and by attack."""

from __future__ import annotations

from robuststance.reports.cells import Cell, FigureTable, label_name, name, percent, points, signed
from robuststance.reports.content import rates
from robuststance.reports.content.examples import ShownExample
from robuststance.reports.content.rates import DIRECTIONS, RATE_NAMES, Harm, Measure
from robuststance.reports.content.wording import wording
from robuststance.reports.highlight import clip, excerpt
from robuststance.results.schema import ComparisonSummary, Difference, ModelPair, RankedModel
from robuststance.results.stats.cautions import METRIC_NAMES, rows_tested, too_few_tested

_LONGEST_ATTACK = 12
UNRANKED = "Does not beat chance, so few flips are no merit."
THINLY_TESTED = "Too few of its rows were tested."


def ranked_measure(summary: ComparisonSummary) -> Measure:
    by = summary["ranked_by"]
    return "search" if by.startswith("attacks.") else "flip" if "sensitivity" in by else "keep"


def model_harm(summary: ComparisonSummary, model: RankedModel) -> Harm:
    return rates.pooled_harm(model, ranked_measure(summary), model["name"])


def caveat(model: RankedModel) -> str | None:
    if rates.fails_chance(model):
        return UNRANKED
    return THINLY_TESTED if too_few_tested(model) else None


def ranking_table(summary: ComparisonSummary) -> FigureTable:
    measure, marks = ranked_measure(summary), {UNRANKED: "*", THINLY_TESTED: "**"}
    rows = []
    for model in summary["models"]:
        worst = worst_attack(model) if measure == "keep" else None
        named = worst and f"{clip(worst.subject, _LONGEST_ATTACK)} {percent(worst.rate)}"
        cells = {
            RATE_NAMES[measure]: model_harm(summary, model).cell,
            "worst attack": Cell(named) if named else Cell.of(None),
            "rows broken": Cell(percent(model["resilience"]["any_flip_rate"])),
            "rows tested": Cell.whole(rows_tested(model)),
            "clean": Cell.of(model["clean"]["score"]),
        }
        mark = marks.get(caveat(model) or "", "")
        rows.append((f"{model['rank']}. {name(model['name'])}{mark}", cells))
    used = {caveat(model) for model in summary["models"]}
    notes = [f"{mark} {text}" for text, mark in marks.items() if text in used]
    best = summary["models"][0]
    if best["clean"]["score"] is not None:
        majority = points(best["clean"]["majority_score"])
        metric = METRIC_NAMES[best["metric"]]
        constant = wording(summary["data"]).constant_model
        notes.append(f"Clean is {metric} ({constant}: {majority}).")
    return FigureTable.of(f"Ranking by {RATE_NAMES[measure]}", "model", rows, " ".join(notes))


def other_measures(summary: ComparisonSummary) -> list[Measure]:
    """The kinds of harm that the ranking does not go by."""
    kinds = {*map(rates.method_of, summary["models"][0]["attacks"].values()), *DIRECTIONS}
    return [kind for kind in RATE_NAMES if kind in kinds and kind != ranked_measure(summary)]


def other_harms_table(summary: ComparisonSummary) -> FigureTable:
    others, rows = other_measures(summary), []
    for model in summary["models"]:
        cells = {RATE_NAMES[kind]: rates.pooled_harm(model, kind).cell for kind in others}
        rows.append((name(model["name"]), cells))
    return FigureTable.of("Other kinds of harm", "model", rows)


def resilience_table(summary: ComparisonSummary) -> FigureTable:
    keys = {"relative": "relative", "partial": "partial", "Thorne": "thorne"}
    rows = []
    for model in summary["models"]:
        overall, intervals = model["resilience"], model["intervals"]["resilience"]
        cells = {title: Cell.at(overall, intervals, key) for title, key in keys.items()}
        rows.append((name(model["name"]), cells))
    note = "Fixed rows cancel broken ones in resilience, so the ranking does not go by it."
    return FigureTable.of("Resilience", "resilience of", rows, note)


def harm_difference(
    summary: ComparisonSummary, pair: ModelPair, attack: str | None = None
) -> Difference | None:
    """In points, the first model's harm less the second's: under one attack, or as ranked."""
    measure = ranked_measure(summary)
    if attack is None and measure == "search":
        attack = summary["ranked_by"].removeprefix("attacks.").removesuffix(".search.success_rate")
    if attack is not None:
        differences = pair["attacks"][attack]
        return _scaled(differences.get("success_rate") or differences.get("flip_rate"), 100)
    if measure == "flip":
        return _scaled(pair["resilience"].get("sensitivity"), -1)
    return _scaled(pair["resilience"].get("flip_rate"), 100)


def _scaled(found: Difference | None, factor: float) -> Difference | None:
    if found is None or found["value"] is None:
        return None
    interval = found["interval"] and sorted(factor * end for end in found["interval"])
    return {**found, "value": factor * found["value"], "interval": interval}


def pair_table(summary: ComparisonSummary, pair: ModelPair) -> FigureTable:
    overall = {
        RATE_NAMES[ranked_measure(summary)]: harm_difference(summary, pair),
        **{title: _scaled(pair["resilience"].get(way), 100) for way, title in DIRECTIONS.items()},
        "clean score": _scaled(pair["clean"].get("score"), 1),
    }
    rows = [(title, {"A - B": _difference(found)}) for title, found in overall.items() if found]
    for attack in ranked_attacks(summary):
        cells = {
            "A - B": _difference(harm_difference(summary, pair, attack)),
            "only A holds": Cell.whole(pair["only_first_holds"].get(attack, 0)),
            "only B holds": Cell.whole(pair["only_second_holds"].get(attack, 0)),
        }
        rows.append((name(attack), cells))
    return FigureTable.of(
        f"A: {name(pair['first'])} against B: {name(pair['second'])}",
        "figure or attack",
        rows,
        "In points. For an attack it is the flip rate, so A is better below 0. * The paired "
        "interval leaves out 0 (not corrected for the number of differences).",
    )


def _difference(found: Difference | None) -> Cell:
    if found is None:
        return Cell.of(None)
    shown = Cell.of(found["value"], found["interval"], signed)
    return shown._replace(text=shown.text + "*") if found["significant"] else shown


def ranked_attacks(summary: ComparisonSummary) -> list[str]:
    """Those that keep the label first, and within a kind the most harmful first."""
    attacks = summary["attacks"]
    return sorted(
        attacks, key=lambda a: (attacks[a]["kind"] == "flip", -(attacks[a]["flip_rate"] or 0))
    )


def damage_table(summary: ComparisonSummary) -> FigureTable:
    rows = []
    for attack in ranked_attacks(summary):
        found = summary["attacks"][attack]
        cells = {
            "flip rate": Cell(percent(found["flip_rate"])),
            "damage": Cell.of(found["damage"]),
            "potency": Cell.of(found["potency"]),
            "raw potency": Cell.of(found["raw_potency"]),
            "passed rules": Cell(percent(found["correctness"])),
        }
        rows.append((name(attack), cells))
    note = (
        "Means over the models. Damage is the points of score that the attack itself takes. "
        "Potency also counts the mistakes that the models make without it. Both are weighted by "
        "the share that passed our rules, which is not validity."
    )
    return FigureTable.of("What each attack does", "attack", rows, note)


def detail_tables(summary: ComparisonSummary) -> list[FigureTable]:
    pairs = (pair_table(summary, pair) for pair in leading_pairs(summary))
    return [*pairs, damage_table(summary), resilience_table(summary)]


def leading_pairs(summary: ComparisonSummary) -> list[ModelPair]:
    """The best model against each of the others."""
    return [pair for pair in summary["pairs"] if pair["first"] == summary["models"][0]["name"]]


def worst_attack(model: RankedModel) -> Harm | None:
    attacks = rates.attacks_of(model, rates.leading_measure(model))
    worst = model["worst_attack"] or next(iter(attacks), None)
    if not worst or not model["attacks"][worst]["flip_rate"]:
        return None
    return rates.attack_harm(model, worst)


def disagreements(pair: ModelPair, context: int) -> list[ShownExample]:
    shown = []
    for row in pair["examples"]:
        answer = label_name(row["prediction"])
        told = f"{name(row['held_by'])} holds, {name(row['lost_by'])} answers {answer}"
        shown.append(ShownExample(row["id"], row["attack"], "broken", told, excerpt(row, context)))
    return shown
