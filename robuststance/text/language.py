"""A language: a folder of data such as attacks/en/, which attacks and checks ask."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import regex

from robuststance.core import InputError
from robuststance.files import ATTACK_DATA, StrPath, parse_toml, read_attack_data
from robuststance.text.keyboards import Keyboard
from robuststance.text.scanner import Scanner
from robuststance.text.words import find_words, plain

ANALYSER = "analyser"
"""What an attack needs of a language if it reads tags and clauses."""

CODE = regex.compile(r"[a-z]{2,3}")
"""A language's source is such a code, or else the absolute path of a user's folder."""

_SAMPLE_CHARACTERS = 400
_REMEMBERED_WORDS = 1 << 15
# Each choice opens with a fixed character, which lets the search skip all others.
_NOT_PROSE = Scanner(r"@\w+|#\w+|https?://\S+|www\.\S+|h(?<!\wh)ttp\b|R(?<=^R)T\b|'|’")
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")


class Language:
    """Get one from `load_language`. Each of its files is read at first use."""

    def __init__(self, source: str, folder: Path) -> None:
        self.source = source
        self.folder = folder
        self.is_shipped = folder.parent == ATTACK_DATA and source in shipped_codes()
        self._tables: dict[str, dict[str, Any]] = {}
        self._lists: dict[tuple[str, str], frozenset[str]] = {}
        self.is_negator: Callable[[str], bool] = lru_cache(_REMEMBERED_WORDS)(self._is_negator)
        # A language that was detected but has no folder has no parts, and recognises no text.
        is_bare = bool(CODE.fullmatch(source)) and not folder.is_dir()
        self.settings = {} if is_bare else self.table("language")
        self.code: str = self.settings.get("code", Path(source).name)
        self.name: str = self.settings.get("name", self.code)
        self.keyboard: Keyboard = self.settings.get("keyboard", "qwerty")
        self.has_analyser = ANALYSER in self.settings
        """Only English has one, and so has a copy of its folder."""
        found = [] if is_bare else [p.relative_to(folder).as_posix() for p in folder.rglob("*")]
        found = [name for name in found if "/." not in f"/{name}"]
        self.tables = {name.removesuffix(".toml") for name in found if name.endswith(".toml")}
        self._parts = self.tables.union(found)

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return load_language, (self.source,)

    def has(self, part: str) -> bool:
        """A part is `ANALYSER`, a table such as `noise/chat`, or another file or folder."""
        return self.has_analyser if part == ANALYSER else part in self._parts

    def table(self, name: str) -> dict[str, Any]:
        """The file `NAME.toml` of the folder."""
        if name not in self._tables:
            self._tables[name] = read_attack_data(self.folder / f"{name}.toml", parse_toml)
        return self._tables[name]

    def listed(self, key: str, section: str = "") -> frozenset[str]:
        """A list of words in `language.toml`; empty if the language has none."""
        if (key, section) not in self._lists:
            table = self.settings.get(section, {}) if section else self.settings
            self._lists[key, section] = frozenset(table.get(key, "").split())
        return self._lists[key, section]

    @cached_property
    def words(self) -> frozenset[str]:
        """Every form of every word, in lower case."""
        if self.is_shipped:
            return frozenset(read_attack_data(self.folder / "words.txt.gz", str.split))
        files = (self.folder / name for name in ("words.txt.gz", "words.txt") if self.has(name))
        listed = " ".join(read_attack_data(path, str.lower) for path in files)
        return frozenset(unicodedata.normalize("NFC", listed).split())

    def is_word(self, word: str) -> bool:
        return unicodedata.normalize("NFC", word.lower()) in self.words

    @cached_property
    def _negators(self) -> tuple[frozenset[str], tuple[str, ...], tuple[str, ...]]:
        beginnings, endings = self.listed("negator_beginnings"), self.listed("negator_endings")
        return self.listed("negators"), tuple(beginnings), tuple(endings)

    def _is_negator(self, word: str) -> bool:
        word = unicodedata.normalize("NFC", plain(word))
        whole, beginnings, endings = self._negators
        return word in whole or word.startswith(beginnings) or word.endswith(endings)

    def recognises(self, text: str) -> bool:
        """Judges by the start of the text. Slang, names and fragments pass when in doubt."""
        if not self.settings:
            return False
        sample, words = _prose(text[:_SAMPLE_CHARACTERS])
        if not sample.isascii():
            strange = "".join(word for word in find_words(sample) if word not in self.words)
            if 4 * len(_NOT_LATIN.findall(strange)) > sum(map(str.isalpha, sample)):
                return False
        own_words, foreign_words = self.listed("own_words"), self.listed("foreign_words")
        foreign = sum(map(foreign_words.__contains__, words))
        if sum(map(own_words.__contains__, words)) > foreign:
            return True
        known = sum(
            word not in foreign_words and (word in self.words or _unaccented(word) in self.words)
            for word in words
        )
        unknown = len(words) - known - foreign
        if not unknown:
            return known > foreign or not foreign
        if foreign or not all(map(str.isascii, words)):
            return known > 0.6 * len(words)
        return len(words) < 3 or known > len(words) / 3


@cache
def load_language(source: str) -> Language:
    """The language that `Scope.language` or `Variant.language` names."""
    return Language(source, ATTACK_DATA / source if CODE.fullmatch(source) else Path(source))


def language_source(given: StrPath) -> str:
    """What `load_language` takes, from a code, a name or a folder that a user gave."""
    for language in shipped_languages():
        if isinstance(given, str) and given.lower() in (language.code, language.name.lower()):
            return language.source
    folder = Path(given).expanduser()
    if not str(given) or not folder.is_dir():
        raise InputError(
            f"--language takes {', '.join(shipped_codes())} or a folder of your own; "
            f"'{given}' is none of them."
        )
    if not (folder / "language.toml").is_file():
        raise InputError(f"--language: {given} has no language.toml, which a language needs.")
    return str(folder.resolve())


@cache
def shipped_codes() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in ATTACK_DATA.glob("*/language.toml")))


@cache
def shipped_languages() -> tuple[Language, ...]:
    return tuple(map(load_language, shipped_codes()))


def listed_in_any(key: str, section: str, source: str) -> frozenset[str]:
    """A list of all languages together: labels are often named in another one than the texts."""
    languages = [load_language(source), *shipped_languages()]
    return frozenset().union(*(language.listed(key, section) for language in languages))


def prose_words(text: str) -> list[str]:
    """The words that tell a text's language: from its start, in lower case, without tags."""
    return _prose(text[:_SAMPLE_CHARACTERS])[1]


@lru_cache(maxsize=1024)
def _prose(start: str) -> tuple[str, list[str]]:
    sample = unicodedata.normalize("NFC", _NOT_PROSE.sub(" ", start).lower())
    return sample, [word for word in find_words(sample) if len(word) > 1]


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode()
