"""Prints the figures of a reference model's card, as JSON.

    python scripts/reference_scores.py stance-general DATA [--dev] [--rows N]

--dev scores the rows that recipes are chosen on, and reads no test row. In place of the 175
published same-side cases it takes reference_cases.tsv: model-written cases of the same seven types,
on other topics.
"""

from __future__ import annotations

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import Any

import reference_sets as sets
from reference_sets import Opinion

import robuststance
from robuststance.core import Dataset
from robuststance.data import read_dataset
from robuststance.data.pairs.overlap import text_key
from robuststance.training.inputs import sample
from robuststance.training.scoring import score

CASES = Path(__file__).with_name("reference_cases.tsv")
FRAMES = Path(__file__).with_name("reference_frames.toml")
UNSEEN_FLIPS = ["citation-negation:bank=unseen", "paraphrase-negation:bank=unseen"]
SEMEVAL_CLAIMS = {
    "Atheism": "Atheism is right",
    "Climate Change is a Real Concern": "Climate change is a real concern",
    "Feminist Movement": "We should support the feminist movement",
    "Hillary Clinton": "Hillary Clinton should be president",
    "Legalization of Abortion": "Abortion should be legal",
}
NEGATOR = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
TYPE_COLUMN = "3"
Figures = Iterator[tuple[str, Any]]


def scored(opinions: Sequence[Opinion], given: Sequence[bool], groups: Sequence[str]) -> Any:
    """Accuracy and macro F1, each with a 95 % interval from resampled groups."""

    def measure(places: Sequence[int]) -> Any:
        return score([str(opinions[n].agrees) for n in places], [str(given[n]) for n in places])

    members = defaultdict(list)
    for place, group in enumerate(groups):
        members[group].append(place)
    parts, rng = list(members.values()), Random(0)
    drawn = [
        measure([n for part in rng.choices(parts, k=len(parts)) for n in part]) for _ in range(400)
    ]
    found: dict[str, Any] = {"rows": len(opinions)}
    for key in "accuracy", "macro_f1":
        low, *_, high = quantiles([each[key] for each in drawn], n=40)
        found[key] = [round(value, 1) for value in (measure(range(len(opinions)))[key], low, high)]
    return found


def asker(name: str) -> Callable[[Sequence[Opinion]], list[bool]]:
    model = robuststance.load_model(name)
    return lambda opinions: [
        answer.label in ("favor", "same") for answer in model([one[:2] for one in opinions])
    ]


def attacked(name: str, data: Dataset, figure: str, *attacks: str, **options: Any) -> Any:
    summary = robuststance.evaluate(name, data, list(attacks) or None, **options).summary()
    return {
        figure: summary["resilience"][figure],
        "interval": summary["intervals"]["resilience"].get(figure),
        "attacks": {key: dict(one)[figure] for key, one in summary["attacks"].items()},
    }


def stance_figures(name: str, data: Path, part: str, rows: int | None) -> Figures:
    ask = asker(name)

    def by_claim(opinions: Sequence[Opinion]) -> Any:
        return scored(opinions, ask(opinions), [opinion.claim for opinion in opinions])

    opinions = sets.perspectrum(data, part)
    yield "Perspectrum", by_claim(opinions)
    seen = {text_key(opinion.text) for opinion in sets.perspectrum(data, "train")}
    yield "texts not in training", by_claim([o for o in opinions if text_key(o.text) not in seen])
    negated = sets.negations(dict.fromkeys(opinion.claim for opinion in opinions))
    written = [opinion for opinion in opinions if sets.reversals(opinion.claim)]
    yield "claims that have a rewrite", by_claim(written)
    for title, targets in (
        ("claims reversed", sets.reversals),
        ("claims negated", lambda claim: [one for one in negated[claim] if not one.agrees]),
        ("topics", sets.topics),
    ):
        changed = [sets.retargeted(o, t) for o in opinions for t in targets(o.claim)]
        yield title, by_claim(sets.some(changed, rows))
    opposed = {
        one: None
        for same_text in _by_text(opinions)
        for pair in combinations(same_text, 2)
        if pair[0].agrees != pair[1].agrees
        for one in pair
    }
    yield "texts under two opposite claims", by_claim(list(opposed))

    path = data / "stance" / "semeval2016_3class" / ("test.tsv" if part == "test" else "train.tsv")
    tweets = [
        Opinion(row.target or "", row.text, row.label == "FAVOR")
        for row in read_dataset(path, text="Tweet", target="Target", label="Stance").examples
        if row.label != "NONE"
    ]
    as_claims = [tweet._replace(claim=SEMEVAL_CLAIMS[tweet.claim]) for tweet in tweets]
    for title, each in ("SemEval", tweets), ("SemEval as claims", sets.some(as_claims, rows)):
        yield title, scored(each, ask(each), [tweet.text for tweet in each])

    test = sample(read_dataset(sets.stance_rows(opinions)), rows, 0)
    yield "default suite", attacked(name, test, "flip_rate")
    yield "new framing sentences", attacked(name, test, "flip_rate", suite=FRAMES)
    yield "unseen templates", attacked(name, test, "sensitivity", *UNSEEN_FLIPS)


def _by_text(opinions: Sequence[Opinion]) -> list[list[Opinion]]:
    found = defaultdict(list)
    for opinion in opinions:
        found[opinion.text].append(opinion)
    return list(found.values())


def same_side_figures(name: str, data: Path, part: str, rows: int | None) -> Figures:
    ask = asker(name)
    split = sets.perspectrum_pairs(data).parts[part]
    examples = sets.some(list(split.examples), rows and 8 * rows)
    pairs = [Opinion(row.text, row.second, row.label == "True") for row in examples]
    yield "disjoint-within", scored(pairs, ask(pairs), [row.meta["debate"] for row in examples])
    drawn = pairs[:rows]
    swapped = ask([Opinion(second, first, same) for first, second, same in drawn])
    yield "changed by the order", 100 * sum(map(bool.__ne__, ask(drawn), swapped)) / len(drawn)
    yield from published_cases(ask, data) if part == "test" else written_cases(ask)
    test = sample(split, rows, 0)
    yield "default suite", attacked(name, test, "flip_rate")
    yield "unseen templates", attacked(name, test, "sensitivity", *UNSEEN_FLIPS)


def published_cases(ask: Callable[[Sequence[Opinion]], list[bool]], data: Path) -> Figures:
    path = data / "s3c" / "adversarial" / "artificial_evalset.tsv"
    examples = read_dataset(path, keep=(TYPE_COLUMN,)).examples
    cases = [Opinion(row.text, row.second or "", row.label.lower() == "true") for row in examples]
    types = [row.meta[TYPE_COLUMN].strip() for row in examples]
    rule = [not NEGATOR.search(case.text) for case in cases]
    for title, answers in ("175 cases", ask(cases)), ("175 cases, negator rule", rule):
        yield title, scored_by_type(cases, answers, types)


def written_cases(ask: Callable[[Sequence[Opinion]], list[bool]]) -> Figures:
    cells = [
        (row, kind) for row in sets.table(CASES) for kind in row if kind not in ("topic", "claim")
    ]
    cases = [Opinion(row["claim"], row[kind], not kind.endswith("negation")) for row, kind in cells]
    types = [kind for _, kind in cells]
    yield "model-written cases", scored_by_type(cases, ask(cases), types)


def scored_by_type(cases: Sequence[Opinion], answers: Sequence[bool], types: Sequence[str]) -> Any:
    right = defaultdict(list)
    for kind, case, answer in zip(types, cases, answers, strict=True):
        right[kind].append(answer == case.agrees)
    by_type = {kind: 100 * sum(hits) / len(hits) for kind, hits in right.items()}
    return scored(cases, answers, [case.claim for case in cases]) | {"types": by_type}


def figures(name: str, data: Path, part: str, rows: int | None = None) -> dict[str, Any]:
    same_side = robuststance.load_model(name).info.shape == "pair"
    return dict((same_side_figures if same_side else stance_figures)(name, data, part, rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--rows", type=int, help="sample this many rows for most figures")
    given = parser.parse_args()
    found = figures(given.model, given.data, "dev" if given.dev else "test", given.rows)
    print(json.dumps(found, indent=2))


if __name__ == "__main__":
    main()
