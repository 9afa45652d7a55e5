"""Measures `synonym` against people's judgements in SWORDS (Lee et al., 2021; CC BY 3.0 US).

    python benchmarks/synonyms.py swords-v1.1_dev.json.gz

Each marked word is attacked alone, in its context. A swap is accepted if at least half the judges
would use it; one that they were never shown counts as not accepted. The words are divided by their
id: `read` is the half that was looked at while the rules were written, and `unread` the other.
"""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path

from lemminflect import getLemma

from robuststance import perturb

DRAWS = 4


def read_targets(path: Path) -> list[dict]:
    data = json.loads(gzip.decompress(path.read_bytes()))
    votes = defaultdict(dict)
    for key, substitute in data["substitutes"].items():
        labels = [label for label in data["substitute_labels"][key] if label != "UNSURE"]
        share = labels.count("TRUE") / max(len(labels), 1)
        votes[substitute["target_id"]][substitute["substitute"].lower()] = share
    return [
        {
            "text": data["contexts"][target["context_id"]]["context"],
            "half": "unread" if int(key[-1], 16) % 2 else "read",
            "votes": votes[key],
            **target,
        }
        for key, target in data["targets"].items()
    ]


def swaps(target: dict, spec: str) -> list[str]:
    """What each draw puts in place of the marked word. All else but its article is protected."""
    text, start = target["text"], target["offset"]
    end = start + len(target["target"])
    article = len(text[:start]) - len(text[:start].rstrip(" ").removesuffix("an").removesuffix("a"))
    before = start - article if text[start - article - 1 : start - article] == " " else start
    protect = [rf"(?s)^.{{{max(before - 1, 0)}}}", rf"(?s)(?<=^.{{{end + 1}}}).+"]
    rows = perturb([{"text": text}], [spec], protect=protect, draws=DRAWS, task="other")
    edits = (edit for row in rows if row["status"] == "valid" for edit in row["edits"])
    return [edit["new"].lower() for edit in edits if edit["start"] == start]


def approval(target: dict, new: str) -> float | None:
    """The judges saw lemmas."""
    head, *rest = new.split()
    spellings = [new, *(" ".join([lemma, *rest]) for lemma in getLemma(head, target["pos"]))]
    return next((target["votes"][each] for each in spellings if each in target["votes"]), None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("swords", type=Path)
    parser.add_argument("--attack", default="synonym:words=100%", help="as -a takes it")
    parser.add_argument("--half", choices=["read", "unread"], help="only this half")
    parser.add_argument("--show", action="store_true", help="list the swaps of the read half")
    options = parser.parse_args()
    halves = defaultdict(list)
    for target in read_targets(options.swords):
        if options.half in (None, target["half"]):
            found = swaps(target, options.attack)
            shares = [approval(target, new) for new in found]
            halves[target["half"]].append(shares)
            if options.show and found and target["half"] == "read":
                print(target["target"], dict(zip(found, shares, strict=True)))
    for name, words in [*sorted(halves.items()), ("all", sum(halves.values(), []))]:  # noqa: RUF017
        swapped = [shares for shares in words if shares]
        accepted = sum(sum((s or 0) >= 0.5 for s in shares) / len(shares) for shares in swapped)
        unjudged = sum(shares.count(None) / len(shares) for shares in swapped)
        print(
            f"{name}: {len(swapped)} of {len(words)} words swapped "
            f"({len(swapped) / len(words):.1%}); {accepted / len(swapped):.1%} of swaps accepted, "
            f"{unjudged / len(swapped):.1%} never judged"
        )


if __name__ == "__main__":
    main()
