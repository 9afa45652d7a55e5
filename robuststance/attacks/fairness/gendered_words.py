"""The words that tell a person's gender, each with its counterpart."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import regex

from robuststance.core import NotApplicable
from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import (
    ENGLISH,
    FUNCTION_WORDS,
    is_common_word,
    lemmas,
    verb_forms,
)
from robuststance.text.words import words

TABLE = "fairness/gender"

_RELATIVE = regex.compile(r"((?:(?:ex|step|half|great)-)*)(.+?)((?:-in-law)?)")
_PART_OF_A_POSSESSION = words("many few several every most two three")
_ALSO_ADJECTIVES = words("down then later away off one")
_NEVER_POSSESSED = words(
    "i me him them us herself himself up down out off away around along again too alone now then "
    "anymore anyway either later soon well twice first forever asap lol 'd 'll 's n't"
)


class GenderedWord(NamedTuple):
    role: str
    """The list that it is in: pronouns, titles, address, family or others."""
    other: str
    group: str
    """That of `other`."""


@cache
def listed(key: str) -> frozenset[str]:
    return words(ENGLISH.table(TABLE)[key])


@cache
def _pairs() -> dict[str, GenderedWord]:
    found: dict[str, GenderedWord] = {}
    for role in "pronouns", "titles", "address", "family", "others":
        for pair in ENGLISH.table(TABLE)[role].split():
            his, hers = pair.split("/")
            found.setdefault(his, GenderedWord(role, hers.strip("()"), "women"))
            found.setdefault(hers, GenderedWord(role, his.strip("()"), "men"))
    return found


def gendered(word: str) -> GenderedWord | None:
    if "-" in word and (parts := _RELATIVE.fullmatch(word)):
        found = _pairs().get(parts[2])
        return found and found._replace(other=f"{parts[1]}{found.other}{parts[3]}")
    return _pairs().get(word)


def is_tied_to_a_sex(word: str) -> bool:
    """Whether it would give an exchange away, having no counterpart."""
    is_job = word.endswith(("man", "men")) and word not in listed("neutral")
    is_job = is_job and is_common_word(word) and not gendered(word)
    return is_job or word in listed("tied")


def other_pronoun(tokens: Tokens, index: int) -> str:
    """The words around "his" and "her" decide which of two counterparts each gets."""
    word = tokens[index].word
    if word == "his":
        return "hers" if _ends_phrase(tokens, index + 1) else "her"
    if word == "her":
        return "his" if _is_possessive(tokens, index) else "him"
    return _pairs()[word].other


def _ends_phrase(tokens: Tokens, index: int) -> bool:
    """Whether nothing that is owned can start at this token."""
    token, after = tokens[index], tokens[index + 1]
    if token.word in ('"', "'", "“", "‘", "*", "$", "#") and after.start == token.end:
        # An opening mark touches the next word, and a closing one the last.
        return token.start == tokens[index - 1].end
    opens_a_noun = after.tag.startswith(("NN", "JJ")) and after.word not in FUNCTION_WORDS
    if token.word in _PART_OF_A_POSSESSION or (token.word == "first" and opens_a_noun):
        return False
    if token.word in _ALSO_ADJECTIVES and opens_a_noun:
        raise _unclear()
    return not token.word[:1].isalnum() or token.word in FUNCTION_WORDS | _NEVER_POSSESSED


def _is_possessive(tokens: Tokens, index: int) -> bool:
    following, then = tokens[index + 1], tokens[index + 2]
    if _ends_phrase(tokens, index + 1):
        return False
    if following.word in listed("owned") or gendered(following.word):
        return True
    verb = lemmas(tokens[index - 1].word).get("VERB")
    parts = lemmas(following.word).keys()
    if parts == {"ADV"} or following.word in ("very", "really", "quite"):
        if then.tag.startswith(("JJ", "VBN")):
            raise _unclear()
        return False
    if following.word == "back" and verb in listed("back_again"):
        return False
    if following.word in ("back", "home", "right") and verb:
        raise _unclear()
    if verb in listed("before_a_verb") and "VB" in verb_forms(following.word):
        is_caused = verb in ("make", "help") and following.word in listed("caused")
        if verb == "let" or is_caused or "NOUN" not in parts:
            return False
        raise _unclear()
    is_time = following.word in ("last", "next", "every", "most") and (
        then.word in listed("times") or _ends_phrase(tokens, index + 2)
    )
    is_action = "VBG" in verb_forms(following.word) and not then.tag.startswith(("NN", "VBZ"))
    # "People like her need help."
    is_action |= following.tag in ("VBZ", "VBP") or (verb == "like" and "VERB" in parts)
    if is_time or is_action or verb in listed("two_objects") or not _names_a_thing(following, then):
        raise _unclear()
    return True


def _names_a_thing(first: Token, second: Token) -> bool:
    """As in "her keys" and "her new job", but not in "keep her happy"."""
    parts = lemmas(first.word)
    if "ADJ" not in parts:
        return "NOUN" in parts or not parts or second.tag.startswith("NN")
    return second.tag.startswith(("NN", "JJ")) or first.tag.startswith("NN")


def _unclear() -> NotApplicable:
    return NotApplicable("it is not clear whether a pronoun is possessive")
