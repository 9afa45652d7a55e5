"""The share of a test set, labelled 0 and 1, that each attack on meaning can change.

python benchmarks/meaning_coverage.py DATA
"""

from __future__ import annotations

import sys
from collections import Counter

import robuststance
from robuststance.core import Row

ATTACKS = [
    "tautology:bank=all",
    "paraphrase",
    "citation",
    "negation",
    "citation-negation",
    "paraphrase-negation",
]


def edits_inside(row: Row) -> bool:
    """Whether more was done than to frame the text and adjust its first letter and last mark."""
    wording = row["text"].strip().rstrip(".!?,;: ").lower()
    return wording not in (row["variant"] or "").lower() and any(
        edit["old"].strip(".!?,;: ").lower() not in ("", edit["new"].lower())
        or (0 < edit["start"] < len(wording) and row["text"][edit["start"] - 1].isalpha())
        for edit in row["edits"]
    )


def main(data: str) -> None:
    rows: Counter[str] = Counter()
    valid: Counter[str] = Counter()
    inside = 0
    for row in robuststance.perturb(data, attacks=ATTACKS, seed=0, opposite="0:1"):
        rows[row["attack"]] += 1
        if row["status"] == "valid":
            valid[row["attack"]] += 1
            inside += row["attack"] == "paraphrase" and edits_inside(row)
    for attack, total in rows.items():
        print(f"{attack:22} {valid[attack]:6} of {total}  {valid[attack] / total:6.1%}")
    print(f"paraphrases with an edit inside the sentence: {inside / valid['paraphrase']:.1%}")


if __name__ == "__main__":
    main(sys.argv[1])
