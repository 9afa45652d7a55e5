"""The synonym attack."""

from __future__ import annotations

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import EditAttack
from robuststance.attacks.lexicon import BothTiers, Swap, lexicon
from robuststance.attacks.spans import Passage, match_case
from robuststance.attacks.synonym_context import fitting
from robuststance.attacks.synonym_sentence import Sentence, read, word_classes
from robuststance.checks import synonyms
from robuststance.checks.noise import same_negators
from robuststance.core import Check, Edit, Example, InputError, NotApplicable, Scope, Variant

_COUNTED_TEXTS = 5000
"""Enough to rank frequent words; tagging a million rows twice would double the attack's cost."""
_STEM_LETTERS = 5
_NEVER_THE_TOPIC = frozenset({"people", "individuals", "child", "kid", "country", "nation"})
_LETTERS = re.compile(r"[^\W\d_]+")

Move = tuple[Edit, ...]
"""A word's replacement, after the change of `a` or `an` where it needs one."""


@dataclass(kw_only=True)
class Synonym(EditAttack):
    """Replaces the test set's most frequent words with synonyms that fit their context."""

    name: ClassVar[str] = "synonym"
    english_only: ClassVar[bool] = True

    words: float = 2
    """How many words to replace at most: an int is a count, a float a share of the window."""
    vocabulary: int | Literal["all"] = 15
    """How many of the test set's most frequent replaceable words are open to change."""
    _lemmas: frozenset[str] | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.vocabulary != "all" and self.vocabulary < 1:
            raise InputError(
                f"'synonym': vocabulary must be 1 or more, or all; got {self.vocabulary}."
            )

    @property
    def checks(self) -> Sequence[Check]:
        return (
            same_negators,
            partial(synonyms.same_sense, BothTiers()),
            synonyms.distinct_words,
            synonyms.same_case,
            synonyms.article_agrees,
            _same_part_of_speech,
        )

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        if self.vocabulary == "all":
            return
        texts = {
            (example.side(side), example.target or "")
            for example in examples
            for side in self._sides(example)
        }
        counts = Counter(
            lemma
            for text, target in heapq.nsmallest(_COUNTED_TEXTS, texts, key=_hash_order)
            for lemma in {lemma for lemma, _ in _spots(Passage(text, scope, target), None)}
        )
        ranked = sorted(counts, key=lambda lemma: (-counts[lemma], lemma))
        self._lemmas = frozenset(ranked[: self.vocabulary])

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        spots = _spots(text, self._lemmas)
        if not spots:
            raise NotApplicable("no chosen word has a safe synonym here")
        budget = text.budget(self.words)
        edits: list[Edit] = []
        new_words: set[str] = set()
        taken: set[int] = set()
        for _, moves in rng.sample(spots, len(spots)):
            move = rng.choice(moves)
            # Each word was fitted to the original words beside it, so those must stay.
            reach = range(move[0].start - 1, move[-1].end + 1)
            if move[-1].new.lower() not in new_words and taken.isdisjoint(reach):
                edits += move
                new_words.add(move[-1].new.lower())
                taken.update(reach)
                if len(new_words) == budget:
                    break
        return sorted(edits, key=lambda edit: edit.start)

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        spots = _spots(text, None) + _spots(text, None, wide=True)
        return [move for _, moves in spots for move in moves]


def _same_part_of_speech(variant: Variant) -> str | None:
    """The tagger needs the wide tier's dictionary to read that tier's rarer words."""
    pairs = ((variant.old(edit).lower(), edit.new.lower()) for edit in variant.edits)
    wide = not all(
        old in synonyms.ARTICLES or lexicon().are_synonyms(old, new) for old, new in pairs
    )
    return synonyms.same_part_of_speech(partial(word_classes, wide=wide), variant)


def _hash_order(row: tuple[str, str]) -> tuple[int, tuple[str, str]]:
    return zlib.crc32(row[0].encode(errors="replace")), row


@lru_cache(maxsize=4)  # A rejected variant is drawn again from the same text.
def _spots(
    text: Passage, lemmas: frozenset[str] | None, wide: bool = False
) -> list[tuple[str, list[Move]]]:
    """Each replaceable word's lemma and moves; with `lemmas`, only for those."""
    table = lexicon(wide).swaps
    topic = _stems(text.target or "", wide)
    open_words = []
    for word in text.words:
        lower = word.text.lower().removesuffix("'s").removesuffix("’s")
        if lower in table:
            swaps = [
                swap
                for swap in table[lower]
                if (lemmas is None or swap.lemma in lemmas) and not _is_on_topic(lower, swap, topic)
            ]
            if swaps:
                open_words.append((word.start, lower, swaps))
    if not open_words:
        return []
    sentence = read(text.text, open_words[-1][0], wide)
    spots = []
    for start, lower, swaps in open_words:
        index = sentence.index_at.get(start)
        if index is None or sentence.word(index) != lower:
            continue  # a part of a hyphenated word
        swaps = fitting(sentence, index, swaps)
        moves = (_move(sentence, index, swap.new) for swap in swaps)
        if usable := [
            move for move in dict.fromkeys(moves) if move and all(map(text.accepts, move))
        ]:
            spots.append((swaps[0].lemma, usable))
    return spots


@lru_cache(maxsize=256)
def _stems(target: str, wide: bool) -> frozenset[str]:
    words = _LETTERS.findall(target.lower())
    lemmas = [swap.lemma for word in words for swap in lexicon(wide).swaps.get(word, ())]
    return frozenset(word[:_STEM_LETTERS] for word in words + lemmas)


def _is_on_topic(word: str, swap: Swap, topic: frozenset[str]) -> bool:
    """The target's nouns and adjectives name the topic, so the text keeps them too."""
    names = swap.word_class in ("noun", "adjective") and swap.lemma not in _NEVER_THE_TOPIC
    return names and not topic.isdisjoint((word[:_STEM_LETTERS], swap.lemma[:_STEM_LETTERS]))


def _move(sentence: Sentence, index: int, new: str) -> Move:
    """Empty where an `A` before the word would have to change but may be a letter: "plan A"."""
    old = sentence.tokens[index]
    replacement = Edit(*sentence.spans[index], match_case(old, new))
    needed = synonyms.article_for(new)
    if not index or sentence.lower[index - 1] not in synonyms.ARTICLES:
        return (replacement,)
    article = sentence.tokens[index - 1]
    if article.lower() == needed:
        return (replacement,)
    if old.isupper() and article.isupper():
        needed = needed.upper()
    elif article == "A" and not sentence.opens_sentence(index - 1):
        return ()
    return Edit(*sentence.spans[index - 1], match_case(article, needed)), replacement
