"""Characters that stand for letters: leet, look-alikes, styled and accented letters."""

from __future__ import annotations

import unicodedata
from functools import lru_cache

import regex
from anyascii import anyascii

MASK = "*"
LEET = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "6": "gb", "7": "t", "8": "b", "9": "g",
    "@": "a", "$": "s", "!": "il", "|": "li", "+": "t", "€": "e", "£": "le", "¢": "c",
}  # fmt: skip
"""The letters that each sign may stand for."""

# Scripts that common fonts cover and that run from left to right.
_FAMILIAR = regex.compile(r"[\p{InBasicLatin}\u03b1-\u03c9\u0391-\u03a9\u0400-\u0461\u0570-\u0585]")
_LATIN = regex.compile(r"\p{Latin}")
_HIDDEN = r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x0e-\x1b\x7f]"
# Joiners and selectors shape emoji and some scripts, so they go only where they touch Latin text.
_INVISIBLE = regex.compile(
    rf"(?<=\p{{Latin}}\p{{M}}*){_HIDDEN}++|(?<![^\s\p{{ASCII}}])[^\P{{Cf}}]++(?=\p{{Latin}})"
    rf"|(?<=\p{{ASCII}})\p{{Cf}}++(?![^\p{{ASCII}}])|[\u202d\u202e]"
)
_STYLED = regex.compile(
    r"[\uff21-\uff3a\uff41-\uff5a\ufb00-\ufb06\u249c-\u24e9\U0001d400-\U0001d6a3"
    r"\U0001f110-\U0001f129\U0001f130-\U0001f169\U0001f170-\U0001f189ℂℊ-ℎℐ-ℒℕℙ-ℝℤℨℬℭℯ-ℱℳℴ]"
    # With this selector, a letter in a circle or square is an emoji.
    r"(?!\ufe0f)"
)
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_STYLED_RUN = regex.compile(f"(?:{_STYLED.pattern})+")


def without_invisible(text: str) -> str:
    return str(_INVISIBLE.sub("", text))


def unstyled(text: str) -> str:
    """Full-width, mathematical, circled and squared letters as plain ones. Digits stay."""

    def plain(run: regex.Match[str]) -> str:
        if len(run[0]) == 1 and _EMOJI.match(run[0]) and not _touches_latin(run):
            return str(run[0])
        return "".join(anyascii(letter).strip("()") for letter in run[0])

    return str(_STYLED_RUN.sub(plain, text))


def _touches_latin(run: regex.Match[str]) -> bool:
    return bool(_LATIN.search(run.string[max(run.start() - 1, 0) : run.end() + 1]))


def is_latin(letter: str) -> bool:
    return bool(_LATIN.match(letter))


@lru_cache(maxsize=1024)
def look_alikes(letter: str) -> tuple[str, ...]:
    """Letters of another alphabet, in the same case, that Unicode lists as confusable with it."""
    return tuple(
        other
        for other in _confusable_with(letter)
        if _FAMILIAR.fullmatch(other)
        and unicodedata.category(other) == unicodedata.category(letter)
        and _script(other) != _script(letter)
    )


@lru_cache(maxsize=4096)
def latin_readings(glyph: str) -> tuple[str, ...]:
    """The lower-case Latin letters that a character, with any marks on it, may be taken for."""
    base = unicodedata.normalize("NFKD", glyph)[0]
    if base.isascii():
        return (base.lower(),) if base.isalpha() else ()
    # Unicode pairs a Cyrillic т with the small capital ᴛ, which anyascii reads as t.
    shapes = [base, *_confusable_with(base), *_confusable_with(base.upper()[0])]
    readings = (anyascii(shape).lower() for shape in shapes if is_latin(shape))
    return tuple(dict.fromkeys(one for one in readings if len(one) == 1 and one.isalpha()))


def _confusable_with(letter: str) -> list[str]:
    """Unicode pairs each character with one prototype, so its whole class is two steps away."""
    from confusable_homoglyphs.confusables import confusables_data

    near = [entry["c"] for entry in confusables_data.get(letter, ())]
    far = (entry["c"] for other in near for entry in confusables_data.get(other, ()))
    return [other for other in dict.fromkeys([*near, *far]) if len(other) == 1 and other != letter]


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
