"""Measures how many of an attack's variants a blind judge finds valid.

    python benchmarks/validity.py draw DATA --attack synonym --attack swap drop --seed 1 --out DIR
    python benchmarks/validity.py score DIR VERDICTS...

`draw` writes DIR/sheets/ for the judge, and DIR/key.json, which the judge must not see. The judge
answers each pair with a line `NUMBER same|opposite|broken`. `score` records row numbers and
verdicts, never texts, in benchmarks/validity/.
"""

import argparse
import json
import re
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from robuststance.api import perturb
from robuststance.core import Dataset, RobustStanceError
from robuststance.data import read_dataset
from robuststance.files import write_text

ROOT = Path(__file__).resolve().parent.parent
RECORDS = ROOT / "benchmarks" / "validity"
SEMEVAL_FILES = {"test": "test.tsv", "dev": "trial.tsv", "train": "train.tsv"}
VERDICTS = ("same", "opposite", "broken")
KNOWN_BAD_SHARE = 0.2
# Each is a dictionary synonym of the word, in a sense that it all but never has.
WRONG_SENSES = {
    "a": "ampere", "are": "costs", "as": "arsenic", "at": "astatine", "be": "beryllium",
    "can": "tin", "have": "rich person", "in": "inch", "it": "information technology",
    "may": "hawthorn", "or": "Oregon", "right": "starboard", "will": "testament",
    "who": "World Health Organization", "like": "ilk", "so": "sol", "well": "wellspring",
}  # fmt: skip
NEGATION = re.compile(r"(?i)\s+(?:not|never)\b|(?<!ca)(?<!wo)n['’]t\b")
AUXILIARY = re.compile(r"(?i)\b(?:is|are|was|were|should|would|will|must|can|could)(?=\s)")


@dataclass(frozen=True)
class Pair:
    source: str
    row: int
    attack: str
    target: str
    original: str
    variant: str
    valid_verdict: str
    known_bad: str | None = None


def pair_of(source: str, row: dict) -> Pair:
    original, variant = row["text"], row["variant"]
    if row.get("second") is not None:
        original += f" || {row['second']}"
        variant += f" || {row.get('variant_second') or row['second']}"
    verdict = "opposite" if row.get("kind") == "flip" else "same"
    target = row.get("target") or "(none: judge the opinion that the text holds)"
    return Pair(source, row["id"], row.get("attack", ""), target, original, variant, verdict)


def read_sources(folder: Path, split: str) -> dict[str, tuple[Dataset, str]]:
    """Each set's rows that take a side, and its opposite labels."""
    perspectrum = f"stance/perspectrum/{split}.csv"
    semeval = f"stance/semeval2016_3class/{SEMEVAL_FILES[split]}"
    claims = read_dataset(folder / perspectrum, text="text", target="claim", label="label")
    tweets = read_dataset(folder / semeval, text="Tweet", target="Target", label="Stance")
    sided = [tweet for tweet in tweets.examples if tweet.label != "NONE"]
    return {
        perspectrum: (claims, "0:1"),
        semeval: (replace(tweets, examples=sided), "FAVOR:AGAINST"),
    }


def attack_pools(specs: list[str], sources: dict, seed: int) -> list[list[Pair]]:
    return [
        [
            pair_of(name, row)
            for row in perturb(dataset, specs, seed=seed, opposite=opposite)
            if row["status"] == "valid"
        ]
        for name, (dataset, opposite) in sources.items()
    ]


def successes(path: Path) -> list[Pair]:
    """The variants that fooled a model; every variant, where the file holds no predictions."""
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    if any("text" not in row for row in rows):
        sys.exit(f"Each line of {path} needs its original under 'text'.")
    return [
        pair_of(path.name, row)
        for row in rows
        if row.get("variant") and row.get("status", "valid") == "valid" and _fooled(row)
    ]


def _fooled(row: dict) -> bool:
    if "prediction" not in row:
        return True
    return row["clean_prediction"] == row["label"] and row["prediction"] != row["expected"]


def in_drawing_order(pools: list[list[Pair]], rng: Random) -> list[Pair]:
    """A random order in which the pools take turns while they last, each original once."""
    ranked, seen = [], set()
    for pool in pools:
        distinct = []
        for pair in rng.sample(pool, len(pool)):
            if pair.original not in seen:
                seen.add(pair.original)
                distinct.append(pair)
        ranked += enumerate(distinct)
    return [pair for _, pair in sorted(ranked, key=lambda item: item[0])]


def wrong_sense(pair: Pair, rng: Random) -> str:
    pattern = rf"(?<!\S)(?:{'|'.join(WRONG_SENSES)})(?!\S)"
    return re.sub(pattern, lambda word: WRONG_SENSES[word[0]], pair.variant, count=2)


def scrambled(pair: Pair, rng: Random) -> str:
    words = pair.variant.split()
    return " ".join(rng.sample(words, len(words))) if len(words) > 5 else pair.variant


def wrong_polarity(pair: Pair, rng: Random) -> str:
    """Drops a negation, or else adds one, so that the variant does not do what its attack says."""
    if NEGATION.search(pair.variant):
        return NEGATION.sub("", pair.variant, count=1)
    if pair.valid_verdict == "opposite":
        return pair.variant
    return AUXILIARY.sub(r"\g<0> not", pair.variant, count=1)


def spoiled(pair: Pair, rng: Random) -> Pair | None:
    for spoil in rng.sample([wrong_sense, scrambled, wrong_polarity], 3):
        if (variant := spoil(pair, rng)) not in (pair.variant, pair.original):
            return replace(pair, variant=variant, known_bad=spoil.__name__)
    return None


def sample(pools: list[list[Pair]], size: int, rng: Random) -> list[Pair]:
    """Up to `size` variants, and known-bad ones, from other rows where there are enough."""
    ordered = in_drawing_order(pools, rng)
    drawn = ordered[:size]
    wanted = round(len(drawn) * KNOWN_BAD_SHARE / (1 - KNOWN_BAD_SHARE))
    bad = filter(None, (spoiled(pair, rng) for pair in [*ordered[size:], *drawn]))
    return drawn + [pair for pair, _ in zip(bad, range(wanted), strict=False)]


def sheet_entry(number: int, pair: Pair) -> str:
    fields = {"target": pair.target, "original": pair.original, "variant": pair.variant}
    lines = (f"{name}: {' '.join(text.splitlines())}" for name, text in fields.items())
    return "\n".join([str(number), *lines, "", ""])


def draw(options: argparse.Namespace) -> None:
    if options.out.resolve().is_relative_to(ROOT):
        sys.exit("The sheets hold the data's texts: give --out a folder outside the repository.")
    if options.out.exists() and any(options.out.iterdir()):
        sys.exit(f"{options.out} is not empty, and a sample is drawn once. Name a new folder.")
    if not options.attack and not options.rows:
        sys.exit("Give at least one --attack or --rows.")
    sources = read_sources(options.data, options.split) if options.attack else {}
    pools = {
        "_".join(specs): attack_pools(specs, sources, options.seed) for specs in options.attack
    }
    pools |= {name: [successes(Path(path))] for name, path in options.rows}
    pairs = []
    for name, pool in pools.items():
        drawn = sample(pool, options.size, Random(f"{options.seed} {name}"))
        print(f"{name}: {dict(Counter('known-bad' if p.known_bad else p.source for p in drawn))}")
        pairs += ((name, pair) for pair in drawn)
    Random(options.seed).shuffle(pairs)
    entries = [sheet_entry(number, pair) for number, (_, pair) in enumerate(pairs, 1)]
    sheets = max(1, round(len(entries) / options.sheet_size))
    for sheet in range(sheets):
        part = entries[sheet * len(entries) // sheets : (sheet + 1) * len(entries) // sheets]
        write_text(options.out / "sheets" / f"sheet-{sheet + 1}.txt", "".join(part))
    kept = "source", "row", "attack", "valid_verdict", "known_bad"
    items = [{"sample": name} | {key: getattr(pair, key) for key in kept} for name, pair in pairs]
    key = {"seed": options.seed, "split": options.split, "pairs": items}
    write_text(options.out / "key.json", json.dumps(key))
    print(f"{len(entries)} pairs on {sheets} sheet(s) in {options.out / 'sheets'}")


def read_verdicts(paths: list[Path], count: int) -> dict[int, str]:
    verdicts: dict[int, str] = {}
    for path in paths:
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            found = re.fullmatch(rf"(\d+)\s+({'|'.join(VERDICTS)})", line.strip().lower())
            if not found or not 1 <= int(found[1]) <= count:
                sys.exit(f"{path}: '{line}' is not 'NUMBER {'|'.join(VERDICTS)}' for a pair.")
            if verdicts.setdefault(int(found[1]), found[2]) != found[2]:
                sys.exit(f"{path}: pair {found[1]} has two different verdicts.")
    if missing := [number for number in range(1, count + 1) if number not in verdicts]:
        sys.exit(f"{len(missing)} pairs have no verdict, such as {missing[:10]}.")
    return verdicts


def score(options: argparse.Namespace) -> None:
    key = json.loads((options.folder / "key.json").read_text(encoding="utf-8"))
    verdicts = read_verdicts(options.verdicts, len(key["pairs"]))
    samples: dict[str, list[dict]] = {}
    for number, pair in enumerate(key["pairs"], 1):
        samples.setdefault(pair.pop("sample"), []).append(pair | {"verdict": verdicts[number]})
    # A sample of other rows serves development, and must not replace the record.
    folder = options.out or (RECORDS if key["split"] == "test" else options.folder)
    for name, pairs in sorted(samples.items()):
        pairs.sort(key=lambda pair: (pair["source"], pair["row"]))
        real = [pair for pair in pairs if not pair["known_bad"]]
        bad = [pair for pair in pairs if pair["known_bad"]]
        figures = {
            "drawn": len(real),
            "valid": sum(pair["verdict"] == pair["valid_verdict"] for pair in real),
            "known_bad": len(bad),
            "known_bad_caught": sum(pair["verdict"] != pair["valid_verdict"] for pair in bad),
        }
        head = {"format": 1, "attack": name, "labels": "model-labelled"}
        head |= {"seed": key["seed"], "split": key["split"], **figures}
        fields = "".join(f' "{field}": {json.dumps(value)},\n' for field, value in head.items())
        lines = ",\n".join(f"  {json.dumps(pair)}" for pair in pairs)
        file_name = re.sub(r"[^\w.-]+", "-", name) + ".json"
        write_text(folder / file_name, f'{{\n{fields} "pairs": [\n{lines}\n ]\n}}\n')
        print(name, *(f"{figure}={value}" for figure, value in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    drawing = commands.add_parser("draw", help="write blind sheets and their key")
    drawing.set_defaults(run=draw)
    drawing.add_argument("data", type=Path, help="the folder that holds stance/")
    repeated = {"action": "append", "default": []}
    drawing.add_argument("--attack", nargs="+", help="one sample, pooling these", **repeated)
    drawing.add_argument(
        "--rows", nargs=2, metavar=("NAME", "JSONL"), help="a sample of saved successes", **repeated
    )
    drawing.add_argument("--split", choices=SEMEVAL_FILES, default="test")
    drawing.add_argument("--seed", type=int, required=True)
    drawing.add_argument("--size", type=int, default=100, help="variants in each sample")
    drawing.add_argument("--sheet-size", type=int, default=250)
    drawing.add_argument("--out", type=Path, required=True)
    scoring = commands.add_parser("score", help="record the judge's verdicts")
    scoring.set_defaults(run=score)
    scoring.add_argument("folder", type=Path, help="the --out of draw")
    scoring.add_argument("verdicts", type=Path, nargs="+")
    scoring.add_argument("--out", type=Path, help="default: benchmarks/validity/ for test rows")
    options = parser.parse_args()
    try:
        options.run(options)
    except (RobustStanceError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
