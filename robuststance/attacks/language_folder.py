"""Checks a user's language folder before a run, so that a mistake is named with its file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, defstruct

from robuststance.attacks.meaning.phrases import phrase_rules
from robuststance.attacks.templates import TextTemplate
from robuststance.core import InputError, Task, did_you_mean
from robuststance.files import StrPath
from robuststance.text.keyboards import Keyboard
from robuststance.text.language import (
    ANALYSER,
    Language,
    language_source,
    load_language,
    shipped_languages,
)
from robuststance.text.traits import SentenceKind
from robuststance.text.words import words
from robuststance.validation import unknown, validated

_PLAIN_TRAITS = words(
    "story asks post link reply headline quotes closed clear-end trails-off ends-with-word "
    "opens-with-mark claim opinion embeds exclaims excited colon bulletin"
)
_PHRASE_TABLES = ("synonyms", "rewordings/requests")

Text = Annotated[str, Meta(description="one text in quotes, with spaces between its words")]
Filled = Annotated[str, Meta(pattern=r"\S", description="one text in quotes that is not empty")]
Texts = Annotated[list[Filled], Meta(description='a list of texts, such as ["…", "…"]')]
SomeTexts = Annotated[list[Filled], Meta(min_length=1, description="a list of one text or more")]
Entries = Annotated[dict[Filled, Filled], Meta(description="a table in which no key is empty")]


class _Conditions(Struct, kw_only=True, forbid_unknown_fields=True):
    when: Text = ""
    unless: Text = ""


class _Templates(_Conditions):
    seen: Texts = []
    unseen: Texts = []


class _Bank(_Templates):
    paper: Text = ""
    group: list[_Templates] = []


class _Rules(_Conditions):
    rules: Text
    before: Text = ""
    after: Text = ""


class _Phrases(Struct, forbid_unknown_fields=True):
    group: list[_Rules] = []


class _Padding(Struct):
    sentences: SomeTexts


class _Documents(Struct, forbid_unknown_fields=True):
    paragraphs: SomeTexts
    names: SomeTexts
    greetings: SomeTexts
    signatures: SomeTexts
    greeting_words: Text
    closing_words: Text
    headings: SomeTexts
    earlier: SomeTexts


class _Hashtags(Struct):
    neutral: Filled


class _Unaccented(Struct, forbid_unknown_fields=True):
    ways: Annotated[list[dict[str, Text]], Meta(description='a list such as [{ "é" = "e" }]')]
    keep: Text = ""


class _Notion(Struct, forbid_unknown_fields=True):
    marks: Filled
    also: str = ""


class _Notions(Struct, forbid_unknown_fields=True):
    asked: dict[str, _Notion] = {}
    quantity: dict[str, _Notion] = {}
    person: dict[str, _Notion] = {}
    register: dict[str, _Notion] = {}
    words: dict[Literal["verbatim", "before_source", "before_goal", "ordinary"], Text] = {}


_MODELS: dict[str, Any] = {
    "notions": _Notions,
    "padding": _Padding,
    "documents": _Documents,
    "noise/chat": Entries,
    "noise/misspellings": Entries,
    "noise/hashtags": _Hashtags,
    "noise/unaccented": _Unaccented,
}


def checked_language(given: StrPath) -> str:
    """The source of the language that `--language` names."""
    language = load_language(language_source(given))
    if not language.is_shipped:
        check_folder(language)
    return language.source


def check_folder(language: Language) -> None:
    known = {part for shipped in shipped_languages() for part in shipped.tables}
    for name in sorted(language.tables, key=lambda name: (name != "language", name)):
        table = language.table(name)
        try:
            if name not in known:
                raise InputError(f"No attack reads this file.{did_you_mean(name, known)}")
            _check_table(language, name, table)
        except InputError as error:
            raise InputError(f"{language.folder / name}.toml: {error}") from None
    if not language.words:
        raise InputError(
            f"{language.folder} needs words.txt or words.txt.gz, with the language's words, one "
            "on each line."
        )


def _check_table(language: Language, name: str, table: Mapping[str, Any]) -> None:
    """A folder with an analyser is a copy of the English one, whose rules are not checked here."""
    if isinstance(table.get("group"), dict):
        raise InputError("Write [group] as [[group]].")
    if name == "language":
        _check_settings(table)
    elif name in _MODELS:
        validated(table, _MODELS[name])
    elif Path(name).parent.name == "templates":
        bank = validated(table, _Bank)
        for part in bank, *bank.group:
            for source in *part.seen, *part.unseen:
                TextTemplate.parse(source)
            if not language.has(ANALYSER):
                _check_traits(part, language)
    elif name in _PHRASE_TABLES and not language.has(ANALYSER):
        for group in validated(table, _Phrases).group:
            _check_traits(group, language)
        phrase_rules(language, name)


def _check_traits(conditions: _Conditions, language: Language) -> None:
    known = {*get_args(Task), *_PLAIN_TRAITS}
    known |= {f"{end}{kind}" for end in ("", "opens-", "ends-") for kind in get_args(SentenceKind)}
    for one in language, *shipped_languages():
        known |= {*one.settings.get("first_word", ()), *one.settings.get("any_word", ())}
    for trait in f"{conditions.when} {conditions.unless}".replace("/", " ").split():
        if trait not in known:
            raise unknown("trait", trait, known)


def _check_settings(table: Mapping[str, Any]) -> None:
    """Its keys are those that the shipped languages use, each with the same type."""
    types = {str: Text, bool: bool, int: int, list: Texts, dict: dict[str, Text]}
    keys: dict[str, Any] = {"code": Text}
    for shipped in shipped_languages():
        keys |= {key: types[type(value)] for key, value in shipped.settings.items()}
    keys["keyboard"] = Keyboard
    keys[ANALYSER] = Annotated[Literal["english"], Meta(description="left out, or 'english'")]
    if table.get("format", 1) != 1:
        raise InputError("This version of robuststance reads format = 1.")
    fields = [(key, kind, None) for key, kind in keys.items()]
    validated(table, defstruct("Settings", fields, forbid_unknown_fields=True))
    if "hyphenation" in table:
        from pyphen import language_fallback

        if not language_fallback(table["hyphenation"]):
            raise InputError("hyphenation names no dictionary of pyphen's. Leave the key out.")
