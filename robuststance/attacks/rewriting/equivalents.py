"""The words that a small paraphraser may exchange. Left alone, it copies them or guesses."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain
from random import Random

from robuststance.text.english.dictionary import forms_of
from robuststance.text.english.vocabulary import FUNCTION_WORDS, lemmas
from robuststance.text.words import ALPHANUMERIC, words

# They come and go with a sentence's structure. Other checks watch negators and hedges.
LIGHT_WORDS = FUNCTION_WORDS | words(
    "tell show give know like want wants need needs needed wondering been being able get gets got "
    "getting way ways possible having them him would will might may just really "
    "very also ought going find see looking wish thing things whats thats don doesn "
    "didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn dont doesnt didnt isnt cant "
    "i me us a d m s t ll re ve be up then"
)
_MOST_MARKS = 4


def content_words(text: str) -> list[str]:
    found = dict.fromkeys(ALPHANUMERIC.findall(text.lower()))
    return [word for word in found if len(word) > 2 and word not in FUNCTION_WORDS]


def forms(word: str) -> set[str]:
    return _forms(_roots(word))


def marked(text: str, chosen: Collection[str]) -> str:
    """As the shipped model was trained to read which words to replace."""
    return str(ALPHANUMERIC.sub(lambda word: "* " * (word[0].lower() in chosen) + word[0], text))


class Equivalents:
    """From lines of the form `word: sure ones | possible ones`, all in dictionary form."""

    def __init__(self, listing: str) -> None:
        self._sure: dict[str, list[str]] = {}
        self._possible: dict[str, list[str]] = {}
        for line in listing.splitlines():
            if not line.startswith("#"):
                word, _, others = line.partition(":")
                sure, _, possible = others.partition("|")
                self._sure[word], self._possible[word] = sure.split(), possible.split()

    def to_replace(self, text: str, rng: Random) -> list[str]:
        sure = [word for word in content_words(text) if self.sure(word)]
        others = [word for word in content_words(text) if self.every(word) and word not in sure]
        chosen = rng.sample(sure, len(sure)) + rng.sample(others, len(others))[: rng.randint(0, 2)]
        return chosen[: rng.randint(2, _MOST_MARKS)]

    def sure(self, word: str) -> set[str]:
        return _forms(chain.from_iterable(self._sure.get(root, ()) for root in _roots(word)))

    def every(self, word: str) -> set[str]:
        possible = chain.from_iterable(self._possible.get(root, ()) for root in _roots(word))
        return self.sure(word) | _forms(possible)

    def account_for(self, text: str, paraphrase: str) -> bool:
        """Whether each word that went has an equivalent among those that came, and the reverse."""
        lost, added = _only_in(text, paraphrase), _only_in(paraphrase, text)
        links = [(old, new) for old in lost for new in added if new in self.every(old)]
        return {*lost, *added} <= LIGHT_WORDS.union(*links)


def _roots(word: str) -> set[str]:
    return {word, *lemmas(word).values()}


def _forms(roots: Iterable[str]) -> set[str]:
    return {form for root in roots for form in forms_of(root)}


def _only_in(text: str, other: str) -> list[str]:
    kept = {root for word in content_words(other) for root in _roots(word)}
    return [word for word in content_words(text) if kept.isdisjoint(_roots(word))]
