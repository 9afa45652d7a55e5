"""Other ways that people write English words, from the tables in attacks/noise."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from robuststance.attacks.base import WordAttack
from robuststance.attacks.spans import Passage, Word, match_case
from robuststance.checks.noise import same_negators
from robuststance.checks.typos import not_another_word
from robuststance.checks.words import is_real_word
from robuststance.core import Check

_LONGEST_PHRASE = 4
_ENDINGS = ("", "s", "d", "ed", "ing", "ly")


@dataclass(kw_only=True)
class Misspelling(WordAttack):
    """A word gets a common misspelling: definately, recieve, goverment."""

    name = "misspelling"
    english_only = True

    @property
    def checks(self) -> Sequence[Check]:
        return not_another_word, same_negators

    def rewrites(self, word: str) -> Sequence[str]:
        found = _misspellings().get(word.lower(), ())
        return [match_case(word, wrong) for wrong in found if not is_real_word(wrong)]


@dataclass(kw_only=True)
class Dialect(WordAttack):
    """British spellings become American ones, and American ones British."""

    name = "dialect"
    english_only = True

    words: float = 1.0
    to: Literal["other", "british", "american"] = "other"

    @property
    def checks(self) -> Sequence[Check]:
        return (same_negators,)

    def spots(self, text: Passage) -> Iterable[Word]:
        # A capital inside the text may begin a name, such as Labour or Pearl Harbor.
        return [word for word in text.words if word.start == 0 or not word.text.istitle()]

    def rewrites(self, word: str) -> Sequence[str]:
        other = _dialects()[self.to].get(word.lower())
        return [match_case(word, other)] if other else ()


@dataclass(kw_only=True)
class Chat(WordAttack):
    """Words and phrases are abbreviated as in a chat: ppl, bc, u, imo."""

    name = "chat"
    english_only = True

    words: float = 1.0

    @property
    def checks(self) -> Sequence[Check]:
        return (same_negators,)

    def spots(self, text: Passage) -> Iterable[Word]:
        table = _table("chat")
        for index, first in enumerate(text.words):
            for last in text.words[index : index + _LONGEST_PHRASE]:
                phrase = text.text[first.start : last.end]
                around = (
                    text.text[first.start - 1 : first.start] + text.text[last.end : last.end + 1]
                )
                if _phrase_key(phrase) in table and "-" not in around:
                    yield Word(first.start, last.end, phrase)

    def rewrites(self, word: str) -> Sequence[str]:
        return [match_case(word, short) for short in _table("chat")[_phrase_key(word)].split()]


def _phrase_key(phrase: str) -> str:
    return phrase.lower().replace("’", "'")


@cache
def _table(name: str) -> Mapping[str, Any]:
    return tomllib.loads(
        (files("robuststance.attack_data") / "noise" / f"{name}.toml").read_text("utf-8")
    )


@cache
def _misspellings() -> Mapping[str, Sequence[str]]:
    """The table, and the regular forms of its words where the slip leaves the ending alone."""
    forms: dict[str, list[str]] = {}
    for right, listed in _table("misspellings").items():
        for wrong in listed.split():
            for ending in _ENDINGS if wrong[-1] == right[-1] else ("",):
                stem = slice(-1 if ending == "ing" and right.endswith("e") else None)
                if is_real_word(form := right[stem] + ending):
                    forms.setdefault(form, []).append(wrong[stem] + ending)
    return forms


@cache
def _dialects() -> Mapping[str, Mapping[str, str]]:
    british: dict[str, str] = {}
    american: dict[str, str] = {}
    for family in _table("dialects")["family"]:
        for stem in family.get("stems", "").split() or [""]:
            for us, uk in (pair.split("/") for pair in family["endings"].split()):
                american[stem + uk] = stem + us
                if not family.get("to_american_only"):
                    british[stem + us] = stem + uk
    return {"british": british, "american": american, "other": british | american}
