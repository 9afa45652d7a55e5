"""Rewrites the tables of docs/papers.md from the cells and the published figures."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean, stdev

from robuststance.core import InputError
from robuststance.files import write_text
from robuststance.training.settings import STRATEGIES

from .cells import HERE, PUBLISHED, Cell, make_parser, read_cell, run_script
from .s3c import ROWS, TASKS
from .significance import ALPHA, Difference, against_baseline, by_seed, holm
from .stance import DATASETS, LARGE_TESTS

PAGE = HERE.parents[1] / "docs" / "papers.md"
_PLACE = re.compile(r"(<!-- table: ([\w -]+) -->\n)(?:\|.*\n)*")
_TITLES = {name: " ".join(printed["name"].split()) for name, printed in DATASETS.items()}
_TITLES["shipped"] = "Perspectrum, shipped models"
Cells = Mapping[str, Cell]
Rows = Iterator[list[str]]


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join("| " + " | ".join(row) + " |\n" for row in (head, ["---"] * len(head), *rows))


def ours(cell: Cell, figure: str, published: object = None) -> str:
    """The mean over the seeds, their standard deviation, and the paper's figure."""
    values = [value * (100 if figure == "flip_rate" else 1) for value in by_seed(cell, figure)]
    text = f"{mean(values):.1f}" if values else "undefined"
    text += f" ± {stdev(values):.1f}" if len(values) > 1 else ""
    return text if published is None else f"{text} ({published})"


def _models(cells: Cells, name: str) -> dict[str, Cell]:
    return {model: cells[f"{name}.{model}"] for model in STRATEGIES if f"{name}.{model}" in cells}


def _beside(cell: Cell, name: str, model: str, figure: str) -> str:
    columns = PUBLISHED["stance"]["models"][figure]
    printed = dict(zip(columns, DATASETS.get(name, {}).get(figure, ()), strict=False))
    return ours(cell, figure, f"{printed[model]:.1f}" if model in printed else None)


def stance_rows(cells: Cells, names: Iterable[str], *, with_authors: bool) -> Rows:
    for name in names:
        for model, cell in _models(cells, name).items():
            mark = "†" if cell["job"].get("departures") else ""
            row = [_TITLES[name], f"`{model}`{mark}"]
            row += [
                _beside(cell, name, model, key) for key in ("macro_f1", "resilience", "partial")
            ]
            row.append(ours(cell, "flip_rate"))
            if with_authors:
                row += [ours(cell["authors"], key) for key in ("resilience", "flip_rate")]
            yield row


def differences(models: Cells, with_authors: bool) -> dict[str, dict[str, Difference]]:
    """By model and figure. A figure under the authors' attacks begins `authors `."""
    authors = {model: cell["authors"] for model, cell in models.items() if with_authors}
    found: dict[str, dict[str, Difference]] = {}
    for prefix, each in ("", models), ("authors ", authors):
        for (model, figure), difference in against_baseline(each).items():
            if not (prefix and figure == "macro_f1"):
                found.setdefault(model, {})[prefix + figure] = difference
    return found


def difference_rows(cells: Cells, names: Iterable[str], *, with_authors: bool) -> Rows:
    for name in names:
        found = differences(_models(cells, name), with_authors)
        tests = [each for figures in found.values() for each in figures.values()]
        corrected = iter(holm([each.p for each in tests]))
        smallest: dict[str, list[float]] = {}
        for model, figures in found.items():
            row = [_TITLES[name], f"`{model}`"]
            for figure, each in figures.items():
                value = f"{each.value:+z.1f}"
                row.append(f"**{value}**" if next(corrected) < ALPHA else value)
                smallest.setdefault(figure, []).append(each.smallest_shown(len(tests)))
            yield row
        if found:
            spans = (dict.fromkeys(f"{f(x):.1f}" for f in (min, max)) for x in smallest.values())
            yield [_TITLES[name], "smallest it could show", *map(" to ".join, spans)]


def pair_rows(pairs: Cells) -> Rows:
    for name in (name for name in ROWS if name in pairs):
        train, test = pairs[name]["train"], pairs[name]["test"]
        found = train["cases"], train["unique_arguments"], test["cases"]
        beside = zip(found, PUBLISHED["s3c"]["table1"][name], strict=False)
        yield [f"`{name}`", ROWS[name][0], *(f"{own:,} ({printed:,})" for own, printed in beside)]


def split_rows(cells: Cells) -> Rows:
    for split in (split for split in ROWS if split in cells and split not in TASKS):
        cell, fall = cells[split], ""
        seen = 100 * sum(by_seed(cell, "seen_in_training")) / sum(by_seed(cell, "rows"))
        overlap = f"{seen:.1f} ({PUBLISHED['s3c']['table1'][split][-1]})"
        if split != "random" and "random" in cells:
            found = Difference.of(*(by_seed(each, "macro_f1") for each in (cells["random"], cell)))
            fall = f"{found.value:.1f}"
            if found.error:
                fall += (
                    f" ({found.value - found.margin():.1f} to {found.value + found.margin():.1f})"
                )
        accuracy, macro_f1 = PUBLISHED["s3c"]["table4"][split]
        scores = ours(cell, "accuracy", accuracy), ours(cell, "macro_f1", macro_f1)
        majority = ours({"seeds": by_seed(cell, "majority")}, "accuracy")
        yield [f"`{split}`", overlap, majority, *scores, fall]


def architecture_rows(cells: Cells) -> Rows:
    for name, cell in cells.items():
        if name not in ROWS:
            task, settings = name.partition(".")[0], cell["job"]["settings"]
            base, length = settings["base"], str(settings["max_length"])
            printed = PUBLISHED["s3c"]["table7"].get(length, {}).get(base, [None] * 4)
            accuracy, f1 = printed[2 * list(TASKS).index(task) :][:2]
            yield [
                base,
                length,
                task,
                ours(cell, "accuracy", accuracy),
                ours(cell, "binary_f1", f1),
            ]


def tables(folder: Path) -> dict[str, str]:
    stance, pairs, s3c = (
        {p.stem: cell for p in sorted((folder / kind).glob("*.json")) if (cell := read_cell(p))}
        for kind in ("stance", "pairs", "s3c")
    )
    others = [name for name in _TITLES if name not in LARGE_TESTS]
    scores = ["Data", "Model", "Macro F1", "Resilience", "Partial", "Flip rate"]
    less = ["Data", "Less the baseline", "Macro F1", "Drop", "Partial drop"]
    splits = [
        "Split",
        "Overlap, %",
        "Majority",
        "Accuracy",
        "Macro F1",
        "Fall from `random` (95 %)",
    ]
    return {
        "large sets": table(
            [*scores, "Authors' resilience", "Authors' flip rate"],
            stance_rows(stance, LARGE_TESTS, with_authors=True),
        ),
        "differences": table(
            [*less, "Authors' drop", "Authors' partial drop"],
            difference_rows(stance, LARGE_TESTS, with_authors=True),
        ),
        "other sets": table(scores, stance_rows(stance, others, with_authors=False)),
        "other differences": table(less, difference_rows(stance, others, with_authors=False)),
        "pairs": table(
            ["Split", "Stand-in", "Training pairs", "Their arguments", "Test pairs"],
            pair_rows(pairs),
        ),
        "splits": table(splits, split_rows(s3c)),
        "architectures": table(
            ["Model", "Tokens", "Task", "Accuracy", "F1"], architecture_rows(s3c)
        ),
    }


def filled(page: str, folder: Path) -> str:
    """A table follows each line of the form `<!-- table: NAME -->`."""
    made = tables(folder)
    if unknown := [name for _, name in _PLACE.findall(page) if name not in made]:
        raise InputError(f"There is no table '{unknown[0]}'. There are: {', '.join(made)}.")
    return _PLACE.sub(lambda place: place[1] + made[place[2]], page)


def main(argv: Sequence[str]) -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args(argv)
    if not options.cells.is_dir():
        raise InputError(f"There is no folder {options.cells}. Name the results' with --cells.")
    write_text(options.page, filled(options.page.read_text(encoding="utf-8"), options.cells))


if __name__ == "__main__":
    run_script(main)
