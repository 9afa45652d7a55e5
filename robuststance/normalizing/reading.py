"""Reads one disguised word: which common word it stands for, and how sure that is."""

from __future__ import annotations

import unicodedata
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

import regex

from robuststance.normalizing.frequencies import COMMON, WordFrequencies
from robuststance.normalizing.glyphs import LEET, MASK, is_latin, latin_readings
from robuststance.normalizing.spelling import meant
from robuststance.text.words import letters, match_case

_STRETCHED = regex.compile(r"(?i)(\p{L})\1\1")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
# Amounts, model names and ticker symbols: 50s, $5m, 10am, 64bit, 7h40, B17, US$, $TOP, A+B, µg.
_CODE = regex.compile(
    r"[$€£]\d+\p{L}*|\d+\p{L}|\d\d+\p{L}{2,3}|\p{L}\d+|\p{L}\p{Lu}*\d\d+|\p{Lu}{1,2}\$|\$\p{Lu}+"
    r"|\d+\p{L}\d+|\w[+|]\w|[µμ]\p{L}{1,3}"
)
# These are 1st, 5am, mp3 and PS4, but also 7he and th3.
_MAY_BE_CODE = regex.compile(r"\d\p{L}\p{L}|\p{L}\p{L}\d")
_LONGEST = 60
_VERY_COMMON = 4.3
# A mask is filled in where the likeliest word leads the next by this much for each star.
_LEAD_FOR_A_STAR = 0.15


class Evidence(Enum):
    """What it takes for a reading to be used."""

    NONE = auto()
    """No language writes like this."""
    LANGUAGE = auto()
    """The text is in the language: in another one, the word may be right as it stands."""
    OTHER_DISGUISE = auto()
    """Another word of the text is disguised too: this one may be a name, or in another script."""


class Repair(NamedTuple):
    text: str
    needs: Evidence
    deliberate: bool = True
    """False for a typo or a drawn-out word, which say nothing about the rest of the text."""


def repair_word(word: str, frequencies: WordFrequencies, *, opens: bool) -> Repair | None:
    """For a word that the language does not list.

    `opens`: the word starts a sentence, so that a capital need not make it a name.
    """
    word = unicodedata.normalize("NFC", word)
    glyphs = letters(word)
    alphabetic = [glyph for glyph in glyphs if glyph[0].isalpha()]
    if not alphabetic or len(glyphs) > _LONGEST or _CODE.fullmatch(word):
        return None
    latin = len(alphabetic) if word.isascii() else sum(map(is_latin, alphabetic))
    may_be_name = word[0].isupper() and not opens
    if not latin or (latin < len(alphabetic) and len(glyphs) < 3):
        return _read(glyphs, frequencies, Evidence.OTHER_DISGUISE, least=_VERY_COMMON - 1)
    if latin < len(alphabetic):
        return _read(glyphs, frequencies, Evidence.NONE) or _in_one_script(word, latin)
    if len(alphabetic) < len(glyphs):
        return _repair_leet(word, glyphs, frequencies)
    if plain := _with_small_l(word, frequencies):
        return Repair(plain, Evidence.LANGUAGE)
    if _STRETCHED.search(word):
        return _repair_stretched(word, glyphs, frequencies)
    accented = None if word.isascii() else _repair_accents(word, glyphs, frequencies, may_be_name)
    return accented or _repair_typo(word, frequencies, may_be_name)


def _read(
    glyphs: list[str], frequencies: WordFrequencies, needs: Evidence, least: float = 0
) -> Repair | None:
    """The word that the glyphs spell, if its Zipf frequency is at least `least`."""
    plain = _best_fit(glyphs, frequencies) or _rare_fit(glyphs, frequencies)
    return Repair(plain, needs) if plain and frequencies.zipf(plain.casefold()) >= least else None


def _in_one_script(word: str, latin: int) -> Repair | None:
    """For a word that no list has. Greek letters stay, since science mixes them in: TNFα."""
    plain = _CYRILLIC.sub(lambda letter: _latin_twin(letter[0]), word)
    return Repair(plain, Evidence.NONE) if plain.isascii() and 2 * latin >= len(word) else None


def _with_small_l(word: str, frequencies: WordFrequencies) -> str | None:
    """In many fonts a capital I is a small l."""
    if "I" not in word or word.isupper() or len(word) < 4:
        return None
    inner = word[0] + word[1:].replace("I", "l")
    least = max(COMMON + 1, frequencies.zipf(word.casefold()) + 2.5)
    readings = inner, word.replace("I", "l")
    return next((one for one in readings if frequencies.zipf(one.casefold()) >= least), None)


def _repair_leet(word: str, glyphs: list[str], frequencies: WordFrequencies) -> Repair | None:
    seen = frequencies.zipf(word.casefold())
    if _MAY_BE_CODE.fullmatch(word) or seen > 2:
        needs = Evidence.OTHER_DISGUISE if seen or not word.islower() else Evidence.NONE
        return _read(glyphs, frequencies, needs, least=max(_VERY_COMMON, seen + 2.5))
    return _read(glyphs, frequencies, Evidence.NONE)


def _repair_stretched(word: str, glyphs: list[str], frequencies: WordFrequencies) -> Repair | None:
    # Not www, and not an abbreviation such as IEEE.
    if len(set(word.casefold())) == 1 or (word.isupper() and len(word) < 5):
        return None
    needs = Evidence.NONE if word.isascii() else Evidence.LANGUAGE
    # "hmmm" and "shhh" are words of their own.
    in_use = frequencies.zipf(word.casefold()) > 2
    repair = _read(glyphs, frequencies, needs, least=_VERY_COMMON + 0.3 if in_use else 0)
    return repair and repair._replace(deliberate=False)


def _repair_accents(
    word: str, glyphs: list[str], frequencies: WordFrequencies, may_be_name: bool
) -> Repair | None:
    seen = frequencies.zipf(word.casefold())
    if seen or frequencies.is_foreign(word.casefold()):
        # "thé" and "för" are words elsewhere, as "café" is here.
        least = max(_VERY_COMMON - 1, seen + 2.5)
        return _read(glyphs, frequencies, Evidence.OTHER_DISGUISE, least)
    if may_be_name and sum(not glyph.isascii() for glyph in glyphs) == 1:
        return _read(glyphs, frequencies, Evidence.OTHER_DISGUISE)
    return _read(glyphs, frequencies, Evidence.LANGUAGE, least=COMMON)


def _repair_typo(word: str, frequencies: WordFrequencies, may_be_name: bool) -> Repair | None:
    key = word.casefold()
    capital = word[0].isupper()
    if not word.isalpha() or not (word[1:].islower() or (word.isupper() and len(word) > 5)):
        return None
    if capital and frequencies.zipf(key):
        return None
    if (plain := meant(key, frequencies, swaps_only=may_be_name and not word.isupper())) is None:
        return None
    if capital and not all(map(frequencies.language.is_word, plain.split())):
        return None
    # Case folding spells ß as ss.
    plain = plain.replace("ss", "ß") if "ß" in word and "ss" not in word else plain
    return Repair(match_case(word, plain), Evidence.LANGUAGE, deliberate=False)


def _best_fit(glyphs: list[str], frequencies: WordFrequencies) -> str | None:
    stars = glyphs.count(MASK)
    if 2 * stars > len(glyphs) or (len(glyphs) < 3 and stars):
        return None
    places = _places(glyphs)
    fits = frequencies.fitting([options for _, options in places])
    scores = {pieces: frequencies.zipf("".join(pieces)) for pieces in fits}
    # An accent that a common word has is its own, and no disguise: "töt3n" is not "toten".
    common = {fit: zipf for fit, zipf in scores.items() if zipf > COMMON + 1}
    most = max(map(_accents, common), default=0)
    scores = {fit: zipf for fit, zipf in scores.items() if _accents(fit) >= most}
    if not scores:
        return None
    if stars:
        best = max(scores, key=scores.__getitem__)
        lead = scores.pop(best) - max(scores.values(), default=0)
        if lead < _LEAD_FOR_A_STAR * stars**2:
            return None
    else:
        # Of two very common words the longer wins: a run stands for "off" sooner than "of".
        best = max(
            scores, key=lambda fit: (min(scores[fit], _VERY_COMMON), _size(fit), scores[fit])
        )
    shown = [glyph for glyph in glyphs if glyph.lower() != glyph.upper()]
    capitals = len(shown) > 1 and all(glyph.isupper() for glyph in shown)
    return "".join(
        _cased(piece, written, capitals) for piece, (written, _) in zip(best, places, strict=True)
    )


def _rare_fit(glyphs: list[str], frequencies: WordFrequencies) -> str | None:
    """The first reading of each glyph, if that spells a word that has been seen at all."""
    pieces = [next(filter(str.isascii, _options(glyph)), glyph) for glyph in glyphs]
    if len(glyphs) < 5 or glyphs[-1].isdigit() or not frequencies.zipf("".join(pieces)):
        return None
    return "".join(_cased(*pair, capitals=False) for pair in zip(pieces, glyphs, strict=True))


def _accents(pieces: tuple[str, ...]) -> int:
    return sum(not piece.isascii() for piece in pieces)


def _size(pieces: tuple[str, ...]) -> int:
    return sum(map(len, pieces))


def _places(glyphs: list[str]) -> list[tuple[str, list[str]]]:
    """Each glyph or stretched run, with what it may stand for."""
    places: list[tuple[str, list[str]]] = []
    for _, group in groupby(glyphs, str.casefold):
        run = list(group)
        options = _options(run[0])
        if len(run) > 2 and run[0] != MASK:
            places.append((run[0], [option * count for option in options for count in (1, 2)]))
        else:
            places += ((glyph, options) for glyph in run)
    return places


def _options(glyph: str) -> list[str]:
    if glyph.isascii() or glyph in LEET:
        return list(LEET.get(glyph, glyph.lower()))
    return [glyph.casefold(), *latin_readings(glyph)]


def _cased(piece: str, written: str, capitals: bool) -> str:
    if piece == written.casefold():
        return written
    if capitals:
        return piece.upper()
    return piece.capitalize() if written.isupper() else piece


def _latin_twin(letter: str) -> str:
    reading = next(iter(latin_readings(letter)), letter)
    return reading.upper() if letter.isupper() else reading
