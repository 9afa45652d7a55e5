"""Splits a text's window into tagged sentences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import regex

from robuststance.attacks.clauses import Sentence, Token
from robuststance.attacks.layout import Layout
from robuststance.attacks.tagging import TOKEN, tag
from robuststance.attacks.vocabulary import is_common_word, words

_TOKEN = regex.compile(
    r"(?:\p{L}\.){1,4}\p{L}\b\.?|(?:mrs?|dr|st|vs|etc)\.|" + TOKEN.pattern, regex.IGNORECASE
)
_SENTENCE_ENDS = words(". ! ? ... …")
_TOKENS_PER_WORD = 4


class Reading:
    """The sentences of a text's window."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        limit = _TOKENS_PER_WORD * layout.passage.scope.window
        found = list(islice(_TOKEN.finditer(layout.text, layout.start, layout.end), limit))
        self.is_whole = layout.passage.fits_window and len(found) < limit
        self.sentences = [_tagged(*part, layout) for part in _split(found, layout.text)]

    @property
    def statement(self) -> Sentence | None:
        """The text's only sentence, if it is a statement."""
        if self.is_whole and len(self.sentences) == 1 and self.sentences[0].verb is not None:
            return self.sentences[0]
        return None


@lru_cache(maxsize=8)
def reading(layout: Layout) -> Reading:
    return Reading(layout)


def _split(found: Sequence[regex.Match], text: str) -> list[tuple[list[regex.Match], str]]:
    sentences: list[tuple[list[regex.Match], str]] = []
    closed = True
    for hit in found:
        if hit[0] in _SENTENCE_ENDS and sentences:
            sentences[-1] = sentences[-1][0], sentences[-1][1] + hit[0]
            closed = True
        elif closed or "\n" in text[sentences[-1][0][-1].end() : hit.start()]:
            sentences.append(([hit], ""))
            closed = False
        else:
            sentences[-1][0].append(hit)
    return sentences


def _tagged(found: Sequence[regex.Match], closing: str, layout: Layout) -> Sentence:
    texts = [hit[0] for hit in found]
    # A capital makes the tagger see a name, so it is shown only those that may mean one.
    shown = [
        text.lower() if (layout.is_headline or not index) and is_common_word(text) else text
        for index, text in enumerate(texts)
    ]
    tokens = [
        Token(hit.start(), hit.end(), hit[0], hit[0].lower().replace("’", "'"), found_tag)
        for hit, found_tag in zip(found, tag([*shown, "."]), strict=False)
    ]
    return Sentence(tokens, closing)
