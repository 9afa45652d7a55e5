"""Patterns over tagged tokens, in the notation that attacks/en/rewordings/grammar.toml explains.

A sentence is written out as one string that holds each token's labels, and a pattern becomes a
regular expression over that string.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

from robuststance.text.english.clauses import Sentence
from robuststance.text.english.kinds import COMMANDS, gives_order
from robuststance.text.english.tagging import TOKEN
from robuststance.text.english.vocabulary import (
    AUXILIARIES,
    BE,
    DO,
    ENGLISH,
    HAVE,
    MODALS,
    is_negator,
    lemmas,
    verb_forms,
)
from robuststance.text.words import words

_OPEN, _CLOSE = "\x02", "\x03"
_INSIDE = f"[^{_CLOSE}]*"
_PIECE = re.compile(r"\(\?[=!]|\{\w+\}|[()\[\]|]|[?*+]|[^\s()\[\]|?*+]+")
_FIGURE = re.compile(r"[\d.,:]*\d(?:am|pm)?")
_OPERATORS = {"(": "(?:", "[": "(?P<span>", "]": ")"}
_CLAUSE_BREAKS = words(", ; : - -- – — but so")
_NO_NAMES = words("i atm atms tv ac id")
_PARTS = {"NN": "NOUN", "JJ": "ADJ", "RB": "ADV", "VB": "VERB"}
_TAKE_BASE_FORM = MODALS | DO
_BEFORE_VERB = words("i you we they u who please")
_BEFORE_INFINITIVE = words(
    "want need like have how able unable way possible trying tried wish hoping looking you steps"
)


class LabelledSentence:
    def __init__(self, sentence: Sentence, quotations: Sequence[tuple[int, int]]) -> None:
        self.sentence = sentence
        first, last = sentence[0].start, sentence.tokens[-1].end
        self.quotations = [
            (start, end) for start, end in quotations if start < last and first < end
        ]
        self.forms = [
            _verb_form(sentence, index) if verb_forms(word) else None
            for index, word in enumerate(sentence.words)
        ]
        """The tag of each token that is surely an active verb."""
        self.verbatim: set[int] = set()
        """The tokens that are in a name or a quotation."""
        tokens = ["START EDGE", *self._labels(), "END EDGE"]
        self.text = f"{_CLOSE}{_OPEN} " + f" {_CLOSE}{_OPEN} ".join(tokens) + f" {_CLOSE}"
        self.labels = frozenset(self.text.split())

    def span(self, found: re.Match[str], group: str) -> tuple[int, int]:
        """The indices of the tokens that a group matched."""
        start, end = found.span(group)
        return self.text.count(_OPEN, 0, start) - 1, self.text.count(_OPEN, 0, end) - 1

    def _labels(self) -> Iterator[str]:
        sentence, is_negated, after_break = self.sentence, False, False
        for index, (at, _, text, word, tag) in enumerate(sentence.tokens):
            labels = _token_labels(word, tag)
            if opens := index in (0, sentence.opening):
                labels += (
                    " FIRST OPENING ORDER" if gives_order(sentence, index) else " FIRST OPENING"
                )
            elif after_break:
                labels += " FIRST"
            if (text[1:2] if opens else text[0]).isupper() and word not in _NO_NAMES:
                labels += " NAME"
                self.verbatim.add(index)
            if self.forms[index]:
                labels += " ~" + lemmas(word)["VERB"]
            if index == sentence.verb:
                labels += " MAIN"
            if any(start <= at < end for start, end in self.quotations):
                labels += " QUOTED"
                self.verbatim.add(index)
            if is_negated:
                labels += " NEGATED"
            yield f"{labels} ASKED" if sentence.is_question else labels
            is_negated, after_break = is_negated or is_negator(word), word in _CLAUSE_BREAKS


class Pattern:
    def __init__(self, source: str) -> None:
        self.pieces = list(_pieces(source))
        self.words = list(_needed_words(self.pieces))
        """Those of `needs` that are spelled out in the pattern itself, to index it by."""

    @cached_property
    def needs(self) -> list[frozenset[str]]:
        """Sets of labels, of each of which a sentence must have one. Most rules fail on this."""
        return sorted({*self.words, *_needed_labels(iter(self.pieces))}, key=_commonness)

    def matches(self, sentence: LabelledSentence) -> list[re.Match[str]]:
        found, position = [], 0
        while match := self.expression.search(sentence.text, position):
            found.append(match)
            position = max(match.end() - 1, match.start() + 1)
        return found

    @cached_property
    def expression(self) -> re.Pattern[str]:
        """It opens with the end of the token before, so that a search skips to each of those."""
        return re.compile(f"{_CLOSE}(?:{''.join(map(_translated, self.pieces))})")


def _pieces(source: str) -> Iterator[str]:
    for piece in _PIECE.findall(source):
        if piece == "I" or ("'" in piece[1:] and "/" not in piece and "!" not in piece):
            yield from TOKEN.findall(piece.lower())
        else:
            yield piece


def _needed_words(pieces: list[str]) -> Iterator[frozenset[str]]:
    depth = 0
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=True):
        if piece.startswith("("):
            depth += 1
        elif piece == ")":
            depth -= 1
        word = piece.partition("&")[0]
        if not depth and word.islower() and word[0] != "!" and following not in ("?", "*"):
            yield frozenset(word.split("/"))


def _needed_labels(pieces: Iterator[str]) -> list[frozenset[str]]:
    """Reads to the end of the group that has been opened."""
    options: list[list[frozenset[str]]] = [[]]
    last: list[frozenset[str]] = []
    for piece in pieces:
        if piece in (")", "]"):
            break
        if piece not in ("?", "*"):
            options[-1] += last
        last = []
        if piece == "|":
            options.append([])
        elif piece[0] in "([":
            inside = _needed_labels(pieces)
            last = [] if piece == "(?!" else inside
        elif piece not in ("?", "*", "+"):
            last = _needed_by(piece)
    options[-1] += last
    if len(options) == 1:
        return options[0]
    rarest = [min(option, key=_commonness) for option in options if option]
    return [frozenset().union(*rarest)] if all(options) else []


@cache
def _needed_by(piece: str) -> list[frozenset[str]]:
    phrases = ENGLISH.table("rewordings/grammar")["phrases"]
    if piece[0] == "{":
        return _needed_by(piece[1:-1].rstrip("23"))
    head, joint, rest = piece.partition("&")
    if head in phrases:
        return _needed_labels(_pieces(phrases[head] + joint + rest))
    tests = (test.split("/") for test in piece.split("&") if test[0] != "!")
    return [frozenset("i" if label == "I" else label for label in test) for test in tests]


def _commonness(labels: frozenset[str]) -> int:
    """A rough guess, which only decides what is tested first."""
    classes = ENGLISH.table("rewordings/grammar")["words"]
    return sum(1 if label.islower() else 3 if label in classes else 10 for label in labels)


@cache
def _translated(piece: str) -> str:
    phrases = ENGLISH.table("rewordings/grammar")["phrases"]
    if piece in phrases:
        return f"(?:{''.join(map(_translated, _pieces(phrases[piece])))})"
    if piece[0] == "{":
        return f"(?P<{piece[1:-1]}>{_translated(piece[1:-1].rstrip('23'))})"
    if piece[0] in "()[]|?*+":
        return _OPERATORS.get(piece, piece)
    head, joint, rest = piece.partition("&")
    if head in phrases:
        return _translated(phrases[head] + joint + rest)
    tests = piece.split("&")
    looks = [f"(?={_INSIDE} (?:{_either(test)}) )" for test in tests if test[0] != "!"]
    if barred := "/".join(test[1:] for test in tests if test[0] == "!"):
        looks.append(f"(?!{_INSIDE} (?:{_either(barred)}) )")
    return f"(?:{_OPEN}{''.join(looks)}{_INSIDE}+{_CLOSE})"


def _either(labels: str) -> str:
    return "|".join("i" if label == "I" else re.escape(label) for label in labels.split("/"))


@cache
def _classes() -> dict[str, list[str]]:
    listed = {
        name: words(text) for name, text in ENGLISH.table("rewordings/grammar")["words"].items()
    }
    listed |= {"AUX": AUXILIARIES, "BE": BE, "MODAL": MODALS, "COMMAND": COMMANDS}
    found: dict[str, list[str]] = {}
    for name, members in listed.items():
        for word in members:
            found.setdefault(word, []).append(name)
    return found


@lru_cache(maxsize=50_000)
def _token_labels(word: str, tag: str) -> str:
    if word[0] in "#@" or "://" in word:
        return "TAG"
    tag = "CD" if _FIGURE.fullmatch(word) else tag
    return " ".join(f"{_word_labels(word)} {tag} {_PARTS.get(tag[:2], '')}".split())


def _word_labels(word: str) -> str:
    if not word.isprintable():
        return "MARK"
    parts = lemmas(word)
    labels = [word, *_classes().get(word, ()), *(f"CAN_{x}" for x in (*parts, *verb_forms(word)))]
    if len(parts) == 1:
        labels.append(f"ONLY_{next(iter(parts))}")
    if not word.lstrip("'")[:1].isalnum() and word not in "$£€%":
        labels.append("MARK")
    if is_negator(word):
        labels.append("NEGATOR")
    if word.endswith("s"):
        labels.append("ENDS_IN_S")
    return " ".join(labels)


def _verb_form(sentence: Sentence, index: int) -> str | None:
    token = sentence[index]
    forms = verb_forms(token.word)
    at = sentence.skip_adverbs(index - 1, -1)
    before, earlier = sentence[at], sentence[at - 1].word
    is_main = index == sentence.verb
    # The tagger takes many a command for a noun, as in `how to book`.
    is_infinitive = token.tag == "VB" or (token.word in COMMANDS and earlier in _BEFORE_INFINITIVE)
    follows_auxiliary = (
        before.word in _TAKE_BASE_FORM
        or (before.word == "to" and is_infinitive)
        or (earlier, before.word) == ("help", "me")
    )
    if "VB" in forms and (follows_auxiliary or is_main or before.word in _BEFORE_VERB):
        # `I put` may be past.
        return "VB" if "VBD" not in forms or follows_auxiliary or sentence.is_question else None
    if "VB" in forms and index == sentence.opening and gives_order(sentence, index):
        return "VB"
    if "VBZ" in forms and (is_main or token.tag == "VBZ"):
        return "VBZ"
    if "VBN" in forms and before.word in HAVE:
        return "VBN"
    if "VBD" in forms and (is_main or before.word in _BEFORE_VERB | {"he", "she"}):
        return "VBD"
    takes_gerund = before.word in BE or before.tag == "IN" or before.word in ("mind", "help")
    return "VBG" if "VBG" in forms and takes_gerund else None
