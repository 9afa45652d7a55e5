"""Part-of-speech tags, from a perceptron that scripts/train_tagger.py trains with NLTK.

The model is decoded here because importing NLTK takes longer than tagging a whole test set.
"""

from __future__ import annotations

import gzip
import json
import struct
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import regex

TAGGER_FILE = "tagger.json.gz"
STRAIGHT_QUOTES = str.maketrans("’‘“”", "''\"\"")
TOKEN = regex.compile(
    r"[@#]\w+|(?:https?://|www\.)\S+"
    r"|\w+(?=n['’]t\b)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b"
    r"|\w+(?:(?:-|(?<=\d)[.,](?=\d)|['’](?!(?:s|m|d|re|ve|ll)\b))\w+)*"
    r"|\.\.\.|--|\S",
    regex.IGNORECASE,
)
"""The tokens that `tag` expects: `ca` `n't`, `it` `'s`, `well-known`, each punctuation mark."""

_LANE_BITS = 32


def tag(tokens: Sequence[str]) -> list[str]:
    """The Penn Treebank tag of each token. See `TOKEN` for how to split a text."""
    return _tagger().tag([t if t.isascii() else t.translate(STRAIGHT_QUOTES) for t in tokens])


class _Tagger:
    """Gives the same tags as NLTK's `PerceptronTagger` with the same weights.

    A feature's weights for all tags are packed into the lanes of one integer, so that a single
    addition updates every score.
    """

    def __init__(self, tags: list[str], unambiguous: dict[str, str], weights: dict[str, str]):
        self._tags = sorted(tags, reverse=True)  # NLTK breaks a tie towards the last name.
        self._unambiguous = unambiguous
        self._weights = weights
        self._packed: dict[str, int] = {}
        self._shifts = {name: lane * _LANE_BITS for lane, name in enumerate(self._tags)}
        self._lanes = struct.Struct(f"<{len(tags)}I")
        # Scores start in the middle of their lane, so a negative one never borrows from the next.
        self._start = sum(1 << (shift + _LANE_BITS - 1) for shift in self._shifts.values())

    def tag(self, tokens: Sequence[str]) -> list[str]:
        context = ["-START-", "-START2-", *map(_normalised, tokens), "-END-", "-END2-"]
        tags = ["-START2-", "-START-"]
        for index, token in enumerate(tokens):
            tags.append(
                self._unambiguous.get(token)
                or self._best(_features(token, context[index : index + 5], tags[-1], tags[-2]))
            )
        return tags[2:]

    def _best(self, features: Sequence[str]) -> str:
        total = self._start
        for feature in features:
            if packed := self._packed.get(feature):
                total += packed
            elif feature in self._weights:
                total += self._pack(feature)
        scores = self._lanes.unpack(total.to_bytes(self._lanes.size, "little"))
        return self._tags[scores.index(max(scores))]

    def _pack(self, feature: str) -> int:
        fields = self._weights[feature].split()
        pairs = zip(fields[::2], fields[1::2], strict=True)
        self._packed[feature] = sum(int(weight) << self._shifts[name] for name, weight in pairs)
        return self._packed[feature]


def _normalised(token: str) -> str:
    if "-" in token and token[0] != "-":
        return "!HYPHEN"
    if token[:1].isdigit():
        return "!YEAR" if len(token) == 4 and token.isdigit() else "!DIGITS"
    return token.lower()


def _features(token: str, context: Sequence[str], tag_1: str, tag_2: str) -> tuple[str, ...]:
    before_2, before, word, after, after_2 = context
    return (
        "bias",
        f"i suffix {token[-3:]}",
        f"i pref1 {token[:1]}",
        f"i-1 tag {tag_1}",
        f"i-2 tag {tag_2}",
        f"i tag+i-2 tag {tag_1} {tag_2}",
        f"i word {word}",
        f"i-1 tag+i word {tag_1} {word}",
        f"i-1 word {before}",
        f"i-1 suffix {before[-3:]}",
        f"i-2 word {before_2}",
        f"i+1 word {after}",
        f"i+1 suffix {after[-3:]}",
        f"i+2 word {after_2}",
    )


@cache
def _tagger() -> _Tagger:
    content = files("robuststance.attack_data").joinpath(TAGGER_FILE).read_bytes()
    return _Tagger(**json.loads(gzip.decompress(content)))
