"""Where a text quotes someone, or names a title or a term in quotation marks."""

from __future__ import annotations

import regex

# A quotation ends with its paragraph at the latest. So does a double one that was cut off.
_QUOTATION = regex.compile(
    r"""
      (?:``++|(?<![\w'])''(?=\S)) (?:[^'`"\n]|'(?!')){1,1000}+ (?:''|"|$)
    | [“„«] [^“”„«»\n]{1,1000}+ [”“»]?
    | (?<!\d)"++ (?: [^"\n]{1,1000}+ "++ | (?<![\w.,!?]"++) \w [^"\n]{0,1000}+ )
    | (?<![\w'’`]) ['‘`] (?! (?:s|d|m|re|ve|ll|em|til|cause|n)\b | \d\ds\b )
      (?: [^'’‘`\n] | (?<=\w)['’](?=\w) | (?<=\ )'(?=(?:s|d|m|re|ve|ll)\b) ){1,300}+ ['’](?!\w)
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_MARK = regex.compile(r"""["“„«‘`]|(?<!\w)'""")
_WRAPPED = regex.compile(r'\s*"(?!")(?:[^"]|"")*+"?\s*')
"""Exports put marks around a whole text, and double the ones inside it."""


def quotations(text: str) -> list[range]:
    """The positions of each quotation, with its marks."""
    if not _MARK.search(text):
        return []
    start = text.index('"') + 1 if _WRAPPED.fullmatch(text) else 0
    return [range(*found.span()) for found in _QUOTATION.finditer(text, start)]
