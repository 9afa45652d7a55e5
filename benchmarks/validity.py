"""Measures how many of an attack's variants a blind judge finds valid, and how many rows get one.

    python benchmarks/validity.py draw DATA --set sst2 synonym frame --seed 1 --out DIR
    python benchmarks/validity.py score DIR VERDICTS...
    python benchmarks/validity.py coverage DATA

`draw` writes DIR/sheet-N.jsonl for the judge, and DIR/key.json, which the judge must not see. The
judge answers each line with {"id", "label": "same|opposite|unclear", "natural": true|false}.
`score` records row numbers and verdicts, never texts, in benchmarks/validity/, and the counts
that reports show in attacks/LANGUAGE/validity.toml.
"""

import argparse
import json
import re
import sys
import tomllib
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import known_bad
import pandas as pd

from robuststance.api import perturb
from robuststance.attacks.registry import ATTACKS
from robuststance.core import Dataset, RobustStanceError
from robuststance.data import read_dataset
from robuststance.files import write_text

ROOT = Path(__file__).resolve().parent.parent
RECORDS = ROOT / "benchmarks" / "validity"
SETS = tomllib.loads((RECORDS / "sets.toml").read_text(encoding="utf-8"))
LABELS = ("same", "opposite", "unclear")
KNOWN_BAD_SHARE = 0.2
SPECIAL = {"language", "disguised", "pairs"}
"""Keys of the sets that `coverage` leaves out unless they are named."""
SHORT_REVIEW = 10
"""Words, at most. Punctuation and split-off endings such as `'s` are none."""


def read_set(folder: Path, name: str, split: str) -> Dataset:
    about = SETS[name]
    if "own" in about:
        return read_dataset(RECORDS / about["own"])
    source = folder / about.get(split, about.get("file"))
    data = read_dataset(source, **about.get("columns", {}))
    if "file" not in about:
        return data
    is_test = {row.id for row in data.examples if row.id % 2 and row.id >= about["first_test_row"]}
    kept = [row for row in data.examples if (row.id in is_test) == (split == "test")]
    return replace(data, examples=kept)


def valid_rows(data: Dataset, name: str, specs: list[str] | None, seed: int) -> list[dict]:
    """Of the set's default suite, where no attack is named."""
    options = {
        key: SETS[name][key]
        for key in ("task", "opposite", "language", "suite")
        if key in SETS[name]
    }
    return [row for row in perturb(data, specs, seed=seed, **options) if row["status"] == "valid"]


def peoples_variants(folder: Path, name: str) -> list[dict]:
    pairs = pd.read_csv(folder / SETS[name]["pairs"], dtype=str, keep_default_na=False)
    pairs = pairs[pairs.kind.isin(SETS[name]["kinds"]) & (pairs.original != pairs.variant)]
    rows = pairs.rename(columns={"original": "text"}).assign(id=pairs.index, kind="keep")
    return rows.to_dict("records")


def successes(path: Path) -> list[dict]:
    """The variants that fooled a model; every variant, where the file holds no predictions."""
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    if any("text" not in row for row in rows):
        sys.exit(f"Each line of {path} needs its original under 'text'.")
    made = (row for row in rows if row.get("variant") and row.get("status", "valid") == "valid")
    return [row for row in made if "prediction" not in row or _fooled(row)]


def _fooled(row: dict) -> bool:
    return row["clean_prediction"] == row["label"] and row["prediction"] != row["expected"]


def spoiled(row: dict, about: dict, rng: Random) -> dict | None:
    ways = known_bad.in_language(about.get("language", "en"))
    ways = known_bad.DISGUISED if about.get("disguised") else ways
    for spoil in rng.sample(ways, len(ways)):
        if (variant := spoil(row["variant"], about["task"])) not in (row["variant"], row["text"]):
            return row | {"variant": variant, "known_bad": spoil.__name__}
    return None


def sample(rows: list[dict], about: dict, size: int, rng: Random) -> list[dict]:
    """Up to `size` variants of distinct texts, and known-bad ones, of other rows if possible."""
    ordered = list({row["text"]: row for row in rng.sample(rows, len(rows))}.values())
    drawn = ordered[:size]
    wanted = round(len(drawn) * KNOWN_BAD_SHARE / (1 - KNOWN_BAD_SHARE))
    bad = filter(None, (spoiled(row, about, rng) for row in [*ordered[size:], *drawn]))
    return drawn + [row for row, _ in zip(bad, range(wanted), strict=False)]


def draw(options: argparse.Namespace) -> None:
    if options.out.resolve().is_relative_to(ROOT):
        sys.exit("The sheets hold the data's texts: give --out a folder outside the repository.")
    if options.out.exists() and any(options.out.iterdir()):
        sys.exit(f"{options.out} is not empty, and a sample is drawn once. Name a new folder.")
    pools: dict[tuple[str, str], list[dict]] = defaultdict(list)
    for name, *specs in options.set:
        if name not in SETS:
            sys.exit(f"There is no set '{name}'. Choose from: {', '.join(SETS)}.")
        if "pairs" in SETS[name]:
            pools[name, "people"] = peoples_variants(options.data, name)
        elif specs or not options.rows:
            data = read_set(options.data, name, options.split)
            if len(data.examples) > options.most_rows:
                chosen = Random(options.seed).sample(data.examples, options.most_rows)
                data = replace(data, examples=chosen)
            for row in valid_rows(data, name, specs or None, options.seed):
                pools[name, row["attack"]].append(row)
    for name, path in options.rows:
        own_set, _, name = name.rpartition("/")
        pools[own_set or options.set[0][0], name] = successes(Path(path))
    pairs = []
    for (name, attack), rows in pools.items():
        size = SETS[name].get("sizes", {}).get(attack, options.size)
        drawn = sample(rows, SETS[name], size, Random(f"{options.seed} {name} {attack}"))
        pairs += (row | {"set": name, "attack": attack} for row in drawn)
        print(name, attack, len(drawn))
    Random(options.seed).shuffle(pairs)
    lines = [_sheet_line(number, row) for number, row in enumerate(pairs, 1)]
    sheets = -(-len(lines) // options.sheet_size)
    for sheet in range(sheets):
        part = lines[sheet * len(lines) // sheets : (sheet + 1) * len(lines) // sheets]
        write_text(options.out / f"sheet-{sheet + 1}.jsonl", "".join(part))
    kept = "set", "attack", "id", "kind", "known_bad"
    items = [{key: row.get(key) for key in kept} for row in pairs]
    key = {"seed": options.seed, "split": options.split, "pairs": items}
    write_text(options.out / "key.json", json.dumps(key))
    print(f"{len(lines)} pairs on {sheets} sheet(s) in {options.out}")


def _sheet_line(number: int, row: dict) -> str:
    line = {"id": number, "task": SETS[row["set"]]["about"], "target": row.get("target")}
    line |= {"original": row["text"], "variant": row["variant"]}
    return json.dumps({k: v for k, v in line.items() if v is not None}, ensure_ascii=False) + "\n"


def read_verdicts(paths: list[Path], count: int) -> dict[int, tuple[str, bool]]:
    verdicts: dict[int, tuple[str, bool]] = {}
    for path in paths:
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            given = json.loads(line)
            verdict = given.get("label"), given.get("natural")
            if verdict[0] not in LABELS or not isinstance(verdict[1], bool):
                sys.exit(f"{path}: {line} needs a label, {'|'.join(LABELS)}, and 'natural'.")
            if verdicts.setdefault(int(given["id"]), verdict) != verdict:
                sys.exit(f"{path}: pair {given['id']} has two different verdicts.")
    if missing := [number for number in range(1, count + 1) if number not in verdicts]:
        sys.exit(f"{len(missing)} pairs have no verdict, such as {missing[:10]}.")
    return verdicts


def score(options: argparse.Namespace) -> None:
    key = json.loads((options.folder / "key.json").read_text(encoding="utf-8"))
    verdicts = read_verdicts(options.verdicts, len(key["pairs"]))
    samples: dict[tuple[str, str], list[dict]] = defaultdict(list)
    label_kept: Counter[tuple[str, str]] = Counter()
    for number, pair in enumerate(key["pairs"], 1):
        label, natural = verdicts[number]
        right = label == ("opposite" if pair["kind"] == "flip" else "same")
        judged = {"row": pair["id"], "known_bad": pair["known_bad"], "label": label}
        samples[pair["set"], pair["attack"]].append(
            judged | {"natural": natural, "valid": right and natural}
        )
        label_kept[pair["set"], pair["attack"]] += right and not pair["known_bad"]
    # A sample of other rows serves development, and must not replace the record.
    folder = options.out or (RECORDS if key["split"] == "test" else options.folder)
    for (name, attack), pairs in sorted(samples.items()):
        real = [pair["valid"] for pair in pairs if not pair["known_bad"]]
        bad = [pair["valid"] for pair in pairs if pair["known_bad"]]
        figures = {"drawn": len(real), "label_kept": label_kept[name, attack], "valid": sum(real)}
        figures |= {"known_bad": len(bad), "known_bad_caught": bad.count(False)}
        head = {"format": 2, "set": name, "attack": attack, "labels": "model-labelled"}
        head |= {"seed": key["seed"], "split": key["split"], **figures}
        fields = "".join(f' "{field}": {json.dumps(value)},\n' for field, value in head.items())
        lines = ",\n".join(
            f"  {json.dumps(pair)}" for pair in sorted(pairs, key=lambda p: p["row"])
        )
        file_name = re.sub(r"[^\w.-]+", "-", attack) + ".json"
        write_text(folder / name / file_name, f'{{\n{fields} "pairs": [\n{lines}\n ]\n}}\n')
        print(name, attack, *(f"{figure}={value}" for figure, value in figures.items()))
    if folder == RECORDS:
        publish(options)


def published() -> dict[str, str]:
    """Each language's validity.toml, from the records. The sets of one task are pooled."""
    pooled = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for name, about in SETS.items():
        for path in sorted((RECORDS / name).glob("*.json")):
            record = json.loads(path.read_text(encoding="utf-8")) | about
            if record["attack"].partition(":")[0] in ATTACKS:
                pooled[about.get("language", "en")][about["task"]][record["attack"]].append(record)
    files = {}
    for language, tasks in pooled.items():
        lines = ["# Blind, model-labelled samples. `benchmarks/validity.py publish` writes this."]
        for task, attacks in tasks.items():
            lines += "", f"[{task}]"
            for attack, records in sorted(attacks.items()):
                valid, judged = (sum(one[key] for one in records) for key in ("valid", "drawn"))
                data = " and ".join(one["title"] for one in records)
                lines.append(
                    f'"{attack}" = {{ valid = {valid}, judged = {judged}, data = "{data}" }}'
                )
        files[language] = "\n".join(lines) + "\n"
    return files


def publish(options: argparse.Namespace) -> None:
    for language, content in published().items():
        write_text(ROOT / "attacks" / language / "validity.toml", content)


def _word_count(text: str) -> int:
    return sum(word[0].isalnum() and word != "n't" for word in text.split())


def coverage(options: argparse.Namespace) -> None:
    """The share of rows with a variant that passes its checks, under the set's default suite."""
    for name in options.set or [name for name in SETS if not SETS[name].keys() & SPECIAL]:
        data = read_set(options.data, name, options.split)
        covered: dict[str, set[int]] = defaultdict(set)
        for row in valid_rows(data, name, None, options.seed):
            covered[row["attack"]].add(row["id"])
            if row["family"] == "rewording":
                covered["a rewording"].add(row["id"])
        rows = len(data.examples)
        shares = (f"{figure} {len(ids) / rows:.1%}" for figure, ids in sorted(covered.items()))
        print(f"{name}, {rows} rows: {', '.join(shares)}")
        if SETS[name]["task"] == "sentiment":
            short = {row.id for row in data.examples if _word_count(row.text) <= SHORT_REVIEW}
            flipped = short & covered["negation"]
            print(f"  negation flips {len(flipped)} of the {len(short)} short rows")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    drawing = commands.add_parser("draw", help="write blind sheets and their key")
    counting = commands.add_parser("coverage", help="the share of rows that get a variant")
    for command, run in (drawing, draw), (counting, coverage):
        command.set_defaults(run=run)
        command.add_argument("data", type=Path, help="the folder of validity/sets.toml's paths")
        command.add_argument("--split", choices=("test", "dev"), default="test")
        command.add_argument("--seed", type=int, required=command is drawing, default=0)
    counting.add_argument("--set", nargs="+", choices=SETS)
    drawing.add_argument(
        "--set", nargs="+", action="append", required=True, metavar=("SET", "ATTACK"),
        help="a sample of each attack named, or else of each in the set's default suite",
    )  # fmt: skip
    drawing.add_argument(
        "--rows", nargs=2, action="append", default=[], metavar=("NAME", "JSONL"),
        help="a sample of saved successes on the first --set, or as SET/NAME on that one",
    )  # fmt: skip
    drawing.add_argument("--size", type=int, default=100, help="variants in each sample")
    drawing.add_argument("--most-rows", type=int, default=1500, help="of a set, to attack")
    drawing.add_argument("--sheet-size", type=int, default=700)
    drawing.add_argument("--out", type=Path, required=True)
    scoring = commands.add_parser("score", help="record the judge's verdicts")
    scoring.set_defaults(run=score)
    scoring.add_argument("folder", type=Path, help="the --out of draw")
    scoring.add_argument("verdicts", type=Path, nargs="+")
    scoring.add_argument("--out", type=Path, help="default: benchmarks/validity/ for test rows")
    commands.add_parser("publish", help="rewrite the validity.toml files").set_defaults(run=publish)
    options = parser.parse_args()
    try:
        options.run(options)
    except (RobustStanceError, OSError, json.JSONDecodeError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
