"""What every report opens with: how often the model breaks, where, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from robuststance.reports.cells import Cell, FigureTable, Headline, count, name, percent, points
from robuststance.reports.content import rates
from robuststance.reports.content.attack_tables import leads_with_resilience, resilience_headline
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.examples import ShownExample
from robuststance.reports.content.next_steps import Invocation, NextStep, next_steps
from robuststance.reports.content.rates import TOLERATED_ROWS, Harm
from robuststance.reports.content.verdict import Verdict, is_trivial, run_verdict
from robuststance.reports.content.wording import wording
from robuststance.results.run import INTERRUPTED, Run
from robuststance.results.schema import GateResult, RunRecord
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
    run: Run, breaks: Breaks, command: Invocation | None, gate: GateResult | None = None
) -> FirstScreen:
    summary = run.record
    data, verdict = summary["data"], run_verdict(run, gate or run.gate)
    return FirstScreen(
        subject=f"{name(summary['settings'].model)} on {name(data['name'])}",
        verdict=verdict,
        caveats=caveats(summary),
        question=wording(data).question,
        headlines=list(_headlines(summary)),
        places=[place for place in _places(summary, breaks, verdict) if place[1]],
        examples=breaks.worst_examples(),
        steps=next_steps(run, verdict, replace(command or Invocation(), folder=run.folder)),
        warnings=other_warnings(summary["warnings"]),
    )


def caveats(summary: RunRecord) -> list[str]:
    found = list(wording(summary["data"]).caveats)
    if not summary.get("interrupted"):
        return found
    rows = count(summary["data"]["rows"], "row")
    partial = f"This run is partial: it was interrupted after {rows}, which may not be typical"
    return [f"{partial} of the rest. It cannot pass a gate.", *found]


def other_warnings(warnings: Sequence[str]) -> list[str]:
    return [warning for warning in warnings if not warning.endswith((CONSISTENCY, INTERRUPTED))]


def _headlines(summary: RunRecord) -> Iterator[Headline]:
    overall, intervals = summary["resilience"], summary["intervals"]
    searches = list(rates.attacks_of(summary, "search"))
    if leads_with_resilience(summary):
        yield resilience_headline(summary)
    if rates.fails_chance(summary):
        yield _clean_score(summary)._replace(tone="bad" if is_trivial(summary) else "unsure")
    if overall["flip_rate"] is not None:
        tested = sum(a["flip_rate"] is not None for a in rates.attacks_of(summary, "keep").values())
        note = f"over {count(tested, 'attack')}"
        yield _headline("Flip rate", rates.pooled_harm(summary, "keep"), note)
        if worst := summary["worst_attack"]:
            yield _headline("Worst attack", rates.attack_harm(summary, worst), name(worst))
        broken = Cell.at(overall, intervals["resilience"], "any_flip_rate")
        low, _ = intervals["resilience"].get("any_flip_rate") or (0, 1)
        note = "by any variant, searches aside" if searches else "by at least one variant"
        yield Headline("Rows broken", broken, note, "bad" if low > TOLERATED_ROWS else "neutral")
    notes = "of those caught get through", "of the others get caught"
    for (way, title), note in zip(rates.DIRECTIONS.items(), notes, strict=True):
        if (harm := rates.pooled_harm(summary, way)).rate is not None:
            yield _headline(title.capitalize(), harm, note)
    for search in searches[:1]:
        yield _headline("Search success", rates.attack_harm(summary, search), name(search))
    for flip in list(rates.attacks_of(summary, "flip"))[:1]:
        if (harm := rates.attack_harm(summary, flip)).rate is not None:
            rows = count(summary["attacks"][flip]["tested_rows"], "row")
            yield _headline("Reversals missed", harm, f"{name(flip)}, on {rows}")
    if summary["clean"]["truncated_rate"]:
        cut = Cell.at(summary["clean"], intervals["clean"], "truncated_rate")
        yield Headline("Read in part", cut, "of the texts; their ends go unchecked", "bad")
    data = summary["data"]
    skipped = f"; {data['skipped']:,} skipped" if data["skipped"] else ""
    note = f"of {data['rows']:,}{wording(data).tested_note}{skipped}"
    yield Headline("Rows tested", Cell.whole(rows_tested(summary)), note)
    if summary["clean"]["score"] is not None and not rates.fails_chance(summary):
        yield _clean_score(summary)


def _headline(title: str, harm: Harm, note: str) -> Headline:
    return Headline(title, harm.cell, note, harm.tone)


def _clean_score(summary: RunRecord) -> Headline:
    majority = points(summary["clean"]["majority_score"])
    constant = wording(summary["data"]).constant_model
    return Headline(
        f"Clean {METRIC_NAMES[summary['metric']]}",
        Cell.at(summary["clean"], summary["intervals"]["clean"], "score"),
        f"{constant}: {majority}" if summary["metric"] != "accuracy" else "on one class",
    )


def _places(summary: RunRecord, breaks: Breaks, verdict: Verdict) -> Iterator[tuple[str, str]]:
    classes = rates.class_column(summary)
    if verdict.tone != "good":
        yield classes_title(summary), worst_groups(summary, classes)
        for column in rates.breakdowns_of(summary):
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
    words = wording(summary["data"])
    return words.classes_lost if rates.leading_measure(summary) == "keep" else words.classes_changed


def worst_groups(summary: RunRecord, column: str) -> str:
    """Chosen by their intervals' lower ends, as the highest rates are mostly of tiny groups."""

    def at_least(harm: Harm) -> float:
        return harm.interval[0] if harm.interval else 0.0

    harms = [harm for harm in rates.group_harms(summary, column) if harm.rate]
    if column != rates.class_column(summary):
        # A column that the user named is always shown; another, only where it makes a difference.
        usual = rates.pooled_harm(summary, rates.leading_measure(summary)).size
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
