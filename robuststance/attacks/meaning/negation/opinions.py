"""Finds the opinions of `opinions.toml` in a review, each in the sense that its noun gives it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import BE, ENGLISH
from robuststance.text.words import words

_WORD_CLASSES = ("phrases", "adjectives", "adverbs", "nouns", "leaning")
_CLITIC = regex.compile(r"(?=n't|'(?:s|m|re|ve|d|ll)\b)")
_CLAUSE_START, _CLAUSE_END = r"(?<=^ |[^\w ] )", r"(?=$|[^\w']|and )"
_AFTER_A_VERB = words("DT PRP PRP$ IN RP TO")
_AFTER_AN_ADJECTIVE = words("as with by for at than")


class Opposites(NamedTuple):
    word_class: str
    kinds: frozenset[str]
    """Of the nouns that the opinion may be of."""
    praises: bool
    choices: tuple[str, ...]
    context: str


def key_of(phrase: str) -> tuple[str, ...]:
    """Its words as the analyser splits them."""
    return tuple((_CLITIC.sub(" ", phrase) if "'" in phrase else phrase).split())


@cache
def listed(key: str) -> frozenset[str]:
    return words(ENGLISH.table("opinions")[key])


@cache
def noun_kinds() -> dict[str, str]:
    kinds = ENGLISH.table("opinions")["kinds"]
    return {noun: kind for kind, nouns in kinds.items() for noun in nouns.split()}


@cache
def table() -> dict[tuple[str, ...], list[Opposites]]:
    """By an opinion's words, in the order of the file."""
    found: dict[tuple[str, ...], list[Opposites]] = {}
    for word_class in _WORD_CLASSES:
        for kinds, scales in ENGLISH.table("opinions")[word_class].items():
            for praise, blame, *context in scales:
                for own, other in (praise, blame), (blame, praise):
                    written = other.partition("|")[0].replace("~", "").split()
                    choices = tuple(each.replace("_", " ") for each in written)
                    opposites = Opposites(
                        word_class, words(kinds), own is praise, choices, "".join(context)
                    )
                    for entry in own.replace("|", " ").split():
                        if not entry.startswith("~"):
                            found.setdefault(key_of(entry.replace("_", " ")), []).append(opposites)
    return found


@cache
def _longest_from() -> dict[str, int]:
    """The most words in an opinion, by its first."""
    return {key[0]: len(key) for key in sorted(table(), key=len)}


@cache
def _context_patterns(context: str) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    """For the words before a phrase, and those after it. Every word is followed by a space."""
    before, _, after = context.format_map(ENGLISH.table("opinions")["patterns"]).partition("_")
    before = before.strip().replace("<", _CLAUSE_START)
    after = after.strip().replace(">", _CLAUSE_END)
    return regex.compile(rf"(?<= ){before} ?$"), regex.compile(rf"{after}(?: |(?<=^| ))")


class Opinion(NamedTuple):
    first: int
    last: int
    opposites: Opposites
    span: range
    """With the words around it that its phrase needs."""


def find_opinions(sentence: Tokens, is_tokenised: bool) -> Iterator[Opinion]:
    index = 0
    while index < len(sentence.tokens):
        if opinion := next(_opinions_at(sentence, index, is_tokenised), None):
            yield opinion
            index = opinion.last
        index += 1


def _opinions_at(sentence: Tokens, first: int, is_tokenised: bool) -> Iterator[Opinion]:
    end = min(first + _longest_from().get(sentence[first].word, 0), len(sentence.tokens))
    for last in range(end - 1, first - 1, -1):
        senses = table().get(tuple(sentence.words[first : last + 1]))
        if not senses or _is_fixed(sentence, first, last):
            continue
        kinds = _kinds(sentence, first, last, is_tokenised)
        fitting = [each for each in senses if each.word_class == "phrases"]
        fitting += (each for kind in kinds for each in senses if kind in each.kinds)
        for sense in fitting:
            span = _span(sentence, first, last, sense.context)
            if span and (sense.context or _judges(sentence, first, last, sense.word_class)):
                yield Opinion(first, last, sense, span)


def _span(sentence: Tokens, first: int, last: int, context: str) -> range | None:
    if not context:
        return range(first, last + 1)
    leading, trailing = _context_patterns(context)
    before = leading.search(" ".join(["", *sentence.words[:first], ""]))
    after = trailing.match(" ".join([*sentence.words[last + 1 :], ""]))
    if not before or not after:
        return None
    return range(first - len(before[0].split()), last + 1 + len(after[0].split()))


def _kinds(sentence: Tokens, first: int, last: int, is_tokenised: bool) -> tuple[str, ...]:
    """What the words may describe, the likeliest first. Critics' texts come tokenised."""
    known = noun_kinds()
    nouns = _nouns_after(sentence, last) or [
        token for token in sentence.tokens[:first] if _is_noun(token)
    ]
    # "Sound quality" is of the sound, and "the view from our balcony" of the view.
    kind = next((known[noun.word] for noun in reversed(nouns) if noun.word in known), None)
    if is_tokenised or any(known.get(word) == "works" for word in sentence.words):
        is_customers = kind in ("food", "staff", "places", "apps")
        return (kind, "any", "works") if kind and is_customers else ("works", "any")
    if kind:
        return kind, "any"
    return ("things", "any") if nouns else ("things", "unnamed", "any", "works")


def _is_noun(token: Token) -> bool:
    return token.word in noun_kinds() or (token.tag[:2] == "NN" and (token.word,) not in table())


def _nouns_after(sentence: Tokens, last: int) -> list[Token]:
    """Those of "friendly and helpful hotel staff", unless the word ends "the food was good"."""
    if sentence[last + 1].word in ("and", ",") and _is_predicate(sentence, last):
        return []
    index = last + 1
    while sentence[index].word in ("and", ",", "little") or (sentence[index].word,) in table():
        index += 1
    nouns = []
    while _is_noun(sentence[index]):
        nouns.append(sentence[index])
        index += 1
    return nouns


def _is_predicate(sentence: Tokens, index: int) -> bool:
    index -= 1
    while sentence[index].word in listed("degree"):
        index -= 1
    return sentence[index].word in BE


def _is_fixed(sentence: Tokens, first: int, last: int) -> bool:
    """Whether the words are part of an idiom or a title."""
    before, token = sentence[first - 1], sentence[first]
    may_open = before.word in ("i", "a") or before.word in listed("degree")
    if token.text.istitle() and before.text.istitle() and not may_open:
        return True
    return first == last and any(
        "_".join(sentence.words[start:end]) in listed("fixed")
        for start in range(max(0, first - 2), first + 1)
        for end in range(last + 1, last + 4)
    )


def _judges(sentence: Tokens, first: int, last: int, word_class: str) -> bool:
    """Whether the words are used in the class that the table means."""
    before, token, after = sentence[first - 1], sentence[first], sentence[last + 1]
    if word_class == "nouns":
        article = first - 1
        while sentence[article].tag in ("JJ", "RB") or (sentence[article].word,) in table():
            article -= 1
        return sentence[article].word in ("a", "an") and after.tag not in ("NN", "NNS")
    if word_class == "adverbs":
        ends = (not after.word or after.tag == "CC") and before.tag != "PRP"
        return ends or after.tag in ("VBN", "VBD") or after.word.endswith("ed")
    if word_class == "phrases":
        return after.word != "to" and (token.word not in ("rocks", "rules") or not after.word)
    goes_on = after.tag in _AFTER_A_VERB and after.word not in _AFTER_AN_ADJECTIVE
    is_verb = before.word == "to" or (token.word.endswith(("ing", "ed")) and goes_on)
    is_noun = token.word == "fun" and before.word in ("of", "the", "have", "had", "much")
    is_noun = is_noun or (before.word in ("a", "an") and not after.word[:1].strip(".!"))
    is_pity = token.word == "poor" and after.tag == "NNP"
    if is_verb or is_noun or is_pity or after.word == "of" or before.word == "too":
        return False
    return not _describes_subject(sentence, last)


def _describes_subject(sentence: Tokens, last: int) -> bool:
    """In "the cold noodles were awful", the first adjective names a dish."""
    index = last + 1
    while _is_noun(sentence[index]):
        index += 1
    return index > last + 1 and sentence[index].word in ("is", "are", "was", "were")
