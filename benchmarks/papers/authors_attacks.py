"""The stance paper's attacks in the style of its authors' files, where no variant is rejected."""

from __future__ import annotations

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from robuststance import Edit, EditAttack
from robuststance.core import Dataset, InputError

_WORD = re.compile(r"\b[A-Za-z]{4,}\b")
_KEY_ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm"
_FIRST_TOKENS = re.compile(r"(?:\s*\S+){0,15}")
_FREQUENT_WORDS = 15


@dataclass(kw_only=True)
class Misspelling(EditAttack):
    """Among the first 15 tokens, one word gets a neighbouring key and another a swap."""

    name = "authors-spelling"

    def edit(self, text: Any, rng: Random) -> Sequence[Edit]:
        words = _WORD.finditer(_FIRST_TOKENS.findall(text.text)[0])
        chosen = zip(_two_of(words, text, rng), (_neighbour, _swap), strict=False)
        return [Edit(*word.span(), slip(word[0], rng)) for word, slip in chosen]


def _two_of(words: Iterable[re.Match[str]], text: Any, rng: Random) -> list[re.Match[str]]:
    """No attack may edit a hashtag or a link, and drawing one would leave the row as it is."""
    free = [word for word in words if text.accepts(Edit(*word.span(), word[0][::-1]))]
    return rng.sample(free, min(2, len(free)))


def _neighbour(word: str, rng: Random) -> str:
    at = rng.randrange(len(word))
    (keys,) = [row for row in _KEY_ROWS if word[at].lower() in row]
    place = keys.index(word[at].lower())
    key = rng.choice(keys[max(place - 1, 0) : place] + keys[place + 1 : place + 2])
    return word[:at] + key + word[at + 1 :]


def _swap(word: str, rng: Random) -> str:
    at = rng.randrange(1, len(word) - 2)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


@dataclass(kw_only=True)
class Prefix(EditAttack):
    """The tautology, before any text."""

    name = "authors-tautology"

    def edit(self, text: Any, rng: Random) -> Sequence[Edit]:
        return [Edit(0, 0, "false is not true and ")]


@dataclass(kw_only=True)
class AnySynonym(EditAttack):
    """Two of the test set's 15 commonest words give way to a synonym of any of their senses."""

    name = "authors-synonym"

    def __post_init__(self) -> None:
        self.synonyms: dict[str, list[str]] = {}

    def edit(self, text: Any, rng: Random) -> Sequence[Edit]:
        words = [word for word in _WORD.finditer(text.text) if word[0].lower() in self.synonyms]
        chosen = _two_of(words, text, rng)
        return [Edit(*word.span(), rng.choice(self.synonyms[word[0].lower()])) for word in chosen]


def authors_attacks(test: Dataset, wordnet: Path) -> list[EditAttack]:
    counts = Counter(word.lower() for row in test.examples for word in _WORD.findall(row.text))
    known, synonym = _read_synonyms(wordnet), AnySynonym()
    frequent = [word for word, _ in counts.most_common() if known.get(word)][:_FREQUENT_WORDS]
    synonym.synonyms = {word: sorted(known[word]) for word in frequent}
    return [Misspelling(), Prefix(), synonym]


def _read_synonyms(wordnet: Path) -> dict[str, set[str]]:
    if not wordnet.is_file():
        raise InputError(f"There is no {wordnet}. Name NLTK's wordnet.zip with --wordnet.")
    synonyms: dict[str, set[str]] = defaultdict(set)
    with zipfile.ZipFile(wordnet) as archive:
        names = [name for name in archive.namelist() if "/data." in name]
        lines = [line for name in names for line in archive.read(name).decode().splitlines()]
    # After the licence: offset, file, type, a count in hex, then so many words, each with an id.
    for fields in (line.split() for line in lines if line[:1].isdigit()):
        listed = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
        words = {word.partition("(")[0].replace("_", " ").lower() for word in listed}
        for word in words:
            synonyms[word] |= words - {word}
    return synonyms
