"""Rewrites from the phrase table in attacks/templates/phrases.toml."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from zlib import crc32

from robuststance.attacks.banks import Bank, read_data
from robuststance.attacks.clauses import BE, DO, MODALS, Sentence
from robuststance.attacks.spans import is_negator, match_case
from robuststance.attacks.vocabulary import inflect, lemmas, verb_forms, words
from robuststance.core import Edit

_LONGEST = 5
_OBJECT_TAGS = ("DT", "JJ", "NN", "PRP")
# `provides us with`, `causes it to`, `prevents them from`: another verb would need other words.
_COMPLEMENTS = words("with from as into")
_DEGREES = words("quite very so too a an the awful whole how what")


@cache
def _table(section: str, bank: Bank) -> dict[str, list[str]]:
    entries: dict[str, list[str]] = read_data("phrases")[section]
    return {
        phrase: options
        for phrase, options in entries.items()
        if bank == "all" or (bank == "unseen") == (crc32(phrase.encode()) % 4 == 0)
    }


def phrase_rewrites(sentence: Sentence, bank: Bank) -> Iterator[list[Edit]]:
    for index, token in enumerate(sentence.tokens):
        if index and token.text.istitle():  # Part of a name or a title.
            continue
        form = _verb_form(sentence, index)
        for section, fits in _VERB_SECTIONS.items() if form else _OTHER_SECTIONS.items():
            head = lemmas(token.word)["VERB"] if form else token.word
            for end in range(min(index + _LONGEST, len(sentence.tokens)), index, -1):
                phrase = " ".join([head, *sentence.words[index + 1 : end]])
                if options := _table(section, bank).get(phrase):
                    if fits(sentence, index, end):
                        yield from _replacements(sentence, index, end, options, form)
                    break


def _replacements(
    sentence: Sentence, start: int, end: int, options: list[str], form: str | None
) -> Iterator[list[Edit]]:
    first, before = sentence[start], sentence[start - 1].word
    for option in options:
        if before in ("a", "an") and (before == "an") != (option[0] in "aeiou"):
            continue
        if option.startswith("not ") and before not in BE:
            continue
        head, space, rest = option.partition(" ")
        new = inflect(head, form) + space + rest if form else option
        yield [Edit(first.start, sentence[end - 1].end, match_case(first.text, new))]


def _verb_form(sentence: Sentence, index: int) -> str | None:
    """The tag of a word that is surely an active verb."""
    token, before = sentence[index], sentence[sentence.skip_adverbs(index - 1, -1)]
    forms = verb_forms(token.word)
    follows_operator = before.word in MODALS | DO or (before.word == "to" and token.tag == "VB")
    if "VB" in forms and (follows_operator or index == sentence.verb):
        return "VB"
    if "VBZ" in forms and (index == sentence.verb or token.tag == "VBZ"):
        return "VBZ"
    return "VBG" if "VBG" in forms and (before.word in BE or before.tag == "IN") else None


def _has_plain_object(sentence: Sentence, start: int, end: int) -> bool:
    if not sentence[end].tag.startswith(_OBJECT_TAGS) or sentence[end].word in ("more", "less"):
        return False
    if sentence[start - 1].is_adverb and not is_negator(sentence[start - 1].word):
        return False
    for index in range(end + 1, len(sentence.tokens)):
        token, before = sentence[index], sentence[index - 1]
        takes_infinitive = token.word == "to" and "VB" in verb_forms(sentence[index + 1].word)
        if token.word in _COMPLEMENTS or takes_infinitive or token.tag == "VBG":
            return False
        if before.is_nominal and token.tag in ("DT", "VB", "VBP", "VBZ", "MD"):
            return False  # A second object, or a clause.
        if token.tag in ("IN", "WDT", "WP", ",") and token.word != "of":
            break
    has_two_objects = sentence[end].tag in ("PRP", "NNS") and sentence[end + 1].tag.startswith(
        _OBJECT_TAGS
    )
    return not has_two_objects


def _has_object(sentence: Sentence, start: int, end: int) -> bool:
    return (
        end > start + 1
        or sentence[end].tag.startswith(_OBJECT_TAGS)
        or sentence[end].word == "that"
    )


def _is_predicate(sentence: Sentence, start: int, end: int) -> bool:
    if sentence[start - 1].word not in BE | {"be", "been", "being"}:
        return False
    if sentence[end - 1].tag in ("IN", "TO"):
        return True
    is_joined = sentence[end].word in (",", "or", "and", "enough", "&")
    return not is_joined and not sentence[end].tag.startswith(("NN", "JJ"))


def _stands_free(sentence: Sentence, start: int, end: int) -> bool:
    """Not where a neighbour belongs to the phrase, as in `young people who` or `the very end`."""
    first, before, after = sentence[start], sentence[start - 1], sentence[end]
    if before.word == "-" or after.word == "-" or (after.text.istitle() and end == start + 1):
        return False
    is_modified = before.tag in ("JJ", "DT", "CD", "PRP$", "POS") or before.word in _DEGREES
    if first.word in (
        "people",
        "cheaper",
        "very",
        "free",
        "capital",
        "economic",
        "many",
        "a",
        "lots",
    ):
        return not is_modified and not (first.word == "very" and is_negator(before.word))
    return first.word != "the" or end - start < 3 or not after.tag.startswith("NN")


_Fits = Callable[[Sentence, int, int], bool]
_VERB_SECTIONS: dict[str, _Fits] = {"transitive": _has_plain_object, "verbs": _has_object}
_OTHER_SECTIONS: dict[str, _Fits] = {"predicates": _is_predicate, "phrases": _stands_free}
