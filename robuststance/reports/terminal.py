"""Runs, gates and comparisons for a terminal of 80 columns, readable without colour."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.cells import cell_len, set_cell_size
from rich.columns import Columns
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.padding import Padding
from rich.rule import Rule
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from robuststance.reports.cells import Cell, FigureTable, Headline, Matrix, name
from robuststance.reports.content import comparison_tables, group_tables
from robuststance.reports.content.breaks import Breaks
from robuststance.reports.content.comparison_screen import comparison_screen
from robuststance.reports.content.details import detail_tables
from robuststance.reports.content.examples import ShownExample
from robuststance.reports.content.first_screen import FirstScreen, run_screen
from robuststance.reports.content.next_steps import Invocation, NextStep
from robuststance.reports.content.verdict import Verdict, gate_outcome
from robuststance.reports.highlight import Piece
from robuststance.reports.safe import plain
from robuststance.results.comparison import Comparison
from robuststance.results.run import Run
from robuststance.results.schema import GateResult

WIDTH = 80
_INDENT = 2
_MATRIX_LABELS = 6
_MOST_MATRICES = 12
_TONES = {"good": "green", "bad": "red", "unsure": "yellow", "neutral": "default"}
_MARKS = {"same": ("", "", ""), "old": ("[-", "-]", "red"), "new": ("{+", "+}", "bold green")}

Block = RenderableType | None


def print_run(
    run: Run, console: Console, *, warnings: bool = True, command: Invocation | None = None
) -> None:
    """Pass `warnings=False` where the run's warnings have just been logged."""
    breaks = Breaks(run)
    screen = run_screen(run, breaks, command)
    details = [_table(table) for table in detail_tables(run, breaks, wide=False)]
    # With positive labels, the table of evasion and over-blocking says the same in less room.
    if not run.spec.criterion.positive:
        for column in run.record["breakdowns"]["by"]:
            details.append(_matrices(column, group_tables.group_matrices(run.record, column)))
    _print_report(console, screen, screen.warnings if warnings else [], details)


def print_comparison(comparison: Comparison, console: Console) -> None:
    details = map(_table, comparison_tables.detail_tables(comparison.summary()))
    screen = comparison_screen(comparison)
    _print_report(console, screen, screen.warnings, details)


def print_gate(result: GateResult, console: Console) -> None:
    """Only what failed. The Markdown, HTML and JUnit reports list every rule."""
    rules = _grid(Column(no_wrap=True))
    for rule in result.failures:
        told = Text.assemble((plain(rule.name), "bold"), "\n", plain(rule.message))
        rules.add_row(Text("FAIL", "bold red"), told)
    outcome = Text(gate_outcome(result), f"bold {'green' if result.passed else 'red'}")
    summary = Group(*(Text(plain(line)) for line in result.summary), outcome)
    _print(console, [rules if result.failures else None, summary])


def print_tables(console: Console, *tables: FigureTable) -> None:
    _print(console, map(_table, tables))


def _print_report(
    console: Console, screen: FirstScreen, warnings: Sequence[str], details: Iterable[Block]
) -> None:
    opening = Group(
        Text(screen.subject, "bold"),
        _title(screen.verdict),
        Text(screen.verdict.reason),
        *(Text(caveat, "yellow") for caveat in screen.caveats),
    )
    tables = [_table(replace(table, title="")) or "" for table in screen.tables]
    tables = [part for table in tables for part in ("", table)][1:]
    places = [_places(screen.places)] if screen.places else []
    where = [*places, *_examples(screen.examples)] or [Text("Nothing broke.")]
    warned = [Text.assemble(("Warning: ", "bold yellow"), plain(line)) for line in warnings]
    blocks = [
        opening,
        _answer(screen.question, tables or [_figures(screen.headlines)]),
        _answer("Where?", where),
        _NextSteps(screen.steps),
        Group(*warned) if warned else None,
        Rule("Details, with 95% intervals in brackets", style="dim", align="left"),
        *details,
        # The details may have scrolled the opening away.
        _title(screen.verdict),
    ]
    _print(console, blocks)


def _print(console: Console, blocks: Iterable[Block]) -> None:
    options = console.options.update_width(min(console.width, WIDTH))
    for block in blocks:
        if block is None:
            continue
        console.line()
        for segments in Segment.split_lines(console.render(block, options)):
            line = Text.assemble(*((_encodable(s.text, console), s.style or "") for s in segments))
            line.rstrip()
            console.print(line, soft_wrap=True)


def _encodable(text: str, console: Console) -> str:
    """A pipe on Windows, or an ASCII locale, cannot carry every character."""
    if console.options.ascii_only:
        text = text.replace("→", ">").replace("─", "-")
    return text.encode(console.encoding, "replace").decode(console.encoding)


def _title(verdict: Verdict) -> Text:
    return Text(f"{verdict.title}.", f"bold {_TONES[verdict.tone]}")


def _answer(question: str, parts: Sequence[RenderableType]) -> Block:
    return Group(Text(question, "bold"), Padding(Group(*parts), (0, 0, 0, _INDENT)))


def _grid(*columns: Column) -> Table:
    """With one more column, which takes the room that is left."""
    return Table.grid(*columns, Column(overflow="fold"), padding=(0, 2))


def _figures(headlines: Sequence[Headline]) -> RenderableType:
    layout = _grid(*(Column(justify=side, no_wrap=True) for side in ("left", "right", "left")))
    for title, value, note, tone in headlines:
        interval = Text(value.interval and f"({value.interval})", "dim")
        layout.add_row(Text(title), Text(value.text, f"bold {_TONES[tone]}"), interval, Text(note))
    return layout


def _places(places: Sequence[tuple[str, str]]) -> RenderableType:
    layout = _grid(Column(overflow="fold", max_width=20))
    for kind, worst in places:
        layout.add_row(Text(kind), Text(worst))
    return layout


def _examples(examples: Sequence[ShownExample]) -> Iterator[RenderableType]:
    for example in examples:
        yield Text(f"{name(example.attack)}, id {example.id}: {example.answers}", "dim")
        texts = [_highlighted(pieces) for pieces in example.excerpt.texts]
        if example.excerpt.target:
            texts.insert(0, Text(f"target: {example.excerpt.target}", "dim"))
        yield Padding(Group(*texts), (0, 0, 0, _INDENT))


def _highlighted(pieces: Iterable[Piece]) -> Text:
    text = Text()
    for piece in pieces:
        opening, closing, style = _MARKS[piece.kind]
        text.append(f"{opening}{piece.text}{closing}", style)
    return text


@dataclass
class _NextSteps:
    """A command is broken only with backslashes, so that it can be pasted into a shell."""

    steps: Sequence[NextStep]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text("What next?", "bold")
        for step in self.steps:
            yield Padding(Text(f"{step.why}{':' if step.words else '.'}"), (0, 0, 0, _INDENT))
            lines = ["   "]
            for part in step.parts:
                if cell_len(f"{lines[-1]} {part} \\") > options.max_width:
                    lines.append("     ")
                lines[-1] += f" {part}"
            if step.words:
                yield Segment(" \\\n".join(lines) + "\n")


def _table(table: FigureTable) -> Block:
    """A heading too long for its column gets a line of its own, as a hub model's name needs."""
    if not table.rows:
        return None
    about, *titles = table.columns
    headings = [heading for heading, _ in table.rows]
    columns = [_aligned(cells) for cells in zip(*(cells for _, cells in table.rows), strict=True)]
    longest = max(map(cell_len, [about, *headings]))
    header = [titles]
    if longest + sum(_widths(header, columns)) > WIDTH - _INDENT:
        parts = [title.rpartition(" ") for title in titles]
        header = [[part[0] for part in parts], [part[2] for part in parts]]
    widths = _widths(header, columns)
    room = max(0, min(longest, WIDTH - _INDENT - sum(widths)))

    def lines(heading: str, texts: Iterable[str]) -> Iterator[str]:
        if cell_len(heading) > room:
            yield heading
            heading = ""
        cells = (" " * (w - cell_len(text)) + text for w, text in zip(widths, texts, strict=True))
        yield set_cell_size(heading, room) + "".join(cells)

    above = [line for texts in header[:-1] if any(texts) for line in lines("", texts)]
    top = Text("\n".join([*above, *lines(about, header[-1])]), "bold")
    rows = zip(headings, zip(*columns, strict=True), strict=True)
    body = Text("\n".join(line for row in rows for line in lines(*row)))
    note = [Text(table.note, "dim")] if table.note else []
    rule = Text("─" * (room + sum(widths)), "dim")
    title = [Text(table.title, "bold")] if table.title else []
    return Group(*title, top, rule, body, *note)


def _widths(header: Sequence[Sequence[str]], columns: Sequence[Sequence[str]]) -> list[int]:
    titles = zip(*header, strict=True)
    return [2 + max(map(cell_len, [*a, *b])) for a, b in zip(titles, columns, strict=True)]


def _aligned(cells: Sequence[Cell]) -> list[str]:
    """With the figures in one line down the column, however long their intervals are."""
    room = max(len(cell.interval) for cell in cells)
    if not room:
        return [cell.text for cell in cells]
    return [f"{c.text} {f'({c.interval})' if c.interval else '':>{room + 2}}" for c in cells]


def _matrices(column: str, matrices: Sequence[Matrix]) -> Block:
    tables = [_table(_matrix_table(matrix)) for matrix in matrices[:_MOST_MATRICES]]
    if not tables:
        return None
    return Group(
        Text(f"Confusion on the clean text by {name(column)}", "bold"),
        Text("Expected labels go down and answers across.", "dim"),
        Columns([table for table in tables if table], padding=(1, 4)),
    )


def _matrix_table(matrix: Matrix) -> FigureTable:
    labels = [plain(label) for label in matrix.labels]
    room = (WIDTH - 2 * len(labels)) // (len(labels) + 1)
    if len(labels) > _MATRIX_LABELS or max(map(cell_len, labels)) > room:
        return matrix.mistakes()
    rows = [
        (plain(row), [Cell.whole(matrix.counts[row, column]) for column in matrix.labels])
        for row in matrix.totals
    ]
    return FigureTable(matrix.title, ["", *labels], rows)
