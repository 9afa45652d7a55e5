"""The words of an English text that have a synonym which fits there."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from robuststance.attacks.synonyms.context import fitting
from robuststance.attacks.synonyms.lexicon import Substitute, Tier, lexicon
from robuststance.attacks.synonyms.neighbours import opens_sentence, read
from robuststance.checks import synonyms
from robuststance.core import (
    Edit,
)
from robuststance.text.caching import per_text
from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import article_for
from robuststance.text.passage import Passage
from robuststance.text.quotations import quotations
from robuststance.text.words import WORD, match_case, plain

_STEM_LETTERS = 5
_NEVER_THE_TOPIC = frozenset({"people", "individuals", "child", "kid", "country", "nation"})
_FORMAL, _CASUAL = frozenset({"FORMAL", "LIKELY", "LOOSE"}), frozenset({"CASUAL"})
_REQUEST = _CASUAL | {"REQUEST"}
SURE, LIKELY, LOOSE = range(3)
SHORT_TEXT = 25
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


@lru_cache(maxsize=16)
def _swaps(tier: Tier, lemmas: frozenset[str] | None) -> Mapping[str, Sequence[Substitute]]:
    table = lexicon(tier).swaps
    if lemmas is None:
        return table
    chosen = {word: [swap for swap in table[word] if swap.lemma in lemmas] for word in table}
    return {word: swaps for word, swaps in chosen.items() if swaps}


def listed_words(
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
def replaceable(
    text: Passage, tier: Tier, is_post: bool = False, lemmas: frozenset[str] | None = None
) -> list[Replaceable]:
    """With `lemmas`, only of those words."""
    if not (listed := listed_words(text, tier, lemmas)):
        return []
    sentence = read(text.text, listed[-1][0], tier)
    is_formal = tier == "paper" or (not is_post and _is_edited_prose(text))
    register = _FORMAL if is_formal else _REQUEST if text.scope.task == "intent" else _CASUAL
    quoted = set() if tier == "paper" else {at for span in quotations(text.text) for at in span}
    choices = []
    for start, lower, swaps in listed:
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
        return LOOSE
    return LIKELY if "LIKELY" in swap.rule.needs else SURE


def _is_edited_prose(text: Passage) -> bool:
    """Whether a bookish word could stand here: not in a post, a request or a hasty note."""
    layout = text.layout
    if text.scope.task in ("intent", "moderation") or layout.is_post or _CHAT.search(layout.text):
        return False
    if layout.is_tokenised:
        return True
    is_note = len(layout.text.split()) < SHORT_TEXT and bool(_FIRST_PERSON.search(layout.text))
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
