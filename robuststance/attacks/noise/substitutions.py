"""Other ways that people write words, from the tables in a language's noise/ folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from robuststance.attacks.base import WordAttack, WordInLanguage
from robuststance.checks.noise import same_negators
from robuststance.checks.typos import not_another_word
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.words import Word, match_case, plain

_LONGEST_PHRASE = 4


@dataclass(kw_only=True)
class Misspelling(WordAttack):
    """A word gets a common misspelling: definately, recieve, goverment."""

    name = "misspelling"
    family = "typo"
    needs = ("noise/misspellings",)
    checks = (not_another_word, same_negators)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        found = _misspellings(word.language).get(word.lower(), ())
        return [match_case(word, wrong) for wrong in found if not word.language.is_word(wrong)]


@dataclass(kw_only=True)
class Dialect(WordAttack):
    """British spellings become American ones, and American ones British."""

    name = "dialect"
    family = "style"
    needs = ("noise/dialects",)
    checks = (same_negators,)

    words: float = 1.0
    to: Literal["other", "british", "american"] = "other"

    def spots(self, text: Passage) -> Iterable[Word]:
        # A capital inside the text may begin a name, such as Labour or Pearl Harbor.
        return [word for word in text.words if word.start == 0 or not word.text.istitle()]

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        other = _dialects(word.language)[self.to].get(word.lower())
        return [match_case(word, other)] if other else ()


@dataclass(kw_only=True)
class Chat(WordAttack):
    """Words and phrases are abbreviated as in a chat: ppl, bc, u, imo."""

    name = "chat"
    family = "style"
    needs = ("noise/chat",)
    checks = (same_negators,)

    words: float = 1.0

    def spots(self, text: Passage) -> Iterable[Word]:
        table = text.language.table("noise/chat")
        for index, first in enumerate(text.words):
            for last in text.words[index : index + _LONGEST_PHRASE]:
                phrase = text.text[first.start : last.end]
                around = (
                    text.text[first.start - 1 : first.start] + text.text[last.end : last.end + 1]
                )
                if plain(phrase) in table and "-" not in around:
                    yield Word(first.start, last.end, phrase)

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        abbreviations = word.language.table("noise/chat")[plain(word)].split()
        return [match_case(word, short) for short in abbreviations]


@cache
def _misspellings(language: Language) -> Mapping[str, Sequence[str]]:
    """The table, and the regular forms of its words where the slip leaves the ending alone."""
    forms: dict[str, list[str]] = {}
    endings = ["", *language.settings.get("regular_endings", "").split()]
    for right, listed in language.table("noise/misspellings").items():
        for wrong in listed.split():
            for ending in endings:
                if ending and wrong[-1] != right[-1]:
                    break
                stem = slice(-1 if ending == "ing" and right.endswith("e") else None)
                if language.is_word(form := right[stem] + ending):
                    forms.setdefault(form, []).append(wrong[stem] + ending)
    return forms


@cache
def _dialects(language: Language) -> Mapping[str, Mapping[str, str]]:
    british: dict[str, str] = {}
    american: dict[str, str] = {}
    for family in language.table("noise/dialects")["family"]:
        for stem in family.get("stems", "").split() or [""]:
            for us, uk in (pair.split("/") for pair in family["endings"].split()):
                american[stem + uk] = stem + us
                if not family.get("to_american_only"):
                    british[stem + us] = stem + uk
    return {"british": british, "american": american, "other": british | american}
