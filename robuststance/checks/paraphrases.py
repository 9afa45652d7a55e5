"""What a model's paraphrase must keep, where an NLI judge often fails to notice the loss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import regex
from rapidfuzz.distance import Levenshtein

from robuststance.checks.noise import same_negators
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Variant
from robuststance.text.english.vocabulary import FUNCTION_WORDS, is_common_word, lemmas
from robuststance.text.language import Language, load_language
from robuststance.text.words import ALPHANUMERIC, find_words, plain, words

_NOTIONS = "notions"
_LEAST_CHANGE, _ENOUGH_WORDS = 0.2, 5
_LONGEST_RATIO = 1.7
_INNER_CAPITAL = regex.compile(r"(?<=[\p{L}\p{N},] )\p{Lu}[\p{L}\p{M}]++")
_SOUGHT = regex.compile(r"\b(?:which|what) (?:(?:kind|type|sort)s? of )?(\w+)")
_SYMBOL = regex.compile(r"[\p{So}\p{Sc}%]")
_SHORTEST_CONTENT_WORD = 5
_EMPTY_WORDS = FUNCTION_WORDS | words(
    "tell show give know like want need wondering been being able"
)

_Comparison = Callable[[str, str, Language], bool]


def _check(reason: str) -> Callable[[_Comparison], Callable[[Variant], str | None]]:
    """Makes a check of a function that says whether a text and its paraphrase agree."""

    def decorate(agree: _Comparison) -> Callable[[Variant], str | None]:
        def check(variant: Variant) -> str | None:
            language = load_language(variant.language)
            agreed = all(agree(*texts, language) for texts in variant.changed_texts())
            return None if agreed else reason

        return check

    return decorate


@_check("too few words changed")
def has_other_words(before: str, after: str, language: Language) -> bool:
    return _is_far(before, after) or min(_exchanged(before, after)) > 1


@_check("too few words changed")
def has_another_word(before: str, after: str, language: Language) -> bool:
    return _is_far(before, after) or min(_exchanged(before, after)) > 0


@_check("the length changed too much")
def is_of_like_length(before: str, after: str, language: Language) -> bool:
    shorter, longer = sorted((len(before), len(after)))
    return longer <= _LONGEST_RATIO * shorter + 10


@_check("something was left out")
def says_as_much(before: str, after: str, language: Language) -> bool:
    lost, added = _exchanged(before, after)
    return lost <= added + 1


@_check("a name or a rare word was lost or made up")
def same_names(before: str, after: str, language: Language) -> bool:
    old, new = _words(before), _words(after)
    return set(_names(before, language)) <= set(new) and set(_names(after, language)) <= set(old)


@_check("a number, a date or a symbol changed")
def same_figures(before: str, after: str, language: Language) -> bool:
    listed = _listed("verbatim", language)

    def figures(text: str) -> set[str]:
        found = {word for word in _words(text) if word in listed or not word.isalpha()}
        return found.union(_SYMBOL.findall(text))

    return figures(before) == figures(after)


@_check("another question is asked")
def same_question(before: str, after: str, language: Language) -> bool:
    sought = [_SOUGHT.findall(text.casefold()) for text in (before, after)]
    old, new = ({word[:4] for word in found if word not in _EMPTY_WORDS} for found in sought)
    return (old == new or not old or not new) and _same_notions("asked", before, after, language)


@_check("a quantifier changed")
def same_quantifiers(before: str, after: str, language: Language) -> bool:
    return _same_notions("quantity", before, after, language)


@_check("the register changed")
def same_register(before: str, after: str, language: Language) -> bool:
    return _same_notions("register", before, after, language)


@_check("people or places changed roles")
def same_roles(before: str, after: str, language: Language) -> bool:
    def following(end: str, text: str) -> set[str]:
        leading = _listed(end, language)
        return {word for previous, word in pairwise(_words(text)) if previous in leading}

    (sources, goals), (new_sources, new_goals) = (
        (following("before_source", text), following("before_goal", text))
        for text in (before, after)
    )
    turned = ((sources - goals) & new_goals) | ((goals - sources) & new_sources)
    turned -= language.listed("own_words")
    return not turned and _same_notions("person", before, after, language)


@_check("a word is repeated")
def repeats_nothing(before: str, after: str, language: Language) -> bool:
    old, new = Counter(_words(before)), Counter(_words(after))
    return not any(new[word] > 1 and len(word) >= _SHORTEST_CONTENT_WORD for word in new - old)


RULES = (
    has_other_words,
    is_of_like_length,
    says_as_much,
    same_figures,
    same_names,
    same_negators,
    same_question,
    same_quantifiers,
    same_roles,
    same_register,
    repeats_nothing,
    clean_joins,
)
ONE_WORD_RULES = (has_another_word, *RULES[1:])


def _words(text: str) -> list[str]:
    return list(ALPHANUMERIC.findall(text.casefold()))


def _is_far(before: str, after: str) -> bool:
    old, new = _words(before), _words(after)
    return Levenshtein.distance(old, new) >= min(_LEAST_CHANGE * len(old), _ENOUGH_WORDS)


def _exchanged(before: str, after: str) -> list[int]:
    """How many content words were lost, and how many added."""
    old, new = (Counter(_words(text)) for text in (before, after))
    return [
        sum(len(word) > 2 and word not in _EMPTY_WORDS for word in changed)
        for changed in (old - new, new - old)
    ]


def _names(text: str, language: Language) -> Iterator[str]:
    """Only English tells a name by its capital, or by its absence from the dictionary."""
    if not language.has_analyser:
        return
    yield from map(str.casefold, _INNER_CAPITAL.findall(text))
    ordinary = _listed("ordinary", language)
    for word in find_words(plain(text)):
        is_known = word in ordinary or lemmas(word) or is_common_word(word)
        if word.isalpha() and len(word) > 2 and not is_known:
            yield word.casefold()


def _notions(language: Language) -> dict[str, Any]:
    return language.table(_NOTIONS) if language.has(_NOTIONS) else {}


@cache
def _listed(key: str, language: Language) -> frozenset[str]:
    return words(_notions(language).get("words", {}).get(key, ""))


def _same_notions(kind: str, before: str, after: str, language: Language) -> bool:
    texts = plain(before), plain(after)
    return all(
        not any(map(marks.search, texts)) or all(map(accepted.search, texts))
        for marks, accepted in _patterns(kind, language)
    )


@cache
def _patterns(kind: str, language: Language) -> list[tuple[Any, Any]]:
    def either(*listings: str) -> Any:
        phrases = [phrase for listing in listings if listing for phrase in listing.split(", ")]
        return regex.compile(r"\b\L<phrases>\b", phrases=phrases)

    notions = _notions(language).get(kind, {}).values()
    return [(either(one["marks"]), either(one["marks"], one.get("also", ""))) for one in notions]
