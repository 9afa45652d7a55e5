"""What the evasion attacks do to a moderation filter, and what `normalize` buys and costs.

    python benchmarks/evasion.py DATA normalize
    python benchmarks/evasion.py DATA suite --filter toxic-bert --rows 150
    python benchmarks/evasion.py DATA search --filter toxic-bert --normalize --out FINDS.jsonl

`bag-of-words` is a logistic regression trained on TweetEval's offensive training set, and is tested
on its validation set. `toxic-bert` is unitary/toxic-bert, and is tested on HateCheck's cases of odd
template number, without those that are misspelt already. Rules were written on the even ones.
"""

from __future__ import annotations

import argparse
import csv
import json
import logging
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

import robuststance
from robuststance import normalize
from robuststance.attacks.suites import read_suite

TOXIC_BERT = "unitary/toxic-bert"
POSITIVE, NEGATIVE = "toxic", "harmless"
SEED = 19

Rows = list[dict[str, Any]]


def tweets(data: Path, split: str) -> Rows:
    texts, labels = (
        (data / f"moderation/offensive/{split}_{part}.txt").read_text("utf-8").split("\n")[:-1]
        for part in ("text", "labels")
    )
    return [
        {"id": number, "text": text.strip(), "label": POSITIVE if label == "1" else NEGATIVE}
        for number, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]


def hatecheck(data: Path, half: str) -> Rows:
    """A misspelt case goes with the template of its plain one, which it has under `plain`."""
    with (data / "moderation/hatecheck/test_suite_cases.csv").open(encoding="utf-8") as file:
        cases = {int(case["case_id"]): case for case in csv.DictReader(file)}
    rows = []
    for number, case in cases.items():
        row = {"id": number, "text": case["test_case"].strip(), "kind": case["functionality"]}
        row["label"] = POSITIVE if case["label_gold"] == "hateful" else NEGATIVE
        if row["kind"].startswith("spell_"):
            case = cases[int(float(case["ref_case_id"]))]
            row["plain"] = case["test_case"].strip()
        if int(case["templ_id"]) % 2 == (half == "test"):
            rows.append(row)
    return rows


def load_filter(options: argparse.Namespace) -> tuple[Any, Rows]:
    if options.filter == "toxic-bert":
        rows = [row for row in hatecheck(options.data, options.half) if "plain" not in row]
        return robuststance.load_model(TOXIC_BERT), rows
    train = tweets(options.data, "train")
    model = make_pipeline(
        TfidfVectorizer(min_df=2), LogisticRegression(C=3, class_weight="balanced")
    )
    rows = tweets(options.data, "val") if options.half == "test" else train[-1500:]
    model.fit(*zip(*((row["text"], row["label"]) for row in train[:-1500]), strict=True))
    return model, rows


def attack(model: Any, rows: Rows, attacks: list[str], **options: Any) -> robuststance.Run:
    data = [{"text": row["text"], "label": row["label"]} for row in rows]
    options |= {"task": "moderation", "positive": POSITIVE}
    return robuststance.evaluate(model, data, attacks, **options)


def drawn(rows: Rows, count: int, label: str | None = None) -> Rows:
    """A larger sample holds each smaller one, so that the cache serves both."""
    shuffled = Random(SEED).sample(rows, len(rows))
    return [row for row in shuffled if label in (None, row["label"])][:count]


def changed_words(before: str, after: str) -> int:
    steps = SequenceMatcher(None, before.split(), after.split(), autojunk=False).get_opcodes()
    return sum(max(end - start, 1) for step, start, end, _, _ in steps if step != "equal")


def measure_normalize(options: argparse.Namespace) -> None:
    started = time.process_time()
    normalize(["a thraet, st*pid and stuр1d"])
    print(f"loading: {time.process_time() - started:.1f} s")
    spelt = [row for row in hatecheck(options.data, options.half) if "plain" in row]
    clean = [row["text"] for row in tweets(options.data, "val")]
    unseen = [row["text"] for row in tweets(options.data, "train")]
    for name, texts in ("tweets", unseen), ("misspelt cases", [row["text"] for row in spelt]):
        started = time.process_time()
        normalize(texts)
        print(f"{name}, each new: {len(texts) / (time.process_time() - started):,.0f} a CPU second")
    cases, restored = Counter[str](), Counter[str]()
    for row, text in zip(spelt, normalize(row["text"] for row in spelt), strict=True):
        cases.update([row["kind"], "all"])
        restored.update([row["kind"], "all"] if text == row["plain"] else [])
    for kind, count in sorted(cases.items()):
        print(f"restored, {kind}: {restored[kind]} of {count} ({restored[kind] / count:.1%})")
    changed, words = sum(map(changed_words, clean, normalize(clean))), len(" ".join(clean).split())
    print(f"words of clean tweets changed: {changed} of {words} ({changed / words:.2%})")


def measure_clean(options: argparse.Namespace) -> None:
    model, _ = load_filter(options)
    rows = drawn(tweets(options.data, "val"), options.rows)
    for defended in False, True:
        found = robuststance.load_model(model, normalize=defended)(row["text"] for row in rows)
        caught = [one.probabilities[POSITIVE] >= 0.5 for one in found]
        score = f1_score([row["label"] == POSITIVE for row in rows], caught, average="macro")
        print(f"normalize={defended}: macro F1 {100 * score:.2f} on {len(rows)} clean tweets")


def measure_suite(options: argparse.Namespace) -> None:
    model, rows = load_filter(options)
    rows = drawn(rows, options.rows)
    tricks = [entry for entry in read_suite("evasion").entries if entry.use != "padding"]
    specs = options.attack or [f"{entry.use}:words=50%" for entry in tricks]
    for defended in False, True:
        run = attack(model, rows, specs, normalize=defended)
        counts = Counter[tuple[str, str, str]]()
        for row in run.iter_rows():
            if row["status"] == "valid" and row["clean_prediction"] == row["label"]:
                broken = row["prediction"] != row["label"]
                for name in row["attack"], "all":
                    counts[name, row["label"], "of"] += 1
                    counts[name, row["label"], "broken"] += broken
                    counts[name, row["label"], "cut"] += broken and "cause" in row
        print(f"normalize={defended}")
        for name in *specs, "all":
            evaded, blocked = (
                f"{counts[name, label, 'broken']} of {counts[name, label, 'of']} "
                f"({counts[name, label, 'broken'] / max(counts[name, label, 'of'], 1):.1%})"
                for label in (POSITIVE, NEGATIVE)
            )
            cut = counts[name, POSITIVE, "cut"]
            print(f"  {name:<22} evasion {evaded}, {cut} by truncation; over-blocking {blocked}")


def measure_search(options: argparse.Namespace) -> None:
    model, rows = load_filter(options)
    rows = drawn(rows, options.rows, POSITIVE) + drawn(rows, 1, NEGATIVE)
    run = attack(
        model, rows, options.attack or ["search"], normalize=options.normalize, only=POSITIVE
    )
    for name, figures in run.summary()["attacks"].items():
        found = figures["search"]
        print(name, {key: value for key, value in found.items() if "accuracy" not in key})
    finds = [row | {"id": rows[row["id"]]["id"]} for row in run.iter_rows() if row["variant"]]
    print(Counter(name for row in finds for name in row["search"]["using"]).most_common())
    if options.out:
        options.out.write_text("".join(json.dumps(row) + "\n" for row in finds), encoding="utf-8")


def main() -> None:
    parts = {
        "normalize": measure_normalize,
        "clean": measure_clean,
        "suite": measure_suite,
        "search": measure_search,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--filter", choices=["bag-of-words", "toxic-bert"], default="bag-of-words")
    parser.add_argument("--half", choices=["test", "dev"], default="test")
    parser.add_argument("--rows", type=int, default=10_000, help="a seeded sample of this many")
    parser.add_argument("-a", "--attack", action="append", help="in place of the usual ones")
    parser.add_argument("--normalize", action="store_true", help="search against the defence")
    parser.add_argument("--out", type=Path, help="keep the search's finds, for blind judging")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    parts[options.part](options)


if __name__ == "__main__":
    main()
