"""Time and memory against the number of rows and their length, with a trivial classifier."""

from __future__ import annotations

import argparse
import csv
import random
import tempfile
from pathlib import Path

from measuring import EXAMPLES, ROBUSTSTANCE, Cost, measure


def trivial(texts: list[str]) -> list[str]:
    return ["favor" if len(text) % 3 else "against" for text in texts]


def write_tweets(path: Path, rows: int, sentences: int) -> None:
    """Distinct texts of about 8 words a sentence, from the model-written sample."""
    with (EXAMPLES / "stance.csv").open(encoding="utf-8") as stream:
        sample = list(csv.DictReader(stream))
    rng = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(["text", "label"])
        for number in range(rows):
            parts = rng.choices(sample, k=sentences)
            text = " ".join(part["text"] for part in parts)
            table.writerow([f"{text} #topic{number}", parts[0]["label"]])


def run(data: Path, suite: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        model, out = f"{Path(__file__).resolve()}:trivial", Path(folder, "run")
        return measure([*ROBUSTSTANCE, "attack", model, data, "--suite", suite, "--out", out])


def attack(rows: int, sentences: int, suite: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "tweets.csv")
        write_tweets(data, rows, sentences)
        cost = run(data, suite)
    print(
        f"{suite}: {rows:>9,} rows of {sentences:>3} sentences: "
        f"{cost.seconds:6.1f} s, {cost.megabytes:5.0f} MB",
        flush=True,
    )
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", default="paper")
    parser.add_argument("--million", action="store_true", help="also run 1,000,000 rows")
    options = parser.parse_args()
    few, many = attack(10_000, 2, options.suite), attack(100_000, 2, options.suite)
    print(f"ten times the rows: {many.seconds / few.seconds:.1f} times the time")
    if options.million:
        most = attack(1_000_000, 2, options.suite)
        print(f"ten times the rows: {most.seconds / many.seconds:.1f} times the time")
    short, long, longest = (attack(2_000, size, options.suite) for size in (2, 20, 200))
    ratios = long.seconds / short.seconds, longest.seconds / long.seconds
    print("ten times the length: {:.1f}, then {:.1f} times the time".format(*ratios))


if __name__ == "__main__":
    main()
