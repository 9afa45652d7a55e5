"""Part-of-speech tags, from a perceptron that scripts/train_tagger.py trains with NLTK.

The model is decoded here because importing NLTK takes longer than tagging a whole test set.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import lshift
from typing import NamedTuple, cast

from robuststance.files import read_attack_data
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.scanner import Scanner

TAGGER_FILE = ENGLISH.folder / "tagger.json.gz"
STRAIGHT_QUOTES = str.maketrans("’‘“”", "''\"\"")


def token_scanner(*abbreviations: str) -> Scanner:
    kinds = (
        r"\w++(?![-'’.,:])",  # Only a short cut, for the commonest kind.
        *abbreviations,
        r"[@#]\w+|(?:https?://|www\.)\S+",
        r"\w+(?=n['’]t\b)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b",
        r"\w+(?:(?:-|(?<=\d)[.,](?=\d)|['’](?!(?:s|m|d|re|ve|ll)\b))\w+)*",
        r"\.\.\.|--|\S",
    )
    return Scanner(rf"(?i)(?=\S)({'|'.join(kinds)})")


TOKEN = token_scanner()
"""The tokens that `tag` expects: `ca` `n't`, `it` `'s`, `well-known`, each punctuation mark."""

_LANE_BITS = 32
_LANE = (1 << _LANE_BITS) - 1
_TIE_BITS = 6
_REMEMBERED = 1 << 15
_RECENT_CONTEXTS = 1 << 12
_EDGES = " -START-", " -START2-", " -END-", " -END2-"
"""No token has a space."""


def tag(tokens: Sequence[str]) -> list[str]:
    """The Penn Treebank tag of each token. See `TOKEN` for how to split a text."""
    if not "".join(tokens).isascii():
        tokens = [token.translate(STRAIGHT_QUOTES) for token in tokens]
    return _tagger().tag(tokens)


class _WordScores(NamedTuple):
    """What a word adds to the scores of a token, by where it stands."""

    form: str
    own: int
    two_before: int
    one_before: int
    one_after: int
    two_after: int
    likeliest: int
    """The lane that leads before the neighbours are heard, by its lowest bit."""


class _Tagger:
    """Gives the same tags as NLTK's `PerceptronTagger` with the same weights.

    A feature's weights for all tags are packed into the lanes of one integer, so that a single
    addition updates every score, and a single subtraction compares one score with all.
    """

    def __init__(self, tags: list[str], unambiguous: dict[str, str], weights: dict[str, str]):
        self._unambiguous = unambiguous
        self._weights = weights
        self._packed: dict[str, int] = {}
        self._tags = {lane * _LANE_BITS: name for lane, name in enumerate(sorted(tags))}
        self._shifts = {name: shift + _TIE_BITS for shift, name in self._tags.items()}
        self._ones = sum(1 << shift for shift in self._tags)
        self._tops = self._ones << (_LANE_BITS - 1)
        self._below_tops = self._tops - self._ones
        # Scores start high in their lane, so a negative one never borrows from the next. Their
        # lowest bits break a tie towards the last name, as NLTK does.
        ties = sum(lane << shift for lane, shift in enumerate(self._tags))
        self._start = (self._tops >> 1) + ties + self._sum("bias")
        # Most features depend on one word, so their sums are kept for each word.
        self._of_token = lru_cache(_REMEMBERED)(self._of_token_uncached)
        self._of_tags = lru_cache(_REMEMBERED)(self._of_tags_uncached)
        # A variant differs from its text in a word or two, and is tagged soon after it.
        self._in_context = lru_cache(_RECENT_CONTEXTS)(self._in_context_uncached)

    def tag(self, tokens: Sequence[str]) -> list[str]:
        padded = [*_EDGES[:2], *tokens, *_EDGES[2:]]
        last, earlier = "-START-", "-START2-"
        tags = list(map(self._unambiguous.get, tokens))
        for index, found in enumerate(tags):
            if not found:
                found = tags[index] = self._in_context(earlier, last, *padded[index : index + 5])
            earlier, last = last, found
        return cast(list[str], tags)

    def _in_context_uncached(self, earlier: str, last: str, *tokens: str) -> str:
        before_2, before, word, after, after_2 = map(self._of_token, tokens)
        total = before_2.two_before + before.one_before + word.own
        total += after.one_after + after_2.two_after + self._of_tags(last, earlier)
        if (feature := f"i-1 tag+i word {last} {word.form}") in self._weights:
            total += self._packed.get(feature) or self._pack(feature)
        return self._tags[self._leader(total, word.likeliest)]

    def _leader(self, scores: int, guess: int) -> int:
        """Each lane that is ahead of the guess overflows into its top bit."""
        raised = scores + self._below_tops
        while ahead := (raised - (scores >> guess & _LANE) * self._ones) & self._tops:
            guess = ahead.bit_length() - _LANE_BITS
        return guess

    def _of_token_uncached(self, token: str) -> _WordScores:
        if token in _EDGES:
            return self._of_word(token.strip())
        own = self._sum(f"i suffix {token[-3:]}", f"i pref1 {token[:1]}")
        return self._of_word(_normalised(token), own)

    def _of_word(self, word: str, own: int = 0) -> _WordScores:
        own += self._sum(f"i word {word}")
        return _WordScores(
            word,
            own,
            self._sum(f"i-2 word {word}"),
            self._sum(f"i-1 word {word}", f"i-1 suffix {word[-3:]}"),
            self._sum(f"i+1 word {word}", f"i+1 suffix {word[-3:]}"),
            self._sum(f"i+2 word {word}"),
            self._leader(self._start + own, self._shifts["NN"] - _TIE_BITS),
        )

    def _of_tags_uncached(self, last: str, earlier: str) -> int:
        history = f"i-1 tag {last}", f"i-2 tag {earlier}", f"i tag+i-2 tag {last} {earlier}"
        return self._start + self._sum(*history)

    def _sum(self, *features: str) -> int:
        total = 0
        for feature in features:
            if feature in self._weights:
                total += self._packed.get(feature) or self._pack(feature)
        return total

    def _pack(self, feature: str) -> int:
        fields = self._weights[feature].split()
        shifts = map(self._shifts.__getitem__, fields[::2])
        self._packed[feature] = sum(map(lshift, map(int, fields[1::2]), shifts))
        return self._packed[feature]


def _normalised(token: str) -> str:
    if "-" in token and token[0] != "-":
        return "!HYPHEN"
    if token[:1].isdigit():
        return "!YEAR" if len(token) == 4 and token.isdigit() else "!DIGITS"
    return token.lower()


@cache
def _tagger() -> _Tagger:
    return _Tagger(**read_attack_data(TAGGER_FILE, json.loads))
