"""Checks a user's language folder before a run, so that a mistake is named with its file."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from robuststance.attacks.meaning.phrases import phrase_rules
from robuststance.attacks.templates import TextTemplate
from robuststance.core import InputError, Task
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

Table = Mapping[str, Any]

_CONDITIONS = words("when unless")
_PLAIN_TRAITS = words(
    "story asks post link reply headline quotes closed clear-end trails-off ends-with-word "
    "opens-with-mark claim opinion embeds exclaims excited colon"
)
_TEMPLATE_LISTS = words("seen unseen")


def checked_language(given: StrPath) -> str:
    """The source of the language that `--language` names."""
    language = load_language(language_source(given))
    if not language.is_shipped:
        check_folder(language)
    return language.source


def check_folder(language: Language) -> None:
    """A folder with an analyser is a copy of the English one, whose rules are not checked here."""
    known = {part for shipped in shipped_languages() for part in shipped.tables}
    for name in sorted(language.tables, key=lambda name: (name != "language", name)):
        check = _CHECKS.get(name) or _CHECKS.get(Path(name).parent.as_posix())
        table = language.table(name)
        try:
            if name not in known:
                raise InputError(f"No attack reads this file.{_hint(name, known)}")
            if check:
                check(table)
            if language.has(ANALYSER):
                continue
            if name.startswith(("templates/", "synonyms", "rewordings/")):
                _check_keys(dict.fromkeys(_traits_named(table)), _known_traits(language), "trait")
            if name in ("synonyms", "rewordings/requests"):
                _check_phrases(table)
                phrase_rules(language, name)
        except InputError as error:
            raise InputError(f"{language.folder / name}.toml: {error}") from None
    if not language.words:
        raise InputError(
            f"{language.folder} needs words.txt or words.txt.gz, with the language's words, one "
            "on each line."
        )


def _traits_named(table: Table) -> list[str]:
    named = (str(part.get(key, "")) for part in [table, *_groups(table)] for key in _CONDITIONS)
    return sorted(" ".join(named).replace("/", " ").split())


def _known_traits(language: Language) -> set[str]:
    known = {*get_args(Task), *_PLAIN_TRAITS}
    known |= {f"{end}{kind}" for end in ("", "opens-", "ends-") for kind in get_args(SentenceKind)}
    for one in language, *shipped_languages():
        known |= {*one.settings.get("first_word", ()), *one.settings.get("any_word", ())}
    return known


def _check_settings(table: Table) -> None:
    examples = {"code": ""} | {k: v for one in shipped_languages() for k, v in one.settings.items()}
    _check_keys(table, examples)
    if table.get("format", 1) != 1:
        raise InputError("This version of robuststance reads format = 1.")
    for key, value in table.items():
        if isinstance(examples[key], str):
            _check_texts({key: value})
        elif isinstance(examples[key], bool) and not isinstance(value, bool):
            raise InputError(f"{key} is true or false, without quotes.")
        elif isinstance(examples[key], list):
            _check_list(table, key)
        elif isinstance(examples[key], dict):
            _check_texts(_as_table(value, f"[{key}]"))
    if table.get("keyboard", "qwerty") not in get_args(Keyboard):
        raise InputError(f"keyboard is one of {', '.join(get_args(Keyboard))}.")
    if table.get(ANALYSER, "english") != "english":
        raise InputError("There is no such analyser. Leave the key out.")
    if "hyphenation" in table:
        from pyphen import language_fallback

        if not language_fallback(table["hyphenation"]):
            raise InputError("hyphenation names no dictionary of pyphen's. Leave the key out.")


def _check_bank(table: Table) -> None:
    _check_keys(table, {*_CONDITIONS, *_TEMPLATE_LISTS, "group", "paper"})
    for group in _groups(table):
        _check_keys(group, _CONDITIONS | _TEMPLATE_LISTS)
    for part in table, *_groups(table):
        _check_texts({key: part[key] for key in part.keys() & {*_CONDITIONS, "paper"}})
        for key in _TEMPLATE_LISTS & part.keys():
            for source in _check_list(part, key):
                TextTemplate.parse(source)


def _check_phrases(table: Table) -> None:
    _check_keys(table, {"group"})
    for group in _groups(table):
        _check_keys(group, {*_CONDITIONS, "rules", "before", "after"})
        _check_texts({"rules": None, **group})


def _check_unaccented(table: Table) -> None:
    _check_keys(table, {"ways", "keep"})
    _check_texts({"keep": table.get("keep", "")})
    ways = table.get("ways")
    for way in ways if isinstance(ways, list) else [None]:
        _check_texts(_as_table(way, 'ways = [{ "é" = "e" }]'))


def _check_hashtags(table: Table) -> None:
    _check_words({"neutral": None, **table})


def _check_padding(table: Table) -> None:
    if not _check_list(table, "sentences"):
        raise InputError("sentences is empty.")


def _groups(table: Table) -> list[Table]:
    groups = table.get("group", [])
    return [_as_table(one, "[[group]]") for one in (groups if isinstance(groups, list) else [None])]


def _as_table(value: object, form: str) -> Table:
    if not isinstance(value, dict):
        raise InputError(f"Write it as {form}.")
    return value


def _check_list(table: Table, key: str) -> list[str]:
    found = table.get(key)
    if not isinstance(found, list) or not all(isinstance(x, str) and x.strip() for x in found):
        raise InputError(f'{key} must be a list of texts, as in {key} = ["…", "…"].')
    return found


def _check_texts(table: Table) -> None:
    for key, value in table.items():
        if not isinstance(value, str):
            raise InputError(f"{key} must be one text in quotes, with spaces between its words.")


def _check_words(table: Table) -> None:
    _check_texts(table)
    for key, value in table.items():
        if not key.strip() or not value.strip():
            raise InputError(f"The entry {key!r} is empty.")


def _check_keys(table: Table, known: Collection[str], what: str = "key") -> None:
    for key in table:
        if key not in known:
            raise InputError(f"There is no {what} '{key}'.{_hint(key, known)}")


def _hint(name: str, known: Collection[str]) -> str:
    return "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, sorted(known), 1))


_CHECKS: dict[str, Callable[[Table], None]] = {
    "language": _check_settings,
    "templates": _check_bank,
    "padding": _check_padding,
    "noise/chat": _check_words,
    "noise/misspellings": _check_words,
    "noise/hashtags": _check_hashtags,
    "noise/unaccented": _check_unaccented,
}
