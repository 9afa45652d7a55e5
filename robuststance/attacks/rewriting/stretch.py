"""The part of a text that a model is given, and the way back from its answer to edits."""

from __future__ import annotations

from random import Random
from typing import NamedTuple, Self

import regex

from robuststance.attacks.base import REFUSED
from robuststance.classifiers.subject import encodable
from robuststance.core import Edit, NotApplicable
from robuststance.text.diff import edits_between
from robuststance.text.layout import STOPS
from robuststance.text.passage import Passage
from robuststance.text.words import stretches

_CLOSING_SIGNS = regex.compile(r"(?r)(?:[\s\p{So}\p{Sk}\p{Cf}\uFE0F]|[:;]-?[()DP]|<3)*")
_SPLIT_OFF = regex.compile(r" (?=[.,:;!?]+(?: |$)|n't\b|'(?:s|m|re|ve|d|ll)\b)")


class Stretch(NamedTuple):
    text: Passage
    start: int
    end: int

    @classmethod
    def drawn(cls, text: Passage, words: int, rng: Random) -> Self:
        """One run of sentences, as a model would shorten a long text.

        Opening mentions, and closing tags, links and emoji, stay where they are.
        """
        body, wording = text.layout.body, text.text[text.layout.body : text.layout.end]
        spans = stretches(wording, words)
        # An answer seldom leaves a number or a tag where it was, as it must.
        free = [(start, end) for start, end in spans if text.allows(body + start, body + end)]
        start, end = rng.choice(free or spans)
        return cls(text, body + start, body + _CLOSING_SIGNS.match(wording, start, end).start())

    @property
    def wording(self) -> str:
        """As a person would write it, even where a corpus has split the punctuation off."""
        written = encodable(self.text.text[self.start : self.end])
        return _SPLIT_OFF.sub("", written) if self.text.layout.is_tokenised else written

    @property
    def kept(self) -> tuple[str, ...]:
        inside = (span for span in self.text.protected if self.start <= span[0] < self.end)
        return tuple(encodable(self.text.text[start:end]) for start, end in inside)

    def edits(self, answer: str) -> list[Edit]:
        """The answer in the text's own case and spacing."""
        old, new = self.text.text[self.start : self.end], answer.strip()
        if not new:
            raise NotApplicable("the model had no good answer")
        if not old.endswith(STOPS):
            new = new.removesuffix(".")
        if old.islower():
            new = new.lower()
        elif old.isupper():
            new = new.upper()
        if (new := self.text.layout.styled(new)) == old:
            raise NotApplicable("the model repeated the text")
        at = self.start
        edits = [Edit(at + e.start, at + e.end, e.new) for e in edits_between(old, new)]
        if not all(map(self.text.accepts, edits)):
            raise NotApplicable(REFUSED)
        return edits
