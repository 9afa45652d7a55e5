"""Users' text, made safe to show: whatever could act or hide is spelled out instead."""

from __future__ import annotations

import regex

_NAMED = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_HIDDEN = regex.compile(
    # Inside an emoji, a joiner or a presentation selector shows in the picture that it makes.
    r"(?P<emoji>\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?"
    r"(?:\u200d\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)*)"
    r"|(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]"
)


def plain(text: str) -> str:
    r"""One line, with control, direction and invisible characters shown as `\n` or `<U+202E>`."""
    if text.isascii() and text.isprintable():
        return text
    return str(_HIDDEN.sub(lambda found: found["emoji"] or _spell(found[0]), text))


def _spell(character: str) -> str:
    return _NAMED.get(character) or f"<U+{ord(character):04X}>"
