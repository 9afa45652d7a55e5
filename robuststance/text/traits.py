"""What kind of text this is. Banks and rules name the traits that they need, or cannot take."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import regex

from robuststance.text.scanner import Scanner
from robuststance.text.words import find_words, plain

if TYPE_CHECKING:
    from robuststance.text.passage import Passage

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


def sentence_kinds(text: Passage) -> list[SentenceKind]:
    """Without an analyser, they are told by marks, first words and length."""
    if text.language.analyser:
        return [sentence.kind for sentence in text.analysis.sentences] or ["fragment"]
    kinds: list[SentenceKind] = []
    for sentence in _SENTENCE.findall(_TAG.sub("", text.layout.text)):
        if not (found := find_words(plain(sentence))):
            continue
        if "?" in sentence or "¿" in sentence or _asks(text, found, "question"):
            kinds.append("question")
        elif _asks(text, found, "request"):
            kinds.append("request")
        else:
            kinds.append("statement" if len(found) >= _SHORTEST_STATEMENT else "fragment")
    return kinds or ["fragment"]


def _asks(text: Passage, found: list[str], kind: SentenceKind) -> bool:
    language, sentence = text.language, f" {' '.join(found)} "
    phrases = language.settings.get(f"{kind}_phrases", ())
    return found[0] in language.listed(f"{kind}_words") or any(
        f" {phrase} " in sentence for phrase in phrases
    )


def find_traits(text: Passage) -> Iterator[str]:
    """The manual's page on attacks lists them."""
    layout, kinds, settings = text.layout, text.sentence_kinds, text.language.settings
    yield from (text.scope.task, text.kind, f"opens-{kinds[0]}", f"ends-{kinds[-1]}")
    asks = "question" in kinds or "request" in kinds
    replies = "@" in layout.text[: layout.body]
    flags = {
        "asks": asks,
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
        "clear-end": text.fits_window and (bool(layout.closing) or not layout.is_post),
        "trails-off": ".." in layout.closing or "…" in layout.closing,
        "figures": any(map(str.isdigit, set(layout.text))),
        "quotes": any(map(layout.text.__contains__, _QUOTATION_MARKS)),
        "opens-with-mark": not _OPENS_WITH_WORD.match(layout.text, layout.body),
        "ends-with-word": _ENDS_WITH_WORD.search(layout.wording) is not None,
    }
    yield from filter(flags.get, flags)
    found = find_words(plain(layout.text[layout.body :]))
    for table, seen in ("first_word", found[:1]), ("any_word", set(found)):
        cues = settings.get(table, {})
        yield from [cue for cue in cues if not text.language.listed(cue, table).isdisjoint(seen)]
    if text.language.analyser:
        yield from text.analysis.traits()
        return
    if "statement" in kinds and not asks:
        yield from ("claim", "opinion")
    if layout.text[layout.body : layout.body + 1].isdigit():
        yield "opens-with-mark"
    elif not flags["opens-with-mark"] and (
        layout.opens_in_lower_case or layout.lowered(layout.body)
    ):
        yield "embeds"


def meets(traits: frozenset[str], conditions: Mapping[str, Any]) -> bool:
    """Whether a text has all the traits in `when` (`a/b` is either), and none in `unless`."""
    needed = (either.split("/") for either in conditions.get("when", "").split())
    shunned = conditions.get("unless", "").split()
    return traits.isdisjoint(shunned) and not any(map(traits.isdisjoint, needed))
