"""What every report opens with: how often the model breaks, where, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from robuststance.reports.cells import (
    FigureTable,
    Headline,
    Tone,
    count,
    figure,
    name,
    percent,
    points,
    whole,
)
from robuststance.reports.content.attack_tables import leads_with_resilience, resilience_headline
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.examples import ShownExample
from robuststance.reports.content.harm import (
    DIRECTIONS,
    TOLERATED_ROWS,
    Harm,
    attack_harm,
    attacks_of,
    breakdowns_of,
    class_column,
    fails_chance,
    group_harms,
    leading_measure,
    pooled_harm,
)
from robuststance.reports.content.next_steps import Invocation, NextStep, next_steps
from robuststance.reports.content.verdict import Verdict, is_trivial, run_verdict
from robuststance.results.run import INTERRUPTED
from robuststance.results.schema import DataSummary, RunRecord
from robuststance.results.stats.cautions import CONSISTENCY, METRIC_NAMES, rows_tested

_MOST_PLACES = 3


@dataclass(frozen=True, kw_only=True)
class FirstScreen:
    """All but the warnings is safe to show."""

    subject: str
    verdict: Verdict
    caveats: Sequence[str]
    """What changes how every figure is read."""
    question: str
    headlines: Sequence[Headline] = ()
    tables: Sequence[FigureTable] = ()
    """A comparison has these in place of headlines."""
    places: Sequence[tuple[str, str]]
    """A kind of place, such as the words, and the worst of that kind."""
    examples: Sequence[ShownExample]
    steps: Sequence[NextStep]
    warnings: Sequence[str]
    """As they are stored, but for those that a caveat has given."""


def run_screen(
    summary: RunRecord, breaks: Breaks, folder: Path | None, command: Invocation | None
) -> FirstScreen:
    data, verdict = summary["data"], run_verdict(summary)
    return FirstScreen(
        subject=f"{name(summary['settings'].model)} on {name(data['name'])}",
        verdict=verdict,
        caveats=caveats(data, interrupted=bool(summary.get("interrupted"))),
        question=first_question(data),
        headlines=list(_headlines(summary)),
        places=[place for place in _places(summary, breaks, verdict) if place[1]],
        examples=breaks.worst_examples(),
        steps=next_steps(summary, verdict, folder, command or Invocation()),
        warnings=other_warnings(summary["warnings"]),
    )


def first_question(data: DataSummary) -> str:
    harm = "break a right answer" if data["labelled"] else "change an answer"
    return f"How often does a harmless edit {harm}?"


def caveats(data: DataSummary, *, interrupted: bool) -> list[str]:
    partial = (
        f"This run is partial: it was interrupted after {count(data['rows'], 'row')}, which may "
        "not be typical of the rest. It cannot pass a gate."
    )
    return [partial] * interrupted + [CONSISTENCY] * (not data["labelled"])


def other_warnings(warnings: Sequence[str]) -> list[str]:
    return [warning for warning in warnings if not warning.endswith((CONSISTENCY, INTERRUPTED))]


def _headlines(summary: RunRecord) -> Iterator[Headline]:
    overall, intervals = summary["resilience"], summary["intervals"]
    if leads_with_resilience(summary):
        yield resilience_headline(summary)
    if fails_chance(summary):
        yield _clean_score(summary)._replace(tone="bad" if is_trivial(summary) else "unsure")
    if overall["flip_rate"] is not None:
        tested = sum(a["flip_rate"] is not None for a in attacks_of(summary, "keep").values())
        yield _headline(
            "Flip rate", pooled_harm(summary, "keep"), f"over {count(tested, 'attack')}"
        )
        if worst := summary["worst_attack"]:
            yield _headline("Worst attack", attack_harm(summary, worst), name(worst))
        broken = figure(overall, intervals["resilience"], "any_flip_rate")
        low, _ = intervals["resilience"].get("any_flip_rate") or (0, 1)
        tone: Tone = "bad" if low > TOLERATED_ROWS else "neutral"
        note = "by any variant, searches aside" if attacks_of(summary, "search") else ""
        yield Headline("Rows broken", broken, note or "by at least one variant", tone)
    notes = "of those caught get through", "of the others get caught"
    for (way, title), note in zip(DIRECTIONS.items(), notes, strict=True):
        if (harm := pooled_harm(summary, way)).rate is not None:
            yield _headline(title.capitalize(), harm, note)
    for search in list(attacks_of(summary, "search"))[:1]:
        yield _headline("Search success", attack_harm(summary, search), name(search))
    for flip in list(attacks_of(summary, "flip"))[:1]:
        if (harm := attack_harm(summary, flip)).rate is not None:
            rows = count(summary["attacks"][flip]["tested_rows"], "row")
            yield _headline("Reversals missed", harm, f"{name(flip)}, on {rows}")
    data = summary["data"]
    right = ", with every label right" * (data["multi_label"] and data["labelled"])
    skipped = f"; {data['skipped']:,} skipped" if data["skipped"] else ""
    yield Headline(
        "Rows tested", whole(rows_tested(summary)), f"of {data['rows']:,}{right}{skipped}"
    )
    if summary["data"]["labelled"] and not fails_chance(summary):
        yield _clean_score(summary)


def _headline(title: str, harm: Harm, note: str) -> Headline:
    return Headline(title, harm.cell, note, harm.tone)


def _clean_score(summary: RunRecord) -> Headline:
    majority = points(summary["clean"]["majority_score"])
    constant = "giving every label" if summary["data"]["multi_label"] else "majority class"
    return Headline(
        f"Clean {METRIC_NAMES[summary['metric']]}",
        figure(summary["clean"], summary["intervals"]["clean"], "score"),
        f"{constant}: {majority}" if summary["metric"] != "accuracy" else "on one class",
    )


def _places(summary: RunRecord, breaks: Breaks, verdict: Verdict) -> Iterator[tuple[str, str]]:
    classes = class_column(summary)
    if verdict.tone != "good":
        yield classes_title(summary), worst_groups(summary, classes)
        for column in breakdowns_of(summary):
            if column != classes:
                yield f"By {name(column)}", worst_groups(summary, column)
        yield "Groups put in", breaks.worst_groups_put_in()
    if len(summary["breakdowns"]["label"]["groups"]) > 2:
        common = breaks.confusions.most_common(2)
        yield "Confusions", ", ".join(f"{change} ({n:,})" for change, n in common)
    yield "Words", breaks.worst_words()
    yield "Cheapest trick", breaks.cheapest_trick()
    yield "Cause", " ".join(_truncations(summary))


def classes_title(summary: RunRecord) -> str:
    if not summary["data"]["multi_label"]:
        return "Classes"
    return "Labels lost" if leading_measure(summary) == "keep" else "Labels changed"


def worst_groups(summary: RunRecord, column: str) -> str:
    """Chosen by their intervals' lower ends, as the highest rates are mostly of tiny groups."""

    def at_least(harm: Harm) -> float:
        return harm.interval[0] if harm.interval else 0.0

    harms = [harm for harm in group_harms(summary, column) if harm.rate]
    if column != class_column(summary):
        # A column that the user named is always shown; another, only where it makes a difference.
        usual = pooled_harm(summary, leading_measure(summary)).size
        named = column in summary["breakdowns"]["by"]
        harms = [harm for harm in harms if (harm.size if named else at_least(harm)) > usual]
    worst = sorted(sorted(harms, key=at_least, reverse=True)[:_MOST_PLACES], key=lambda h: -h.size)
    return ", ".join(f"{name(harm.subject) or '(empty)'} ({percent(harm.rate)})" for harm in worst)


def _truncations(summary: RunRecord) -> Iterator[str]:
    for attack, figures in summary["attacks"].items():
        if cut := figures.get("broken_by_truncation"):
            yield (
                f"Truncation: in {cut:,} of the {figures['broken']:,} that {name(attack)} broke, "
                "the message lay beyond what the model reads."
            )
