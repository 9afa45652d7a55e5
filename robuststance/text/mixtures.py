"""Which language one text is in, where a file may hold several."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from robuststance.core import Edit, Example, Kind, Scope, Variant
from robuststance.text.language import (
    Language,
    load_language,
    prose_words,
    shipped_codes,
    shipped_languages,
)


@lru_cache(maxsize=4096)
def language_of(text: str, main: str, mixed: bool) -> Language | None:
    """The file's main language, a shipped one that fits better, or None for any other.

    A text that could be in several gets the main one, unless the file is `mixed`.
    """
    words = prose_words(text)
    found = _by_word_lists(text, words, load_language(main), mixed)
    if found and found.is_shipped and mixed and _may_be_a_relative(found, words):
        return found if detect(text) in shipped_codes() else None
    return found


def detect(text: str) -> str:
    """The code of one of about a hundred languages. The first call takes a second."""
    from py3langid import classify

    return str(classify(" ".join(prose_words(text)))[0])


def rules_for(text: str, scope: Scope) -> Language:
    """The language whose keyboard, negators and word list apply to the text."""
    return language_of(text, scope.language, scope.mixed) or load_language(scope.language)


def variant_in(scope: Scope, example: Example, edits: Sequence[Edit], kind: Kind) -> Variant:
    """The variant, to be checked in the language of the text that was edited."""
    edited = example.side(edits[0].side) if edits else example.text
    return Variant.of(example, edits, kind, rules_for(edited, scope).source)


def _may_be_a_relative(language: Language, words: Sequence[str]) -> bool:
    """Most words of a short Portuguese text are Spanish words too."""
    own = language.listed("own_words").intersection(words)
    return len(own) < 2 and not all(map(language.is_word, words))


def _by_word_lists(
    text: str, words: Sequence[str], usual: Language, mixed: bool
) -> Language | None:
    rivals = [language for language in shipped_languages() if language is not usual]
    if not mixed:
        # So an English file does not pay for reading the other word lists.
        rivals = [rival for rival in rivals if _has_word_of(rival, words, usual)]
        if not rivals:
            return usual if usual.recognises(text) else None
    first, second, *_ = sorted([usual, *rivals], key=lambda one: -_evidence(one, words))
    if first is usual and (not mixed or not usual.listed("own_words").isdisjoint(words)):
        return usual if usual.recognises(text) else None
    lead = _evidence(first, words)
    is_clear = lead > max(_evidence(second, words), len(words) / 2)
    return first if is_clear and first.recognises(text) else None


def _has_word_of(rival: Language, words: Sequence[str], usual: Language) -> bool:
    telling = rival.listed("own_words").intersection(words)
    if not telling or len(telling) <= len(usual.listed("own_words").intersection(words)):
        return False
    return len(telling) > 1 or not all(map(usual.is_word, telling))


def _evidence(language: Language, words: Sequence[str]) -> int:
    own, foreign = language.listed("own_words"), language.listed("foreign_words")
    return sum(
        2 if word in own else word not in foreign and language.is_word(word) for word in words
    )
