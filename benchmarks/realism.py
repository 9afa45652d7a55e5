"""Measures whether our variants break as many answers as the ones that people write.

    python benchmarks/realism.py DATA [COMPARISON...] [--split dev] [--show 20]

docs/validity.md explains the ratio and says what DATA holds. Originals are divided by a checksum:
attacks are written on the `dev` half, and reported on the `test` half.
"""

import argparse
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from realism_subjects import KINDS, subject
from scipy.stats import kendalltau

import robuststance

REWORDINGS = "synonym", "paraphrase", "request"
MOST_ORIGINALS = 400
RESAMPLES = 1000
SMOOTHING = 0.5
"""Broken originals added to both sides, so that a subject that nothing breaks has a ratio of 1."""
TASKS = {"flights": "intent", "banking": "intent", "sentiment": "sentiment", "stance": "stance"}


class Comparison(NamedTuple):
    attacks: tuple[str, ...]
    people: str
    """Files in DATA/people, each with the kind of its variants: `FILE:KIND`."""
    domain: str


_PARAPHRASES = {
    "atis": ("atis:paraphrase", "flights"),
    "raddle": ("raddle:paraphrase", "flights"),
    "paraquality": ("paraquality:paraphrase", "banking"),
    "perspectrum": ("perspectrum_dev:paraphrase", "stance"),
}
COMPARISONS = {
    **{f"rewordings-{name}": Comparison(REWORDINGS, *of) for name, of in _PARAPHRASES.items()},
    **{f"rewrite-{name}": Comparison(("rewrite",), *of) for name, of in _PARAPHRASES.items()},
    "typos-noiseqa": Comparison(("typos",), "noiseqa:typo", "banking"),
    "spelling-noiseqa": Comparison(("spelling",), "noiseqa:typo", "banking"),
    "informal-lexnorm": Comparison(("informal",), "lexnorm:informal", "sentiment"),
    "informal-rocsmt": Comparison(("informal",), "rocsmt:informal", "sentiment"),
    "context-raddle": Comparison(("context",), "raddle:verbose", "flights"),
    "terse-raddle": Comparison(("terse",), "raddle:simplification", "flights"),
    "terse-raddle-banking": Comparison(("terse",), "raddle:simplification", "banking"),
    "spoken-questions": Comparison(("spoken",), "noiseqa:asr disflqa:disfluency", "banking"),
    "spoken-raddle": Comparison(("spoken",), "raddle:asr", "flights"),
    "learner-jfleg": Comparison(("learner",), "jfleg:learner", "sentiment"),
}


def peoples_variants(comparison: Comparison, data: Path, split: str) -> pd.DataFrame:
    parts = []
    for name, _, kind in (source.partition(":") for source in comparison.people.split()):
        rows = pd.read_csv(data / "people" / f"{name}.csv", dtype=str, keep_default_na=False)
        parts.append(rows[(rows.kind == kind) & (rows.original != rows.variant)])
    pairs = pd.concat(parts, ignore_index=True)
    checksums = pairs.original.map(lambda text: int.from_bytes(sha256(text.encode()).digest()[:4]))
    in_half = sorted(set(checksums[checksums % 2 == (split == "test")]))
    return pairs[checksums.isin(in_half[:MOST_ORIGINALS])]


def our_variants(comparison: Comparison, originals: pd.DataFrame, draws: int) -> pd.DataFrame:
    texts = originals.rename(columns={"original": "text"}).filter(["text", "target"])
    options = {"task": TASKS[comparison.domain], "draws": draws, "language": "en"}
    rows = robuststance.perturb(texts, list(comparison.attacks), **options)
    made = [
        (row["text"], row["variant"], row["attack"], row["draw"])
        for row in rows
        if row["status"] == "valid"
    ]
    ours = pd.DataFrame(made, columns=["original", "variant", "kind", "draw"])
    return ours.merge(originals, on="original")


def broke(model, pairs: pd.DataFrame) -> pd.Series:
    """Whether each variant changes the answer. It is unknown where a known label was missed."""
    targets = pairs.target if "target" in pairs else [None] * len(pairs)
    sides = [list(zip(pairs[side], targets, strict=True)) for side in ("original", "variant")]
    distinct = list(dict.fromkeys(sides[0] + sides[1]))
    answers = dict(zip(distinct, model(*zip(*distinct, strict=True)), strict=True))
    before, after = (pd.Series(map(answers.get, side), index=pairs.index) for side in sides)
    return (before != after).astype(float).where((pairs.label == "") | (pairs.label == before))


def realism_ratio(ours: np.ndarray, peoples: np.ndarray) -> float:
    """Each has a flip rate for each original (row) and subject (column)."""
    broken = [np.nansum(rates, axis=0) + SMOOTHING for rates in (ours, peoples)]
    return float(np.exp(np.log(broken[0] / broken[1]).mean()))


def compare(name: str, options: argparse.Namespace) -> None:
    comparison = COMPARISONS[name]
    people = peoples_variants(comparison, options.data, options.split)
    originals = people.drop_duplicates("original").filter(["original", "target", "label"])
    ours = our_variants(comparison, originals, options.draws)
    covered = (ours.draw == 0).groupby(ours.original).any().sum() / len(originals)
    people = people[people.original.isin(ours.original)]
    models = {k: subject(comparison.domain, k, options.data, options.work) for k in options.kinds}
    flips = [pd.DataFrame({k: broke(models[k], side) for k in models}) for side in (ours, people)]
    our_rates, peoples_rates = (
        flipped.groupby(side.original).mean().to_numpy()
        for flipped, side in zip(flips, (ours, people), strict=True)
    )
    resamples = np.random.default_rng(0).integers(len(our_rates), size=(RESAMPLES, len(our_rates)))
    ratios = [realism_ratio(our_rates[rows], peoples_rates[rows]) for rows in resamples]
    low, high = np.percentile(ratios, [2.5, 97.5])
    means = [np.nanmean(rates, axis=0) for rates in (our_rates, peoples_rates)]
    print(
        f"{name}: ratio {realism_ratio(our_rates, peoples_rates):.2f} ({low:.2f} to {high:.2f}), "
        f"tau {kendalltau(*means).statistic:.2f}, {covered:.0%} of {len(originals)} originals"
    )
    by_subject = zip(models, *means, strict=True)
    print("  " + ", ".join(f"{kind} {a:.1%} / {b:.1%}" for kind, a, b in by_subject), flush=True)
    for row in ours.sample(min(options.show, len(ours)), random_state=0).itertuples():
        mark = "*" if flips[0].loc[row.Index].max() == 1 else " "
        print(f"  {mark} {row.original}\n      {row.variant}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=f"or their starts: {', '.join(COMPARISONS)}")
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--draws", type=int, default=4, help="of each attack, for each original")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS, help="of subject")
    parser.add_argument("--show", type=int, default=0, help="variants to print; * marks a flip")
    parser.add_argument("--work", type=Path, default=Path("runs/realism"), help="keeps subjects")
    options = parser.parse_args()
    for name in COMPARISONS:
        if name.startswith(tuple(options.names) or ""):
            compare(name, options)


if __name__ == "__main__":
    main()
