"""Summaries in GitHub-flavoured Markdown, for a pull request or a job summary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from robuststance.reports import comparison_tables, run_tables
from robuststance.reports.cells import Cell, Table, count, name
from robuststance.reports.examples import Shown, worst_examples
from robuststance.reports.highlight import Piece, clip
from robuststance.reports.verdict import Verdict, gate_outcome, run_verdict

if TYPE_CHECKING:
    from robuststance.results.comparison import Comparison
    from robuststance.results.run import Run
    from robuststance.results.schema import GateResult

# GitHub refuses a comment of more than 65,536 characters.
_MOST_ROWS = 40
_LONGEST_MESSAGE = 500
_HARMLESS_WORD = re.compile(
    r"""(?!.*(?i:www)\.)(?:[^\W_]|[-+.,;%()'"’/=?!…]|(?<=[^\W_])_(?=[^\W_]))*:?"""
)
_TAGS = {"same": "{}", "old": "<del>{}</del>", "new": "<ins>{}</ins>"}


def run_markdown(run: Run, gate: GateResult | None = None) -> str:
    summary = run.summary()
    data, tiles = summary["data"], run_tables.tiles(summary)
    headline = Table(
        "Headline figures", ["figure", "value"], [(tile.title, [tile.value]) for tile in tiles]
    )
    tables = [
        headline,
        run_tables.keep_table(summary),
        run_tables.flip_table(summary),
        *run_tables.search_tables(summary),
        run_tables.answers_table(summary),
        run_tables.audit_table(summary),
        *(
            run_tables.breakdown_table(summary, column, breakdown)
            for column, breakdown in summary["breakdowns"]["by"].items()
        ),
    ]
    return _document(
        f"## Robustness of {_text(name(summary['settings']['model']))} on "
        f"{_text(name(data['name']))}",
        *([] if gate is None else _gate(gate)),
        _verdict(run_verdict(summary)),
        _warnings(summary["warnings"]),
        *map(_table, tables),
        _examples("Broken examples", worst_examples(summary, run.iter_rows())),
        f"In brackets: {summary['intervals']['level']:.0%} intervals.",
    )


def comparison_markdown(comparison: Comparison) -> str:
    summary = comparison.summary()
    blocks = [
        f"## {count(len(summary['models']), 'model')} on {_text(name(summary['data']['name']))}",
        _verdict(comparison_tables.comparison_verdict(summary)),
        _warnings(summary["warnings"]),
        _table(comparison_tables.ranking_table(summary)),
        _table(comparison_tables.potency_table(summary)),
    ]
    for pair in comparison_tables.leading_pairs(summary):
        blocks += [
            _table(comparison_tables.pair_table(summary, pair)),
            _examples("Held by one only", comparison_tables.disagreement_each_way(pair)),
        ]
    level = summary["models"][0]["intervals"]["level"]
    return _document(*blocks, f"In brackets: {level:.0%} intervals.")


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


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    rows = [[_text(heading), *map(_cell, cells)] for heading, cells in table.rows]
    grid = _grid(table.columns, [":--", *["--:"] * (len(table.columns) - 1)], rows)
    return _document(f"### {_text(table.title)}", grid, _text(table.note)).rstrip()


def _cell(cell: Cell) -> str:
    return str(cell).replace("*", r"\*")


def _gate(result: GateResult) -> list[str]:
    rows = [
        [
            "pass" if rule.passed else "**FAIL**",
            _code(name(rule.name)),
            _text(clip(rule.message, _LONGEST_MESSAGE)),
        ]
        for rule in sorted(result.rules, key=lambda rule: rule.passed)
    ]
    heading = f"### {'✅' if result.passed else '❌'} {gate_outcome(result)}"
    return [heading, _grid(["result", "rule", "why"], [":--"] * 3, rows)]


def _verdict(verdict: Verdict) -> str:
    answers = [f"- **{question}** {_text(answer)}" for question, answer in verdict.answers.items()]
    return "\n".join([f"### {_text(verdict.title)}", "", *answers])


def _warnings(warnings: Iterable[str]) -> str:
    return "\n>\n".join(f"> **Warning:** {_text(clip(w, _LONGEST_MESSAGE))}" for w in warnings)


def _examples(title: str, examples: Sequence[Shown]) -> str:
    if not examples:
        return ""
    lines = [f"### {title}", ""]
    for example in examples:
        parts = [f"- id {example.id}, {_text(name(example.attack))}: {_text(example.answers)}"]
        if example.excerpt.target:
            parts.append(f"target: {_text(example.excerpt.target)}")
        lines.append("<br>".join([*parts, *map(_highlighted, example.excerpt.texts)]))
    return "\n".join(lines)


def _highlighted(pieces: Iterable[Piece]) -> str:
    return "".join(_TAGS[piece.kind].format(_text(piece.text)) for piece in pieces)
