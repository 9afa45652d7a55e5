"""Runs, gates and comparisons for a terminal of 80 columns, readable without colour."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from robuststance.reports import comparison_tables, run_tables
from robuststance.reports.cells import Cell, Matrix, Table, Tile, count, name
from robuststance.reports.examples import Shown, worst_examples
from robuststance.reports.highlight import Piece
from robuststance.reports.safe import plain
from robuststance.reports.verdict import Verdict, gate_outcome, run_verdict

if TYPE_CHECKING:
    from robuststance.results.comparison import Comparison
    from robuststance.results.run import Run
    from robuststance.results.schema import GateResult

WIDTH = 80
_MATRIX_LABELS = 6
_TONES = {"good": "green", "bad": "red", "unsure": "yellow", "neutral": "default"}
_MARKS = {"same": ("", "", ""), "old": ("[-", "-]", "red"), "new": ("{+", "+}", "bold green")}

Block = RenderableType | None


def print_run(run: Run, console: Console, *, warnings: bool = True) -> None:
    """Pass `warnings=False` where the run's warnings have just been logged."""
    summary = run.summary()
    data = summary["data"]
    heading = f"{name(summary['settings']['model'])} on {name(data['name'])}"
    skipped = f", {data['skipped']:,} skipped" if data["skipped"] else ""
    blocks: list[Block] = [
        Text.assemble((heading, "bold"), f" ({count(data['rows'], 'row')}{skipped})"),
        _table(run_tables.keep_table(summary), intervals=False),
        _table(run_tables.flip_table(summary)),
        *(_table(table, intervals=False) for table in run_tables.search_tables(summary)),
        _table(run_tables.answers_table(summary)),
        _table(run_tables.audit_table(summary)),
    ]
    for column, breakdown in summary["breakdowns"]["by"].items():
        blocks += [
            _table(run_tables.breakdown_table(summary, column, breakdown), intervals=False),
            _matrices(run_tables.group_matrices(breakdown)),
        ]
    blocks += [
        _tiles(run_tables.tiles(summary), summary["intervals"]["level"]),
        _examples("Broken examples", worst_examples(summary, run.iter_rows())),
        _warnings(summary["warnings"] if warnings else []),
        _verdict(run_verdict(summary)),
    ]
    _print(console, blocks)


def print_gate(result: GateResult, console: Console) -> None:
    rules = RichTable.grid(padding=(0, 2))
    rules.add_column(no_wrap=True)
    rules.add_column(overflow="fold")
    for rule in sorted(result.rules, key=lambda rule: not rule.passed):
        rules.add_row(
            Text("pass", "green") if rule.passed else Text("FAIL", "bold red"),
            Text.assemble((plain(rule.name), "bold"), "\n", plain(rule.message)),
        )
    tone = "green" if result.passed else "red"
    _print(console, [rules, Text(gate_outcome(result), f"bold {tone}")])


def print_comparison(comparison: Comparison, console: Console) -> None:
    summary = comparison.summary()
    data = summary["data"]
    heading = f"{count(len(summary['models']), 'model')} on {name(data['name'])}"
    blocks: list[Block] = [
        Text.assemble((heading, "bold"), f" ({count(data['rows'], 'row')})"),
        _table(comparison_tables.ranking_table(summary), intervals=False),
        _table(comparison_tables.potency_table(summary)),
    ]
    for pair in comparison_tables.leading_pairs(summary):
        blocks += [
            _table(comparison_tables.pair_table(summary, pair)),
            _examples("Held by one only", comparison_tables.disagreement_each_way(pair)),
        ]
    verdict = comparison_tables.comparison_verdict(summary)
    _print(console, [*blocks, _warnings(summary["warnings"]), _verdict(verdict)])


def _print(console: Console, blocks: Iterable[Block]) -> None:
    options = console.options.update_width(min(console.width, WIDTH))
    for block in blocks:
        if block is None:
            continue
        console.line()
        for segments in console.render_lines(block, options, pad=False):
            line = Text.assemble(*((_encodable(s.text, console), s.style or "") for s in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


def _encodable(text: str, console: Console) -> str:
    """A pipe on Windows, or an ASCII locale, cannot carry every character."""
    return text.encode(console.encoding, "replace").decode(console.encoding)


def _table(table: Table, *, intervals: bool = True) -> Block:
    if not table.rows:
        return None
    layout = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    layout.add_column(Text(table.columns[0]), overflow="fold")
    for column in table.columns[1:]:
        layout.add_column(Text(column), justify="right", no_wrap=True, overflow="fold")
    for heading, cells in table.rows:
        layout.add_row(Text(heading), *(Text(str(c) if intervals else c.text) for c in cells))
    note = [Text(table.note, "dim")] if table.note else []
    return Group(Text(table.title, "bold"), layout, *note)


def _matrices(matrices: Sequence[Matrix]) -> Block:
    if not matrices:
        return None
    tables = [_table(_matrix_table(matrix)) for matrix in matrices]
    return Group(
        Text("Confusion on the clean text: expected labels down, answers across", "dim"),
        Columns([table for table in tables if table], padding=(1, 4)),
    )


def _matrix_table(matrix: Matrix) -> Table:
    if len(matrix.labels) > _MATRIX_LABELS:
        return matrix.mistakes()
    room = (WIDTH - 2 * len(matrix.labels)) // (len(matrix.labels) + 1)
    if any(Text(plain(label)).cell_len > room for label in matrix.labels):
        return matrix.mistakes()
    rows = [
        (plain(row), [Cell(f"{matrix.counts[row, column]:,}") for column in matrix.labels])
        for row in matrix.totals
    ]
    return Table(matrix.title, ["", *map(plain, matrix.labels)], rows)


def _tiles(tiles: Sequence[Tile], level: float) -> Block:
    layout = RichTable.grid(padding=(0, 2))
    layout.add_column(no_wrap=True)
    layout.add_column(justify="right", no_wrap=True)
    layout.add_column(no_wrap=True)
    for index, (title, value, note) in enumerate(tiles):
        interval = value.interval and f"{level:.0%}: {value.interval}"
        layout.add_row(
            Text(title, "" if index else "bold"),
            Text(value.text, "bold"),
            Text(interval),
            Text(note, "dim"),
        )
    return layout


def _examples(title: str, examples: Sequence[Shown]) -> Block:
    if not examples:
        return None
    lines: list[RenderableType] = [
        Text.assemble((title, "bold"), ("  [-removed-]{+added+}", "dim"))
    ]
    for example in examples:
        lines.append(Text(f"{name(example.attack)}, id {example.id}: {example.answers}"))
        texts = [_highlighted(pieces) for pieces in example.excerpt.texts]
        if example.excerpt.target:
            texts.insert(0, Text(f"target: {example.excerpt.target}", "dim"))
        lines += [Padding(text, (0, 0, 0, 4)) for text in texts]
    return Group(*lines)


def _highlighted(pieces: Iterable[Piece]) -> Text:
    text = Text()
    for piece in pieces:
        opening, closing, style = _MARKS[piece.kind]
        text.append(f"{opening}{piece.text}{closing}", style)
    return text


def _warnings(warnings: Sequence[str]) -> Block:
    lines = [Text.assemble(("Warning: ", "bold yellow"), plain(line)) for line in warnings]
    return Group(*lines) if lines else None


def _verdict(verdict: Verdict) -> Block:
    title = Text(f"{verdict.title}.", f"bold {_TONES[verdict.tone]}")
    _, *beyond_the_tables = verdict.answers.values()
    return Group(title, *map(Text, beyond_the_tables))
