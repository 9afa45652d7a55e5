"""A sweep, `swap:words=1/2/4`, as one specification for each severity."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from robuststance.attacks.specs.settings import AttackKey, read_settings
from robuststance.attacks.specs.syntax import parse
from robuststance.attacks.suites import Entry
from robuststance.core import InputError
from robuststance.spec import Part


class Level(NamedTuple):
    name: str
    parts: Sequence[Part]
    sweep: str | None = None
    severity: float | None = None


def levels(entry: Entry) -> list[Level]:
    """One level, named as it was given, unless the entry is a sweep."""
    spec = str(entry.use).strip()
    written = parse(spec, entry.folder)
    if entry.settings and len(written) > 1:
        raise InputError(f"Give the keys of the stack '{spec}' in its specification.")
    if twice := entry.settings.keys() & written[0].settings.keys():
        raise InputError(f"'{spec}' sets '{min(twice)}' twice.")
    parts = [replace(part, settings={**part.settings, **entry.settings}) for part in written]
    swept = [index for index, part in enumerate(parts) if _values(part)]
    if not swept:
        return [Level(entry.name or spec, parts)]
    if len(swept) > 1:
        raise InputError(f"'{spec}' has two sweeps; a stack may sweep one of its attacks.")
    at = swept[0]
    values = _values(parts[at])
    keys = {"words": AttackKey(float, 1)}
    severities = [read_settings(spec, keys, {"words": value})["words"] for value in values]
    if len(set(map(type, severities))) > 1:
        raise InputError(f"'{spec}' mixes counts and shares. For all the words, write 100%.")
    shown, shown_at = ([Part(entry.name)], 0) if entry.name else (written, at)
    sweep = "+".join(map(str, _with_words(shown, shown_at, None)))
    return [
        Level(
            "+".join(map(str, _with_words(shown, shown_at, value))),
            _with_words(parts, at, value),
            sweep,
            severity,
        )
        for value, severity in zip(values, severities, strict=True)
    ]


def _values(part: Part) -> list[str]:
    words = part.settings.get("words")
    if isinstance(words, str) and "/" in words:
        words = words.split("/")
    return [str(value).strip() for value in words] if isinstance(words, list) else []


def _with_words(parts: Sequence[Part], at: int, words: str | None) -> list[Part]:
    settings = {**parts[at].settings, "words": words}
    changed = replace(parts[at], settings={k: v for k, v in settings.items() if v is not None})
    return [*parts[:at], changed, *parts[at + 1 :]]
