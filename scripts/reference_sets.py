"""The training sets of the reference models, made from openly licensed data.

reference_claims.tsv is model-written. For a claim, found by the start of its SHA-256, it has the
reverse in other words, and topics that a supporter of the claim favours or opposes.
"""

from __future__ import annotations

import csv
import hashlib
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, TypeVar

import robuststance
from robuststance.core import Dataset
from robuststance.data import read_dataset
from robuststance.data.pairs.overlap import text_key, text_keys

CLAIMS = Path(__file__).with_name("reference_claims.tsv")
FORUMS = Path(__file__).with_name("reference_forums.toml")
STANCES = {True: "favor", False: "against"}
SIDES = {True: "same", False: "different"}
T = TypeVar("T")
Rows = list[dict[str, str]]


class Opinion(NamedTuple):
    claim: str
    text: str
    agrees: bool


class Target(NamedTuple):
    """Another target for the texts about a claim. `agrees`: they take the same stance on it."""

    text: str
    agrees: bool


def table(path: Path) -> Rows:
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


@cache
def _written() -> dict[str, dict[str, str]]:
    return {row["claim"]: row for row in table(CLAIMS)}


def _written_for(claim: str) -> Mapping[str, str]:
    key = hashlib.sha256(claim.strip().encode()).hexdigest()[:8]
    return defaultdict(str, _written().get(key, {}))


def reversals(claim: str) -> list[Target]:
    return [Target(text, False) for text in [_written_for(claim)["reversed"]] if text]


def topics(claim: str) -> list[Target]:
    columns = {"topics favoured": True, "topics opposed": False}
    return [
        Target(topic, agrees)
        for column, agrees in columns.items()
        for topic in filter(None, _written_for(claim)[column].split(";"))
    ]


def negations(claims: Iterable[str]) -> dict[str, list[Target]]:
    """Of each claim and of its reverse, where the `negation` attack can make one."""
    sources = [(claim, one) for claim in claims for one in (Target(claim, True), *reversals(claim))]
    rows = [{"text": one.text, "label": STANCES[one.agrees]} for _, one in sources]
    found = defaultdict(list)
    for row in robuststance.perturb(rows, ["negation"], training=True):
        if row["status"] == "valid":
            claim, one = sources[row["id"]]
            found[claim].append(Target(row["variant"] or "", not one.agrees))
    return found


def perspectrum(data: Path, part: str) -> list[Opinion]:
    rows = read_dataset(data / "stance" / "perspectrum" / f"{part}.csv").examples
    return [Opinion(row.target or "", row.text, row.label == "1") for row in rows]


def argkp(data: Path, part: str) -> list[Opinion]:
    path = data / "s3c" / "argkp" / f"arguments_{part}.csv"
    rows = read_dataset(path, text="argument", target="topic", label="stance").examples
    return [Opinion(row.target or "", row.text, row.label == "1") for row in rows]


def forum_posts(data: Path) -> list[Opinion]:
    """Informal texts, where the other training sets have only edited arguments."""
    debates = tomllib.loads(FORUMS.read_text(encoding="utf-8"))
    path = data / "s3c" / "ukpconvarg1" / "arguments.csv"
    rows = read_dataset(path, text="argument", target="debate_id", label="stance").examples
    return [
        Opinion(debate["claim"], row.text.replace("<br/>", ""), row.label == debate["side"])
        for row in rows
        if (debate := debates.get(row.target or ""))
    ]


def stance_rows(opinions: Iterable[Opinion]) -> Rows:
    return [{"claim": o.claim, "text": o.text, "label": STANCES[o.agrees]} for o in opinions]


def retargeted(opinion: Opinion, target: Target) -> Opinion:
    return Opinion(target.text, opinion.text, opinion.agrees == target.agrees)


def _with_other_targets(
    opinions: Sequence[Opinion], rng: Random, *, with_topics: bool
) -> Iterator[Opinion]:
    """Each text under its claim, the claim's reverse, a negation of either, and a topic."""
    negated = negations(dict.fromkeys(opinion.claim for opinion in opinions))
    for opinion in opinions:
        yield opinion
        claim = opinion.claim
        for targets in reversals(claim), negated[claim], topics(claim) if with_topics else []:
            if targets:
                yield retargeted(opinion, rng.choice(targets))


def general_stance(data: Path, argkp_rows: int, rows: int | None = None) -> Rows:
    rng = Random(0)
    opinions = perspectrum(data, "train") + rng.sample(argkp(data, "train"), argkp_rows)
    opinions += forum_posts(data)
    return some(stance_rows(_with_other_targets(opinions, rng, with_topics=True)), rows)


def some(rows: list[T], count: int | None) -> list[T]:
    return rows if count is None or count >= len(rows) else Random(0).sample(rows, count)


def perspectrum_pairs(data: Path, **options: Any) -> Any:
    return robuststance.make_pairs(data / "s3c" / "perspectrum" / "arguments.csv.gz", **options)


def general_pairs(
    data: Path, debate_pairs: int, topic_pairs: int, claim_pairs: int, rows: int | None = None
) -> Rows:
    """Pairs of arguments, and of a claim with an argument. None has a text of dev or test."""
    rng, split = Random(0), perspectrum_pairs(data)
    pairs = [*_some_of_each_debate(split.train, debate_pairs, rng)]
    for path in "argkp/arguments_train.csv", "ukpconvarg1/arguments.csv":
        parts = robuststance.make_pairs(data / "s3c" / path, "random").train
        pairs += _some_of_each_debate(parts, topic_pairs, rng)

    debates = {row.meta["debate"] for row in split.train.examples}
    path = data / "s3c" / "perspectrum" / "arguments.csv.gz"
    table = read_dataset(
        path, text="argument", target="debate_title", label="stance", keep=("debate_id",)
    )
    opinions = argkp(data, "train") + [
        Opinion(row.target or "", row.text, row.label == "pro")
        for row in table.examples
        if row.meta["debate_id"] in debates
    ]
    pairs += rng.sample([*_with_other_targets(opinions, rng, with_topics=False)], claim_pairs)
    claims = dict.fromkeys(opinion.claim for opinion in opinions)
    for claim, targets in negations(claims).items():
        pairs += [Opinion(claim, *target) for target in (*reversals(claim), *targets)]

    held_out = text_keys(split.dev) | text_keys(split.test)
    kept = [
        {"argument1": first, "argument2": second, "label": SIDES[same]}
        for first, second, same in pairs
        if not {text_key(first), text_key(second)} & held_out
    ]
    return some(kept, rows)


def _some_of_each_debate(pairs: Dataset, most: int, rng: Random) -> Iterator[Opinion]:
    debates = defaultdict(list)
    for row in pairs.examples:
        debates[row.meta["debate"]].append(Opinion(row.text, row.second or "", row.label == "True"))
    for members in debates.values():
        yield from rng.sample(members, min(most, len(members)))
