"""Which letters lie to the left and right of a key."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from typing import Literal

Keyboard = Literal["qwerty", "qwertz", "azerty", "qwerty-es"]

_LATIN_ROWS = {
    "qwerty": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "qwertz": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "azerty": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "qwerty-es": ("qwertyuiop", "asdfghjklñ", "zxcvbnm"),
}
# The standard Russian, Greek, Hebrew and Arabic layouts apply whichever Latin one is chosen.
_OTHER_ROWS = (
    *("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    *("ερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
    *("קראטוןםפ", "שדגכעיחלךף", "זסבהנמצתץ"),
    *("ضصثقفغعهخحجد", "شسيبلاتنمكط", "ئءؤر", "ىةوزظ"),
)
_SCRIPTS_WITH_ROWS = {"LATIN", "CYRILLIC", "GREEK", "HEBREW", "ARABIC"}


@lru_cache(maxsize=1024)
def neighbours(letter: str, keyboard: Keyboard) -> tuple[str, ...]:
    """In the letter's case. An alphabet with no layout here gives its own next letters."""
    if len(letter) != 1:
        return ()
    lower = letter.lower()
    row = next((row for row in (*_LATIN_ROWS[keyboard], *_OTHER_ROWS) if lower in row), None)
    if row is not None:
        at = row.index(lower)
        keys = row[at - 1 : at] + row[at + 1 : at + 2]
        return tuple(keys.upper() if letter.isupper() else keys)
    if _kind(letter)[0] in _SCRIPTS_WITH_ROWS:
        return ()
    beside = chr(ord(letter) - 1), chr(ord(letter) + 1)
    return tuple(other for other in beside if _kind(other) == _kind(letter))


def _kind(letter: str) -> tuple[str, str]:
    return unicodedata.name(letter, "").partition(" ")[0], unicodedata.category(letter)
