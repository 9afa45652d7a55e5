"""Measures a hardened model against its baseline, and says which targets it meets.

python benchmarks/hardening.py stance-hardened stance-baseline test.csv [--rows N] [--json FILE]
python benchmarks/hardening.py HARDENED s3c-distilroberta artificial_evalset.tsv --same-side
"""

from __future__ import annotations

import argparse
import json
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import robuststance
from robuststance.attacks.registry import plan_attacks
from robuststance.core import Dataset
from robuststance.data import read_dataset
from robuststance.files import write_text
from robuststance.hardening.effect import changes, in_points, title
from robuststance.hardening.task import sample

FRAMES = Path(__file__).with_name("hardening_frames.toml")
TYPE_COLUMN = "3"
RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt}

Target = dict[str, Any]


def target(
    name: str, before: float | None, after: float | None, relation: str, limit: float | None
) -> Target:
    """An undefined figure misses its target."""
    met = after is not None and limit is not None and RELATIONS[relation](after, limit)
    figures = {"baseline": before, "hardened": after, "relation": relation, "limit": limit}
    return {"name": name, **figures, "met": met}


def stance_targets(models: list[str], test: Dataset, **options: Any) -> Iterator[Target]:
    groups = {
        "default suite": [plan.name for plan in plan_attacks("default") if plan.kind == "keep"],
        "new framing": [plan.name for plan in plan_attacks(FRAMES)],
        "unseen templates": ["citation-negation:bank=unseen", "paraphrase-negation:bank=unseen"],
    }
    attacks = groups["default suite"] + groups["unseen templates"]
    runs = [robuststance.evaluate(m, test, attacks, suite=FRAMES, **options) for m in models]
    found = {title(change): change for change in changes(runs[0], runs[1], test, groups)}
    for name, relation, limit_of in (
        ("clean, score", ">=", lambda baseline: baseline - 1),
        ("default suite, flip rate", "<=", lambda baseline: baseline / 2),
        ("new framing, flip rate", "<=", lambda baseline: baseline / 2),
        ("unseen templates, sensitivity", ">=", lambda baseline: 80),
    ):
        if (change := found.get(name)) is None:
            yield target(name, None, None, relation, None)
            continue
        before, after = in_points(change, change["before"]), in_points(change, change["after"])
        interval = [in_points(change, end) for end in change["interval"] or ()]
        yield target(name, before, after, relation, limit_of(before)) | {"change": interval}
    papers = [robuststance.evaluate(model, test, suite="paper", **options) for model in models]
    old, new = (run.summary()["resilience"]["relative"] for run in papers)
    yield target("paper suite, relative resilience", old, new, ">=", 97)


def same_side_targets(models: list[str], cases: Dataset, **options: Any) -> Iterator[Target]:
    before, after = (
        robuststance.evaluate(model, cases, ["swap-order"], by=TYPE_COLUMN, **options).summary()
        for model in models
    )
    yield target("accuracy", before["clean"]["accuracy"], after["clean"]["accuracy"], ">=", 75)
    types = (summary["breakdowns"]["by"][TYPE_COLUMN]["groups"] for summary in (before, after))
    for old, new in zip(*types, strict=True):
        scores = old["clean"]["accuracy"], new["clean"]["accuracy"]
        yield target(f"accuracy, {new['name'].strip()}", *scores, ">", 50)


def show(found: Target) -> str:
    before, after, limit = (
        "-" if found[key] is None else f"{found[key]:.1f}"
        for key in ("baseline", "hardened", "limit")
    )
    change = " to ".join(f"{end:+.1f}" for end in found.get("change", ()))
    outcome = "met" if found["met"] else "MISSED"
    goal = f"{found['relation']} {limit}"
    return f"{found['name']:34}{before:>9}{after:>9}{change:>18}{goal:>10}  {outcome}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hardened")
    parser.add_argument("baseline")
    parser.add_argument("test")
    parser.add_argument("--same-side", action="store_true", help="TEST is the 175 published cases")
    parser.add_argument("--rows", type=int, help="measure on this many random rows")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    given = parser.parse_args()
    data = read_dataset(given.test, keep=(TYPE_COLUMN,) if given.same_side else ())
    test = sample(data, given.rows, given.seed)
    measure = same_side_targets if given.same_side else stance_targets
    targets = list(measure([given.baseline, given.hardened], test, seed=given.seed))
    rows = f"{len(test.examples):,} of {len(data.examples):,} rows"
    print(f"{rows:34}{'baseline':>9}{'hardened':>9}{'change (95 %)':>18}{'target':>10}")
    print(*map(show, targets), sep="\n")
    if given.json:
        names = {key: Path(getattr(given, key)).name for key in ("hardened", "baseline", "test")}
        figures = {"rows": len(test.examples), "seed": given.seed, "targets": targets}
        write_text(given.json, json.dumps({"format": 1, **names, **figures}, indent=2) + "\n")


if __name__ == "__main__":
    main()
