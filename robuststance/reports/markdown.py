"""Summaries in GitHub-flavoured Markdown, for a pull request or a job summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from robuststance.reports.cells import Cell, FigureTable, count, name
from robuststance.reports.content import comparison_tables
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.comparison_screen import comparison_screen
from robuststance.reports.content.details import detail_tables
from robuststance.reports.content.examples import ShownExample
from robuststance.reports.content.first_screen import FirstScreen, run_screen
from robuststance.reports.content.next_steps import Invocation
from robuststance.reports.content.verdict import gate_outcome
from robuststance.reports.highlight import Piece, clip
from robuststance.results.comparison import Comparison
from robuststance.results.run import Run
from robuststance.results.schema import GateResult

# GitHub refuses a comment of more than 65,536 characters.
_MOST_ROWS = 40
_LONGEST_MESSAGE = 500
_HARMLESS_WORD = re.compile(
    r"""(?!.*(?i:www)\.)(?:[^\W_]|[-+.,;%()'"’/=?!…→]|(?<=[^\W_])_(?=[^\W_]))*:?"""
)
_TAGS = {"same": "{}", "old": "<del>{}</del>", "new": "<ins>{}</ins>"}


def run_markdown(
    run: Run, gate: GateResult | None = None, *, command: Invocation | None = None
) -> str:
    breaks = Breaks(run)
    screen = run_screen(run, breaks, command, gate)
    return _report(screen, gate, detail_tables(run, breaks, wide=True))


def comparison_markdown(comparison: Comparison) -> str:
    details = comparison_tables.detail_tables(comparison.summary())
    return _report(comparison_screen(comparison), None, details)


def _report(screen: FirstScreen, gate: GateResult | None, details: Iterable[FigureTable]) -> str:
    headlines = [
        [_text(title), _cell(value), _text(note)] for title, value, note, _ in screen.headlines
    ]
    places = [f"- **{_text(kind)}:** {_text(worst)}" for kind, worst in screen.places]
    steps = [
        f"- {_text(step.why)}" + (f": {_code(' '.join(step.parts))}" if step.words else ".")
        for step in screen.steps
    ]
    return _document(
        f"## {_text(screen.subject)}",
        *_gate(gate, passed=False),
        f"**{_text(screen.verdict.title)}.** {_text(screen.verdict.reason)}",
        *(f"> {_text(caveat)}" for caveat in screen.caveats),
        f"### {screen.question}",
        *map(_figures, screen.tables),
        _grid(["figure", "value", ""], [":--", "--:", ":--"], headlines) if headlines else "",
        "### Where?",
        "\n".join([*places, *map(_example, screen.examples)]) or "Nothing broke.",
        "### What next?",
        "\n".join(steps),
        *(f"> **Warning:** {_message(warning)}" for warning in screen.warnings),
        "## Details",
        *(f"### {_text(table.title)}\n\n{_figures(table)}" for table in details if table.rows),
        *_gate(gate, passed=True),
        "In brackets: 95% intervals.",
    )


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str) -> str:
    """Puts each word that could be markup in a code span.

    A backslash would stop the markup, but GitHub would still link `@name`, `#1` and addresses.
    """
    return " ".join(w if _HARMLESS_WORD.fullmatch(w) else _code(w) for w in text.split(" "))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"{fence}{text}{fence}"


def _grid(header: Sequence[str], rule: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [
        "| " + " | ".join(text.replace("|", r"\|") for text in row) + " |"
        for row in [header, rule, *rows[:_MOST_ROWS]]
    ]
    if len(rows) > _MOST_ROWS:
        lines.append(f"\nNot shown: {count(len(rows) - _MOST_ROWS, 'more row')}.")
    return "\n".join(lines)


def _figures(table: FigureTable) -> str:
    rows = [[_text(heading), *map(_cell, cells)] for heading, cells in table.rows]
    grid = _grid([*map(_text, table.columns)], [":--", *["--:"] * (len(table.columns) - 1)], rows)
    return _document(grid, _text(table.note)).rstrip()


def _cell(cell: Cell) -> str:
    if cell.text.endswith("*"):
        return str(cell._replace(text=_text(cell.text[:-1]) + r"\*"))
    return str(cell._replace(text=_text(cell.text)))


def _message(text: str) -> str:
    return _text(clip(text, _LONGEST_MESSAGE))


def _gate(result: GateResult | None, *, passed: bool) -> list[str]:
    """The failed rules open the summary, and those that were met close it."""
    if result is None:
        return []
    rules = [rule for rule in result.rules if rule.passed == passed]
    outcome = "pass" if passed else "**FAIL**"
    rows = [[outcome, _code(name(rule.name)), _message(rule.message)] for rule in rules]
    grid = [_grid(["result", "rule", "why"], [":--"] * 3, rows)] if rows else []
    if passed:
        return ["### Rules met", *grid] if grid else []
    notes = map(_message, result.summary)
    return [f"{'✅' if result.passed else '❌'} **{gate_outcome(result)}**", *grid, *notes]


def _example(example: ShownExample) -> str:
    parts = [f"- id {example.id}, {_text(name(example.attack))}: {_text(example.answers)}"]
    if example.excerpt.target:
        parts.append(f"target: {_text(example.excerpt.target)}")
    return "<br>".join([*parts, *map(_highlighted, example.excerpt.texts)])


def _highlighted(pieces: Iterable[Piece]) -> str:
    return "".join(_TAGS[piece.kind].format(_text(piece.text)) for piece in pieces)
