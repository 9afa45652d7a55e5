"""The size of the HTML report of a large run. The target is under 10 MB.

python benchmarks/report_size.py [--rows 100000] [--sentences 3]
"""

import argparse
import csv
import time
from pathlib import Path
from random import Random

import robuststance
from robuststance.reports.html import run_html

SAMPLE = Path(__file__).resolve().parent.parent / "examples" / "reviews.csv"


def by_length(texts):
    return ["positive" if len(text) % 3 else "negative" for text in texts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--sentences", type=int, default=3, help="in each text")
    options = parser.parse_args()
    with SAMPLE.open(encoding="utf-8", newline="") as stream:
        sample = list(csv.DictReader(stream))
    rng = Random(0)
    data = []
    for _ in range(options.rows):
        parts = rng.choices(sample, k=options.sentences)
        data.append({"text": " ".join(part["text"] for part in parts), "label": parts[0]["label"]})
    run = robuststance.evaluate(by_length, data, attacks=["tautology"])
    started = time.process_time()
    size = len(run_html(run).encode())
    print(
        f"{options.rows:,} rows: {size / 1e6:.1f} MB in {time.process_time() - started:.1f} CPU s"
    )


if __name__ == "__main__":
    main()
