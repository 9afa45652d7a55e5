"""Rewrites the tables of docs/papers.md from the cells and the published figures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import mean, stdev

from robuststance.core import InputError
from robuststance.files import write_text
from robuststance.training.settings import STRATEGIES

from .cells import HERE, PUBLISHED, Cell, make_parser, read_cell, run_script
from .s3c import ROWS, TASKS, cell_name
from .significance import ALPHA, Difference, against_baseline, by_seed, holm
from .stance import DATASETS

PAGE = HERE.parents[1] / "docs" / "papers.md"
MARK = "<!-- The rest of this page is written by benchmarks/papers/render.py. -->"
NOT_RUN = "not run"
STANCE_TABLES = [
    ("Table 8: resilience, mixed topics", "mixed", "resilience"),
    ("Table 8: macro F1, mixed topics", "mixed", "macro_f1"),
    ("Table 9: resilience, single topics", "topics", "resilience"),
    ("Table 9: macro F1, single topics", "topics", "macro_f1"),
    ("Table 10: partial perturbation, mixed topics", "mixed", "partial"),
    ("Table 11: partial perturbation, single topics", "topics", "partial"),
]
Cells = Mapping[str, Cell]


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (head, ["---"] * len(head), *rows)]
    return f"### {title}\n\n" + ("\n".join(lines) if lines[2:] else "Not run.")


def spread(values: Sequence[float]) -> str:
    if not values:
        return "undefined"
    return f"{mean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


def ours(cell: Cell | None, figure: str) -> str:
    if cell is None:
        return NOT_RUN
    return f"**{spread(by_seed(cell, figure))}**" + "†" * bool(cell["job"].get("departures"))


def beside(own: str, published: object) -> str:
    return own if published is None else f"{own} ({published})"


def stance_rows(cells: Cells, group: str, figure: str) -> Iterator[list[str]]:
    datasets, models = PUBLISHED["stance"][group], PUBLISHED["stance"]["models"][figure]
    for name, printed in datasets.items():
        published = dict(zip(models, printed[figure], strict=True))
        own = {model: ours(cells.get(f"{name}.{model}"), figure) for model in STRATEGIES}
        yield [printed["name"], *(beside(own[m], published.get(m)) for m in STRATEGIES)]
    averages = []
    for model in STRATEGIES:
        column = [cells.get(f"{name}.{model}") for name in datasets]
        means = [mean(by_seed(cell, figure)) for cell in column if cell]
        paper = None
        if model in models:
            paper = spread([printed[figure][models.index(model)] for printed in datasets.values()])
        averages.append(beside(f"**{spread(means)}**" if all(column) else NOT_RUN, paper))
    yield ["Average", *averages]


def context_rows(cells: Cells) -> Iterator[list[str]]:
    for name, cell in cells.items():
        flips = spread([100 * rate for rate in by_seed(cell, "flip_rate")])
        figures = (ours(cell, key) for key in ("macro_f1", "majority", "resilience", "partial"))
        yield [name, f"{cell['rows']:,}", *figures, flips]


def significance_rows(cells: Cells) -> Iterator[list[str]]:
    titles = {name: printed["name"] for name, printed in DATASETS.items()}
    for name, title in (titles | {"shipped": "Perspectrum, shipped models"}).items():
        found = against_baseline({m: c for m in STRATEGIES if (c := cells.get(f"{name}.{m}"))})
        corrected = holm([difference.p for difference in found.values()])
        for (tested, difference), p in zip(found.items(), corrected, strict=True):
            smallest = f"{difference.smallest_shown(len(found)):.2f}"
            verdict = [f"{p:.3f}", "yes" if p < ALPHA else "no"]
            value = f"{difference.value:+.2f}"
            yield [title, *tested, value, *verdict, smallest if difference.error else "undefined"]


def stance_tables(cells: Cells) -> Iterator[str]:
    for title, group, figure in STANCE_TABLES:
        yield table(title, ["Data", *STRATEGIES], stance_rows(cells, group, figure))
    head = ["Cell", "Test rows", "Macro F1", "Majority", "Resilience", "Partial", "Flip rate, %"]
    yield table("Resilience beside the majority class and flip rate", head, context_rows(cells))
    head = ["Data", "Model", "Figure", "Less baseline", "Corrected p", "Significant"]
    head.append("Smallest difference it could show")
    yield table("Did contrastive training make a difference?", head, significance_rows(cells))


def statistics_rows(cells: Cells) -> Iterator[list[str]]:
    for row, printed in PUBLISHED["s3c"]["table1"].items():
        own = [NOT_RUN] * 4
        if cell := cells.get(row):
            train, test = cell["train"], cell["test"]
            counts = train["cases"], train["unique_arguments"], test["cases"]
            own = [*(f"**{count:,}**" for count in counts), f"**{100 * test['overlap']:.1f}**"]
        stand_in = ROWS[row][0] if row in ROWS else "none"
        yield [row, stand_in, *map(beside, own, (f"{value:,}" for value in printed))]


def architecture_row(cells: Cells, base: str, length: str, printed: Sequence[object]) -> list[str]:
    columns = product(TASKS, ("accuracy", "binary_f1"))
    own = [ours(cells.get(cell_name(task, base, length)), figure) for task, figure in columns]
    return [base, length, *map(beside, own, printed)]


def split_rows(cells: Cells) -> Iterator[list[str]]:
    if random := cells.get("random"):
        cells = {**cells, "majority": random | {"seeds": by_seed(random, "majority")}}
    for row, printed in PUBLISHED["s3c"]["table4"].items():
        own = [ours(cells.get(row), figure) for figure in ("accuracy", "macro_f1")]
        yield [row, *map(beside, own, printed)]


def fall_rows(cells: Cells) -> Iterator[list[str]]:
    for split in ("disjoint-within", "disjoint-cross"):
        if {"random", split} <= cells.keys():
            seeds = [by_seed(cells[name], "macro_f1") for name in ("random", split)]
            fall = Difference.of(*seeds)
            low, high = fall.value - fall.margin(), fall.value + fall.margin()
            known = fall.error and min(map(len, seeds)) > 1
            yield [split, f"{fall.value:.2f}", f"{low:.2f} to {high:.2f}" if known else "undefined"]


def s3c_tables(pairs: Cells, cells: Cells) -> Iterator[str]:
    published = PUBLISHED["s3c"]
    head = ["Split", "Stand-in", "Training pairs", "Their arguments", "Test pairs", "Overlap, %"]
    yield table("Table 1: the splits", head, statistics_rows(pairs))
    head = ["Model", "Tokens", "Cross accuracy", "Cross F1", "Within accuracy", "Within F1"]
    rows = [architecture_row(cells, m, "512", row) for m, row in published["table3"].items()]
    yield table("Table 3: architectures", head, rows)
    yield table("Table 4: scores by split", ["Split", "Accuracy", "Macro F1"], split_rows(cells))
    title = "Does the score fall from random to disjoint?"
    yield table(title, ["Split", "Fall in macro F1", "95 % interval"], fall_rows(cells))
    models = {(m, n): row for n, rows in published["table7"].items() for m, row in rows.items()}
    for name, cell in cells.items():
        if name not in ROWS:
            settings = cell["job"]["settings"]
            models.setdefault((settings["base"], str(settings["max_length"])), [None] * 4)
    rows = [architecture_row(cells, *model, row) for model, row in models.items()]
    yield table("Table 7: architectures and lengths", head, rows)


def training_rows(cells: Cells) -> Iterator[list[str]]:
    for name, cell in cells.items():
        if "precision" in cell:
            changed = ", ".join(f"{k}={v}" for k, v in cell["job"]["departures"].items())
            machine = f"{cell['machine']}, {cell['precision']}"
            yield [name, str(len(cell["seeds"])), machine, changed or "none"]


def results(folder: Path) -> str:
    stance, pairs, s3c = (
        {p.stem: cell for p in sorted((folder / kind).glob("*.json")) if (cell := read_cell(p))}
        for kind in ("stance", "pairs", "s3c")
    )
    shipped = sum(name.startswith("shipped.") for name in stance)
    splits = len(s3c.keys() & ROWS.keys())
    counts = {
        "Stance, Tables 8 to 11": f"{len(stance) - shipped} of {len(DATASETS) * len(STRATEGIES)}",
        "Shipped stance models": f"{shipped} of {len(STRATEGIES)}",
        "S3C, Table 1": f"{len(pairs)} of {len(ROWS)}",
        "S3C, Table 4": f"{splits} of {len(ROWS) - len(TASKS)}",
        "S3C, Tables 3 and 7": str(len(s3c) - splits),
    }
    head = ["Cell", "Seeds", "Machine", "Departures from the paper (†)"]
    sections = [
        "## State",
        table("Cells measured", ["Part", "Cells"], counts.items()),
        table("Training", head, training_rows(stance | s3c)),
        "## The stance paper's tables",
        *stance_tables(stance),
        "## The S3C paper's tables",
        *s3c_tables(pairs, s3c),
    ]
    return "\n\n".join(sections) + "\n"


def main(argv: Sequence[str]) -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args(argv)
    if not options.cells.is_dir():
        raise InputError(f"There is no folder {options.cells}. Name the results' with --cells.")
    page = options.page.read_text(encoding="utf-8") if options.page.exists() else MARK
    if MARK not in page:
        raise InputError(f"{options.page} lacks the line that the tables follow: {MARK}")
    write_text(options.page, f"{page.partition(MARK)[0]}{MARK}\n\n{results(options.cells)}")


if __name__ == "__main__":
    run_script(main)
