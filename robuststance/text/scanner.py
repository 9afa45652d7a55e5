"""Regular expressions that run over every text, and so are worth making quick."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Any

import regex

_IN_ASCII = {r"\p{L}": "a-zA-Z", r"\p{M}": "", r"\p{N}": "0-9"}
_CLASS = re.compile(r"\[(?:\\.|[^\\\]])+\]|\\p\{[LN]\}|\\.")


class Scanner:
    """A pattern for `regex`. ASCII text goes to `re`, which finds the same in half the time.

    Of Unicode's properties it may name `L` and `N`, and `M` inside brackets.
    """

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def compiled_for(self, text: str) -> Any:
        return self._ascii if text.isascii() else self._unicode

    def findall(self, text: str) -> list[str]:
        found: list[str] = (self._ascii if text.isascii() else self._unicode).findall(text)
        return found

    def finds(self, text: str) -> bool:
        return self.compiled_for(text).search(text) is not None

    def sub(self, new: str, text: str) -> str:
        return str(self.compiled_for(text).sub(new, text))

    @cached_property
    def _unicode(self) -> Any:
        return regex.compile(self.pattern)

    @cached_property
    def _ascii(self) -> re.Pattern[str]:
        return re.compile(_CLASS.sub(_in_ascii, self.pattern), re.ASCII)


def _in_ascii(found: re.Match[str]) -> str:
    source = f"[{found[0]}]" if found[0] in _IN_ASCII else found[0]
    for name, characters in _IN_ASCII.items():
        source = source.replace(name, characters)
    return source
