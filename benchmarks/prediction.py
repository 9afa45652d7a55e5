"""Prediction against a default `pipeline` loop, side by side in one process, without the cache.

    python benchmarks/prediction.py DATA... [--model MODEL] [--limit ROWS] [--precision P]...

Loading is left out of both. The two take turns on slices of the rows, so that a change in the
machine's load falls on both. Exits with 1 if any label differs from the pipeline's.
"""

import argparse
import sys
import time
from collections import defaultdict

import torch
from measuring import SST2_MODEL
from transformers import pipeline

from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.classifiers.huggingface.runtime.precision import has_fast_bf16
from robuststance.data import read_dataset

ROWS_A_TURN = 300
BASELINE = "pipeline loop"


def contenders(model, precisions):
    pipe = pipeline("text-classification", model, device="cpu")
    # Without truncation the default pipeline fails on a long post.
    ways = {BASELINE: lambda texts: [pipe(text, truncation=True)[0]["label"] for text in texts]}
    for precision in precisions:
        ours = load_classifier(model, ModelOptions(precision=precision, device="cpu", cache=False))
        ways[precision] = lambda texts, ours=ours: [answer.label for answer in ours.predict(texts)]
    for way in ways.values():
        way(["A first text, to load the model."])
    return ways


def compare(ways, texts):
    """Prints a table, and returns the number of labels that differ."""
    seconds, cpu_seconds, labels = defaultdict(float), defaultdict(float), defaultdict(list)
    for start in range(0, len(texts), ROWS_A_TURN):
        for name, way in ways.items():
            wall, cpu = time.perf_counter(), time.process_time()
            labels[name] += way(texts[start : start + ROWS_A_TURN])
            seconds[name] += time.perf_counter() - wall
            cpu_seconds[name] += time.process_time() - cpu
    print(f"{'':14}{'s':>8}{'speed-up':>10}{'CPU s':>8}{'speed-up':>10}{'labels changed':>16}")
    total = 0
    for name in ways:
        changed = sum(a != b for a, b in zip(labels[name], labels[BASELINE], strict=True))
        total += changed
        print(
            f"{name:14}{seconds[name]:8.1f}{seconds[BASELINE] / seconds[name]:10.2f}"
            f"{cpu_seconds[name]:8.1f}{cpu_seconds[BASELINE] / cpu_seconds[name]:10.2f}{changed:16}"
        )
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="+")
    parser.add_argument("--model", default=SST2_MODEL)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--precision", action="append", choices=["fp32", "bf16"])
    arguments = parser.parse_args()

    fast_bf16 = has_fast_bf16(torch.device("cpu"))
    print(
        f"{torch.backends.cpu.get_cpu_capability()}, {'' if fast_bf16 else 'no '}bf16, "
        f"threads: {torch.get_num_threads()}"
    )
    ways = contenders(arguments.model, arguments.precision or ["fp32", "bf16"][: 1 + fast_bf16])
    changed = 0
    for path in arguments.data:
        texts = [example.text for example in read_dataset(path, limit=arguments.limit).examples]
        print(f"\n{path}: {len(texts)} rows")
        changed += compare(ways, texts)
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())
