"""The syntax of an attack's specification: `NAME[:key=value,...][+NAME...]`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from robuststance.core import InputError, did_you_mean
from robuststance.spec import Part

_FIRST_KEY = re.compile(r":\s*(?=[\w-]+\s*=)")
_NEXT_KEY = re.compile(r",\s*(?=[\w-]+\s*=)")


def parse(spec: str, folder: Path) -> list[Part]:
    """The attacks of a stack, in order; one for a plain specification."""
    return [_part(piece.strip(), spec) for piece in split(spec, "+", folder)]


def split(text: str, separator: str, folder: Path) -> list[str]:
    """Splits at the separator, except inside the path of a Python file under `folder`."""
    pieces = text.split(separator)
    found = []
    while pieces:
        lengths = range(len(pieces), 1, -1)
        length = next((n for n in lengths if _ends_in_file(pieces[:n], separator, folder)), 1)
        found.append(separator.join(pieces[:length]))
        del pieces[:length]
    return found


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = sorted(known)
    return f"{did_you_mean(name.lower(), names)} Choose from: {', '.join(names)}.".lstrip()


def _ends_in_file(pieces: list[str], separator: str, folder: Path) -> bool:
    if ".py:" not in pieces[-1] or any(".py:" in piece for piece in pieces[:-1]):
        return False
    text = separator.join(pieces).partition(".py:")[0] + ".py"
    # The path may be a key's value, or one of several.
    starts = [0, *(mark.end() for mark in re.finditer("[=/]", pieces[0]))]
    with suppress(OSError):
        return any((folder / text[start:]).is_file() for start in starts)
    return False


def _part(piece: str, spec: str) -> Part:
    name, *rest = _FIRST_KEY.split(piece, maxsplit=1)
    if not name:
        raise InputError(f"'{spec}' lacks an attack's name. Write NAME or NAME:key=value.")
    settings: dict[str, object] = {}
    checks = []
    pairs = _NEXT_KEY.split(rest[0]) if rest else []
    for pair in pairs:
        key, _, value = (text.strip() for text in pair.partition("="))
        key = key.replace("-", "_")
        if key == "check":
            checks.append(value)
        elif key in settings:
            raise InputError(f"'{spec}' sets '{key}' twice.")
        else:
            settings[key] = value
    return Part(name.strip(), settings, tuple(checks))
