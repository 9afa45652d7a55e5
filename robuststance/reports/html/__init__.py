"""Runs and comparisons as single pages that need no network."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from robuststance.criterion import FAILURES
from robuststance.reports import cells
from robuststance.reports.content import attack_tables, comparison_tables, group_tables, rates
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.comparison_screen import comparison_screen
from robuststance.reports.content.examples import OUTCOMES, ExampleSample, ShownExample
from robuststance.reports.content.first_screen import run_screen
from robuststance.reports.content.next_steps import Invocation
from robuststance.reports.content.verdict import gate_outcome
from robuststance.reports.content.wording import wording
from robuststance.reports.html import charts
from robuststance.reports.safe import plain
from robuststance.results.comparison import Comparison
from robuststance.results.run import Run
from robuststance.results.schema import GateResult

MOST_EXAMPLES = 3_000
NOTEBOOK_EXAMPLES = 300
"""Fewer, as the page is stored in the notebook's file."""
_EXAMPLE_BYTES = 5_000_000
_CONTEXT = 200


def run_html(
    run: Run,
    gate: GateResult | None = None,
    *,
    command: Invocation | None = None,
    examples: int = MOST_EXAMPLES,
) -> str:
    attacks, seed = list(run.record["attacks"]), run.spec.seed
    sample = ExampleSample(size=examples, attacks=len(attacks), seed=seed, context=_CONTEXT)
    breaks = Breaks(run, sample)
    return _render(
        "run.html",
        summary=run.record,
        screen=run_screen(run, breaks, command, gate),
        breaks=breaks,
        curves=run.threshold_curves(),
        gate=gate,
        examples=_cards(sample.examples(), attacks),
        totals=sample.totals,
    )


def comparison_html(comparison: Comparison) -> str:
    summary = comparison.summary()
    pairs = comparison_tables.leading_pairs(summary)
    examples = []
    for pair in pairs:
        examples += comparison_tables.disagreements(pair, context=_CONTEXT)
    return _render(
        "comparison.html",
        summary=summary,
        screen=comparison_screen(comparison),
        compared=comparison_tables,
        runs=[(name, run.record, Breaks(run).edits) for name, run in comparison.runs.items()],
        pairs=pairs,
        examples=_cards(examples[:MOST_EXAMPLES], list(summary["attacks"])),
    )


def notebook_html(run: Run) -> str:
    """The page in a sandboxed frame, which keeps its styles and script from the notebook."""
    return _render("frame.html", page=run_html(run, examples=NOTEBOOK_EXAMPLES))


def notebook_comparison_html(comparison: Comparison) -> str:
    return _render("frame.html", page=comparison_html(comparison))


def _cards(examples: Sequence[ShownExample], attacks: Sequence[str]) -> list[Markup]:
    """As many of the first examples as fit in the page's budget, the failures first."""
    macros: Any = _environment().get_template("parts.html").module
    cards, size = [], 0
    for example in examples:
        card: Markup = macros.card(example, attacks.index(example.attack))
        size += len(card.encode())
        if size > _EXAMPLE_BYTES:
            break
        cards.append((example.outcome not in FAILURES, card))
    return [card for _, card in sorted(cards, key=lambda entry: entry[0])]


def _render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    assets = files(__name__) / "templates"
    script = (assets / "filter.js").read_text("utf-8")
    environment.filters.update(
        name=cells.name, plain=plain, count=cells.count, number="{:,}".format
    )
    environment.globals.update(
        style=Markup((assets / "report.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        charts=charts,
        tables=attack_tables,
        groups=group_tables,
        rates=rates,
        wording=wording,
        gate_outcome=gate_outcome,
        OUTCOMES=OUTCOMES,
    )
    return environment
