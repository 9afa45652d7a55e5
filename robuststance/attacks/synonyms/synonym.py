"""The synonym attack."""

from __future__ import annotations

import heapq
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import ClassVar, Literal

from robuststance.attacks.base import EditAttack, is_worth_making
from robuststance.attacks.meaning.frames import are_posts
from robuststance.attacks.meaning.phrases import all_swaps, draw_swaps
from robuststance.attacks.synonyms.lexicon import Tier, WithWideTier, lexicon
from robuststance.attacks.synonyms.neighbours import word_classes
from robuststance.attacks.synonyms.preference import preferred
from robuststance.attacks.synonyms.replaceable import (
    LIKELY,
    LOOSE,
    SHORT_TEXT,
    SURE,
    listed_words,
    replaceable,
)
from robuststance.checks import synonyms
from robuststance.checks.noise import same_negators
from robuststance.core import (
    Check,
    Edit,
    Example,
    GrowingCount,
    InputError,
    NotApplicable,
    Scope,
    Variant,
)
from robuststance.text.language import load_language
from robuststance.text.passage import Passage

_TABLE = "synonyms"
_COUNTED_TEXTS = 5000
"""Enough to rank frequent words; tagging a million rows twice would double the attack's cost."""


@dataclass(kw_only=True)
class Synonym(EditAttack):
    """Replaces words with synonyms that fit their context and the text's register."""

    name: ClassVar[str] = "synonym"
    family = "rewording"
    needs = (_TABLE,)

    words: float = GrowingCount(1)
    """How many words to replace at most: an int is a count, a float a share of the text."""
    vocabulary: int | Literal["all"] = "all"
    """How many of the test set's most frequent replaceable words are open to change."""
    rules: Literal["everyday", "paper"] = "everyday"
    """`paper` is the smaller list of the suite of that name, which ignores register."""
    _lemmas: frozenset[str] | None = field(default=None, init=False, repr=False, compare=False)
    _among_posts: bool = field(default=False, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.vocabulary != "all" and self.vocabulary < 1:
            raise InputError(
                f"'synonym': vocabulary must be 1 or more, or all; got {self.vocabulary}."
            )

    @property
    def checks(self) -> Sequence[Check]:
        english = (
            partial(synonyms.same_sense, WithWideTier(self.rules)),
            synonyms.distinct_words,
            synonyms.same_case,
            synonyms.article_agrees,
            partial(_same_part_of_speech, self.rules),
        )
        return same_negators, *(partial(_if_analysed, check) for check in english)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._among_posts = are_posts(examples)
        if self.vocabulary == "all":
            return
        texts = {
            (example.side(side), example.target or "")
            for example in examples
            for side in self._sides(example)
        }
        counted = heapq.nsmallest(_COUNTED_TEXTS, texts, key=_hash_order)
        passages = (Passage(text, scope, target) for text, target in counted)
        self._lemmas = _most_replaceable(passages, self.rules, self.vocabulary)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        budget = text.budget(self.words)
        if not text.language.has_analyser:
            if swaps := draw_swaps(text, _TABLE, rng, budget):
                return swaps
            raise NotApplicable("no word has a safe synonym here")
        choices = replaceable(text, self.rules, self._among_posts, self._lemmas)
        asks_for_many = budget > 1 and not isinstance(self.words, GrowingCount)
        most_doubt = LOOSE if asks_for_many else SURE if text.length < SHORT_TEXT else LIKELY
        choices = [choice for choice in choices if choice.doubt <= most_doubt]
        if self.rules == "everyday" and isinstance(self.words, GrowingCount):
            choices, budget = preferred(choices, text, budget)
        if not choices:
            raise NotApplicable("no chosen word has a safe synonym here")
        edits: list[Edit] = []
        new_words: dict[str, list[int]] = {}
        taken: set[int] = set()
        for choice in sorted(rng.sample(choices, len(choices)), key=lambda choice: choice.doubt):
            if edits and choice.doubt > SURE and not asks_for_many:
                break  # Among many doubtful swaps, one would be wrong.
            move = rng.choice(choice.moves)
            # Each word was fitted to the original words beside it, so those must stay.
            reach = range(move[0].start - 1, move[-1].end + 1)
            places = new_words.setdefault(move[-1].new.lower(), [])
            if self.rules == "paper":
                fits = not places
            else:
                fits = synonyms.is_far(move[-1].start, places)
                fits = fits and is_worth_making(move, text, same_negators)
            if fits and taken.isdisjoint(reach):
                edits += move
                places.append(move[-1].start)
                taken.update(reach)
                if not (budget := budget - 1):
                    break
        return sorted(edits, key=lambda edit: edit.start)

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        if not text.language.has_analyser:
            return all_swaps(text, _TABLE)
        choices = replaceable(text, self.rules, self._among_posts)
        choices = choices + replaceable(text, "wide", self._among_posts)
        # A search would seek out the swaps in a wrong sense.
        return [move for choice in choices if choice.doubt < LOOSE for move in choice.moves]


def _if_analysed(check: Callable[[Variant], str | None], variant: Variant) -> str | None:
    return check(variant) if load_language(variant.language).has_analyser else None


def _same_part_of_speech(tier: Tier, variant: Variant) -> str | None:
    """The tagger needs the wide tier's dictionary to read that tier's rarer words."""
    pairs = ((variant.old(edit).lower(), edit.new.lower()) for edit in variant.edits)
    if not all(
        old in synonyms.ARTICLES or lexicon(tier).are_synonyms(old, new) for old, new in pairs
    ):
        tier = "wide"
    elif tier == "everyday":
        return None  # Its pairs are tied to their neighbours; tagging again adds only slips.
    return synonyms.same_part_of_speech(partial(word_classes, tier=tier), variant)


def _hash_order(row: tuple[str, str]) -> tuple[int, tuple[str, str]]:
    return zlib.crc32(row[0].encode(errors="replace")), row


def _most_replaceable(texts: Iterable[Passage], tier: Tier, count: int) -> frozenset[str]:
    """Each lemma starts with all the texts that have it; only the leaders' texts are tagged."""
    unread: dict[Passage, set[str]] = {}
    places: dict[str, list[Passage]] = {}
    for text in texts:
        unread[text] = {swap.lemma for *_, swaps in listed_words(text, tier) for swap in swaps}
        for lemma in unread[text]:
            places.setdefault(lemma, []).append(text)
    most = Counter({lemma: len(found) for lemma, found in places.items()})
    while True:
        leaders = heapq.nsmallest(count, +most, key=lambda lemma: (-most[lemma], lemma))
        if not (unsure := [lemma for lemma in leaders if lemma in places]):
            return frozenset(leaders)
        for text in (text for lemma in unsure for text in places.pop(lemma) if text in unread):
            most.subtract(unread.pop(text) - {choice.lemma for choice in replaceable(text, tier)})
