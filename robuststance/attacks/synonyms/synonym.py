"""The synonym attack."""

from __future__ import annotations

import heapq
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from random import Random
from typing import ClassVar, Literal, NamedTuple

from robuststance.attacks.base import EditAttack, is_worth_making
from robuststance.attacks.meaning.frames import are_posts
from robuststance.attacks.meaning.phrases import all_swaps, draw_swaps
from robuststance.attacks.synonyms.context import fitting
from robuststance.attacks.synonyms.lexicon import Substitute, Tier, WithWideTier, lexicon
from robuststance.attacks.synonyms.neighbours import opens_sentence, read, word_classes
from robuststance.attacks.synonyms.preference import is_filler, is_interchangeable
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
from robuststance.text.caching import per_text
from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import article_for
from robuststance.text.language import load_language
from robuststance.text.passage import Passage
from robuststance.text.quotations import quotations
from robuststance.text.words import WORD, match_case, plain

_TABLE = "synonyms"
_COUNTED_TEXTS = 5000
"""Enough to rank frequent words; tagging a million rows twice would double the attack's cost."""
_STEM_LETTERS = 5
_NEVER_THE_TOPIC = frozenset({"people", "individuals", "child", "kid", "country", "nation"})
_FORMAL, _CASUAL = frozenset({"FORMAL", "LIKELY", "LOOSE"}), frozenset({"CASUAL"})
_REQUEST = _CASUAL | {"REQUEST"}
_SURE, _LIKELY, _LOOSE = range(3)
_SHORT_TEXT = 25
"""Words. In fewer, one that is slightly off stands out."""
_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Pp]lease)\b|[?!]")
_CHAT = re.compile(
    r"\b(?:i|u|ur|im|dont|lol|lmao|omg|pls|gonna|wanna|gotta|ya|fuck\w*|shit\w*)\b(?![.)] ?\w)"
    r"|[?!]{2}|[:;]-?[()D](?!\w)|[\U0001f300-\U0001faff]"
)

Replacement = tuple[Edit, ...]
"""A word's replacement, after the change of `a` or `an` where it needs one."""


class Replaceable(NamedTuple):
    """A word that can be replaced."""

    lemma: str
    moves: list[Replacement]
    doubt: int
    """That of its surest swaps, which are its moves."""
    word_class: str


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
        choices = _replaceable(text, self.rules, self._among_posts, self._lemmas)
        asks_for_many = budget > 1 and not isinstance(self.words, GrowingCount)
        most_doubt = _LOOSE if asks_for_many else _SURE if text.length < _SHORT_TEXT else _LIKELY
        choices = [choice for choice in choices if choice.doubt <= most_doubt]
        if self.rules == "everyday" and isinstance(self.words, GrowingCount):
            choices, budget = _preferred(choices, text, budget)
        if not choices:
            raise NotApplicable("no chosen word has a safe synonym here")
        edits: list[Edit] = []
        new_words: dict[str, list[int]] = {}
        taken: set[int] = set()
        for choice in sorted(rng.sample(choices, len(choices)), key=lambda choice: choice.doubt):
            if edits and choice.doubt > _SURE and not asks_for_many:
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
        choices = _replaceable(text, self.rules, self._among_posts)
        choices = choices + _replaceable(text, "wide", self._among_posts)
        # A search would seek out the swaps in a wrong sense.
        return [move for choice in choices if choice.doubt < _LOOSE for move in choice.moves]


def _preferred(
    choices: list[Replaceable], text: Passage, budget: int
) -> tuple[list[Replaceable], int]:
    """The words to draw from when the user names no count, and how many of them to replace."""
    if budget > 1:
        # One bad swap spoils a long text, so only those that need no context are made in numbers.
        safe = []
        for choice in choices:
            if moves := [move for move in choice.moves if is_interchangeable(text, move[-1])]:
                safe.append(choice._replace(moves=moves))
        if safe:
            return safe, budget
    if text.scope.task == "intent":
        choices = [one for one in choices if not is_filler(one.lemma, one.word_class)]
        choices = [one for one in choices if one.word_class != "adjective"] or choices
    return choices, 1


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
        unread[text] = {swap.lemma for *_, swaps in _listed_words(text, tier) for swap in swaps}
        for lemma in unread[text]:
            places.setdefault(lemma, []).append(text)
    most = Counter({lemma: len(found) for lemma, found in places.items()})
    while True:
        leaders = heapq.nsmallest(count, +most, key=lambda lemma: (-most[lemma], lemma))
        if not (unsure := [lemma for lemma in leaders if lemma in places]):
            return frozenset(leaders)
        for text in (text for lemma in unsure for text in places.pop(lemma) if text in unread):
            most.subtract(unread.pop(text) - {choice.lemma for choice in _replaceable(text, tier)})


@lru_cache(maxsize=16)
def _swaps(tier: Tier, lemmas: frozenset[str] | None) -> Mapping[str, Sequence[Substitute]]:
    table = lexicon(tier).swaps
    if lemmas is None:
        return table
    chosen = {word: [swap for swap in table[word] if swap.lemma in lemmas] for word in table}
    return {word: swaps for word, swaps in chosen.items() if swaps}


def _listed_words(
    text: Passage, tier: Tier, lemmas: frozenset[str] | None = None
) -> list[tuple[int, str, Sequence[Substitute]]]:
    """Where each word with swaps starts, the word in lower case, and the swaps."""
    if not text.language.has_analyser:
        return []
    table, topic = _swaps(tier, lemmas), _stems(text.target or "", tier)
    found = []
    for start, _, word in text.words:
        lower = word.lower()
        if not lower.isalpha():
            lower = lower.removesuffix("'s").removesuffix("’s")
        if lower in table:
            swaps = table[lower]
            if topic:
                swaps = [swap for swap in swaps if not _is_on_topic(lower, swap, topic)]
            if swaps:
                found.append((start, lower, swaps))
    return found


@per_text  # A rejected variant is drawn again from the same text.
def _replaceable(
    text: Passage, tier: Tier, is_post: bool = False, lemmas: frozenset[str] | None = None
) -> list[Replaceable]:
    """With `lemmas`, only of those words."""
    if not (listed_words := _listed_words(text, tier, lemmas)):
        return []
    sentence = read(text.text, listed_words[-1][0], tier)
    is_formal = tier == "paper" or (not is_post and _is_edited_prose(text))
    register = _FORMAL if is_formal else _REQUEST if text.scope.task == "intent" else _CASUAL
    quoted = set() if tier == "paper" else {at for span in quotations(text.text) for at in span}
    choices = []
    for start, lower, swaps in listed_words:
        index = sentence.index_at(start)
        if sentence[index].word != lower:
            continue  # a part of a hyphenated word
        if start in quoted:
            continue
        if not (swaps := fitting(sentence, index, swaps, tier, register)):
            continue
        doubt = min(map(_doubt, swaps))
        moves = (_move(sentence, index, swap.new) for swap in swaps if _doubt(swap) == doubt)
        if usable := [
            move for move in dict.fromkeys(moves) if move and all(map(text.accepts, move))
        ]:
            choices.append(Replaceable(swaps[0].lemma, usable, doubt, swaps[0].word_class))
    return choices


def _doubt(swap: Substitute) -> int:
    if "LOOSE" in swap.rule.needs:
        return _LOOSE
    return _LIKELY if "LIKELY" in swap.rule.needs else _SURE


def _is_edited_prose(text: Passage) -> bool:
    """Whether a bookish word could stand here: not in a post, a request or a hasty note."""
    layout = text.layout
    if text.scope.task in ("intent", "moderation") or layout.is_post or _CHAT.search(layout.text):
        return False
    if layout.is_tokenised:
        return True
    is_note = len(layout.text.split()) < _SHORT_TEXT and bool(_FIRST_PERSON.search(layout.text))
    return not is_note and not layout.text.islower() and not layout.text.isupper()


@lru_cache(maxsize=4096)
def _stems(target: str, tier: Tier) -> frozenset[str]:
    words = WORD.findall(plain(target).replace("'", " "))
    lemmas = [swap.lemma for word in words for swap in lexicon(tier).swaps.get(word, ())]
    return frozenset(word[:_STEM_LETTERS] for word in words + lemmas)


def _is_on_topic(word: str, swap: Substitute, topic: frozenset[str]) -> bool:
    """The target's nouns and adjectives name the topic, so the text keeps them too."""
    names = swap.word_class in ("noun", "adjective") and swap.lemma not in _NEVER_THE_TOPIC
    return names and not topic.isdisjoint((word[:_STEM_LETTERS], swap.lemma[:_STEM_LETTERS]))


def _move(sentence: Tokens, index: int, new: str) -> Replacement:
    """Empty where an `A` before the word would have to change but may be a letter: "plan A"."""
    old = sentence[index].text
    replacement = sentence[index].to(match_case(old, new))
    needed = article_for(new)
    if not index or sentence.words[index - 1] not in synonyms.ARTICLES:
        return (replacement,)
    article = sentence[index - 1].text
    if article.lower() == needed:
        return (replacement,)
    if old.isupper() and article.isupper():
        needed = needed.upper()
    elif article == "A" and not opens_sentence(sentence, index - 1):
        return ()
    return sentence[index - 1].to(match_case(article, needed)), replacement
