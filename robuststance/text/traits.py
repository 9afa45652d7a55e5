"""What kind of text this is. Banks and rules name the traits that they need, or cannot take."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import regex

from robuststance.text.language import Language
from robuststance.text.layout import TextLayout
from robuststance.text.scanner import Scanner
from robuststance.text.words import find_words, plain

SentenceKind = Literal["statement", "question", "request", "fragment"]
TextKind = SentenceKind | Literal["story"]
"""A story is a text of several sentences."""

_SENTENCE = regex.compile(r"[^.!?…\n]+[.!?…]*")
_TAG = Scanner(r"R(?<=^R)T\b|@\w+|#|https?://\S+|h(?<!\wh)ttp\b")
_OPENS_WITH_WORD = regex.compile(r"(?!(?:\S+ ){0,4}\S*\w:\s)[¿¡]?\w")
"""And not with a label such as `Breaking:`."""
_ENDS_WITH_WORD = regex.compile(r"(?r)(?<=\s)\p{L}{3,}$")
_EXCITED = Scanner(r"(?i)(\p{L})\1\1|(?:[hj][aei]){2}[hj]|\b(?:haha|jaja)\b|!!|&lt;3|<3")
_COLON = regex.compile(r"\w ?:\s")
_BULLETIN = regex.compile(
    r"[\w'’\")]: |\s[|–-]\s\p{Lu}|\bvia\b|^.{90,}\w ?(?:\.\.\.|…)(?: [#@]\w+)*\W*$"
)
"""A label, a source or a cut-off end, as news and notices have them."""
_QUOTATION_MARKS = ('"', "“", "”", "„", "«", "``", "''")
_SHORTEST_STATEMENT = 4


def guessed_kinds(layout: TextLayout) -> list[SentenceKind]:
    """Without an analyser, the kinds of sentence are told by marks, first words and length."""
    kinds: list[SentenceKind] = []
    for sentence in _SENTENCE.findall(_TAG.sub("", layout.text)):
        if not (found := find_words(plain(sentence))):
            continue
        if "?" in sentence or "¿" in sentence or _asks(layout.language, found, "question"):
            kinds.append("question")
        elif _asks(layout.language, found, "request"):
            kinds.append("request")
        else:
            kinds.append("statement" if len(found) >= _SHORTEST_STATEMENT else "fragment")
    return kinds


def _asks(language: Language, found: list[str], kind: SentenceKind) -> bool:
    sentence = f" {' '.join(found)} "
    phrases = language.settings.get(f"{kind}_phrases", ())
    return found[0] in language.listed(f"{kind}_words") or any(
        f" {phrase} " in sentence for phrase in phrases
    )


def surface_traits(layout: TextLayout, kinds: list[SentenceKind], fits_window: bool) -> set[str]:
    """Those that are found in the same way in every language."""
    replies = "@" in layout.text[: layout.body]
    flags = {
        f"opens-{kinds[0]}": True,
        f"ends-{kinds[-1]}": True,
        "asks": "question" in kinds or "request" in kinds,
        "post": layout.is_post,
        "link": layout.has_link,
        "colon": ":" in layout.text and _COLON.search(layout.text, layout.body) is not None,
        "exclaims": "!" in layout.text,
        "excited": _EXCITED.finds(_TAG.sub("", layout.text)),
        "reply": replies,
        "headline": layout.is_headline,
        "bulletin": not replies and (layout.is_headline or bool(_BULLETIN.search(layout.text))),
        "closed": layout.is_closed,
        # A post with no closing stop may have been cut short, or end in a string of tags.
        "clear-end": fits_window and (bool(layout.closing) or not layout.is_post),
        "trails-off": ".." in layout.closing or "…" in layout.closing,
        "figures": any(map(str.isdigit, set(layout.text))),
        "quotes": any(map(layout.text.__contains__, _QUOTATION_MARKS)),
        "opens-with-mark": not _OPENS_WITH_WORD.match(layout.text, layout.body),
        "ends-with-word": _ENDS_WITH_WORD.search(layout.wording) is not None,
    }
    found = find_words(plain(layout.text[layout.body :]))
    for table, seen in ("first_word", found[:1]), ("any_word", set(found)):
        for cue in layout.language.settings.get(table, {}):
            if not layout.language.listed(cue, table).isdisjoint(seen):
                flags[cue] = True
    return {trait for trait, holds in flags.items() if holds}


def guessed_traits(layout: TextLayout, kinds: list[SentenceKind]) -> set[str]:
    """What stands in for the analyser's traits in a language that has none."""
    traits = set()
    if "statement" in kinds and "question" not in kinds and "request" not in kinds:
        traits |= {"claim", "opinion"}
    if len(kinds) == 1:
        traits.add("one-point")
    if layout.text[layout.body : layout.body + 1].isdigit():
        traits.add("opens-with-mark")
    elif _OPENS_WITH_WORD.match(layout.text, layout.body) and (
        layout.opens_in_lower_case or layout.lowered(layout.body)
    ):
        traits.add("embeds")
    return traits


def meets(traits: frozenset[str], conditions: Mapping[str, Any]) -> bool:
    """Whether a text has all the traits in `when` (`a/b` is either), and none in `unless`."""
    needed = (either.split("/") for either in conditions.get("when", "").split())
    barred = conditions.get("unless", "").split()
    return traits.isdisjoint(barred) and not any(map(traits.isdisjoint, needed))
