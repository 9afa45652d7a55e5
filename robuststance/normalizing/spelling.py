"""The common word, or the two words, that a typo clearly stands for."""

from __future__ import annotations

from collections.abc import Iterator

from rapidfuzz.distance import Prefix

from robuststance.normalizing.frequencies import COMMON, WordFrequencies
from robuststance.text.keyboards import Keyboard, neighbours

_SHORTEST = 4
_VOWELS = frozenset("aeiouy")
_DRAWN_ALIKE = [set(pair) for pair in "il uv un ec hb ft gq".split()]
_DRAWN_AS_ONE = {"rn": "m", "cl": "d", "vv": "w"}
# A reading's score is its Zipf frequency less the cost of the slip. It must reach the floor, lead
# the next reading, and lead the word as it stands, where that has been seen in use.
_FLOOR = 2.3
_LEAD_OVER_OTHERS = 0.5
_LEAD_OVER_ITSELF = 2.3
# What has been seen in use, and is this short, is more often slang or an abbreviation than a typo.
_SHORTEST_SEEN = 5


def meant(word: str, frequencies: WordFrequencies, *, swaps_only: bool = False) -> str | None:
    """`word` is case-folded, and is none of the language's listed words."""
    seen = frequencies.zipf(word)
    if len(word) < _SHORTEST or seen > COMMON + 0.3:
        return None
    keyboard = frequencies.language.keyboard
    scores = {
        other: frequencies.zipf(other) - cost
        for other in frequencies.one_edit_from(word)
        if (cost := _slip_cost(other, word, keyboard)) is not None
    }
    for two, one in _DRAWN_AS_ONE.items():
        if two in word and frequencies.zipf(other := word.replace(two, one)) >= COMMON:
            scores[other] = frequencies.zipf(other) - 0.3
    if not seen:
        scores.update(_two_words(word, frequencies))
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    score = scores.pop(best)
    if (swaps_only or (seen and len(word) < _SHORTEST_SEEN)) and sorted(best) != sorted(word):
        return None
    least = max(_FLOOR, seen + _LEAD_OVER_ITSELF, *(s + _LEAD_OVER_OTHERS for s in scores.values()))
    return best if score >= least and not frequencies.is_foreign(word) else None


def _slip_cost(intended: str, typed: str, keyboard: Keyboard) -> float | None:
    """How unlikely the slip is, in powers of ten; None for what is sooner another word."""
    at = Prefix.similarity(intended, typed)
    if len(typed) < len(intended):
        # Slang cuts words short: "stoppin", "convo".
        return None if at == len(typed) else 0.3
    if len(typed) > len(intended):
        if typed[at] == typed[at - 1]:
            return 0.3
        # A letter at the end makes a new word: a plural, a nickname.
        return None if at == len(intended) else 1.8
    if typed[at + 1 :] != intended[at + 1 :]:
        return 0.0 if at else 1.0
    if at in (0, len(typed) - 1):
        return None
    pair = {intended[at], typed[at]}
    if typed[at] in neighbours(intended[at], keyboard) or pair in _DRAWN_ALIKE:
        return 0.6
    return 1.2 if pair <= _VOWELS else None


def _two_words(word: str, frequencies: WordFrequencies) -> Iterator[tuple[str, float]]:
    language = frequencies.language
    for at in range(2, len(word) - 1):
        halves = word[:at], word[at:]
        # Nearly any few letters are some word, so a short half has to be a very common one.
        if max(map(frequencies.zipf, halves)) > 4.7 and all(
            frequencies.zipf(half) >= {2: 5.9, 3: 4.5, 4: 3.5}.get(len(half), COMMON)
            and (len(half) > 5 or language.is_word(half))
            for half in halves
        ):
            yield " ".join(halves), min(map(frequencies.zipf, halves)) - 0.4
