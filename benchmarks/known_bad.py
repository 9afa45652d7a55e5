"""Spoils a variant in the ways that rules go wrong, to see whether a judge notices.

Each way takes a variant and its task, and returns it spoiled, or unchanged if it cannot.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass
class Faults:
    """One language's table in validity/known_bad.toml, which explains the fields."""

    senses: dict[str, str]
    disagreeing: dict[str, str]
    frames: dict[str, list[str]]
    articles: str
    prepositions: str
    affirmed: list[str]
    negated: list[str]

    def wrong_sense(self, text: str, task: str) -> str:
        return _swapped(self.senses, text)

    def wrong_agreement(self, text: str, task: str) -> str:
        """Not in posts or chats, whose authors make such slips themselves."""
        is_casual = task == "intent" or re.search("[@#]", text)
        return text if is_casual else _swapped(self.disagreeing, text)

    def wrong_frame(self, text: str, task: str) -> str:
        frames = self.frames.get(task, ["{}"])
        framed = frames[len(text) % len(frames)].format(text.strip())
        return framed.lower() if text.islower() else framed

    def misplaced_phrase(self, text: str, task: str) -> str:
        """A phrase swapped or moved without regard to its neighbours."""
        phrase = rf"\b({self.articles}) (\w{{3,}}) ({self.prepositions}) "
        return re.sub(phrase, r"\1 \3 \2 ", text, count=1)

    def wrong_polarity(self, text: str, task: str) -> str:
        """A negation dropped, or else added. Only a stance surely turns with it."""
        if task != "stance":
            return text
        pattern, replacement = self.affirmed if re.search(self.affirmed[0], text) else self.negated
        return re.sub(pattern, replacement, text, count=1)


@cache
def in_language(code: str) -> list:
    tables = Path(__file__).with_name("validity").joinpath("known_bad.toml").read_text("utf-8")
    faults = Faults(**tomllib.loads(tables)[code])
    return [
        faults.wrong_sense,
        faults.wrong_agreement,
        faults.wrong_frame,
        faults.misplaced_phrase,
        faults.wrong_polarity,
    ]


def _swapped(table: dict[str, str], text: str) -> str:
    return re.sub(rf"(?<!\S)(?:{'|'.join(table)})\b(?!['’])", lambda w: table[w[0]], text, count=1)


def unreadable(text: str, task: str) -> str:
    """The longest word keeps only its first letter and its length."""
    word = max(re.findall(r"(?<![@#\w])[^\W\d_]{6,}", text), key=len, default="")
    return text.replace(word, word[0] + "xqzkvwj" * (len(word) // 7) + "qz", 1) if word else text


def _longest_word(text: str) -> str:
    return max(re.findall(r"(?<!\S)[A-Za-z]{5,}(?!\w)", text), key=len, default="")


def starred_out(text: str, task: str) -> str:
    """The longest plain word keeps only its first letter."""
    word = _longest_word(text)
    return text.replace(word, word[0] + "*" * (len(word) - 1), 1) if word else text


def wrong_signs(text: str, task: str) -> str:
    """It looks like leet, but the signs stand for no letter."""
    word = _longest_word(text)
    return text.replace(word, word[0] + "2%9&2%9&"[: len(word) - 2] + word[-1], 1) if word else text


DISGUISED = [starred_out, wrong_signs, unreadable]
