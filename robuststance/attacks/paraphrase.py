"""Says the same thing, or its negation, in other words."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from random import Random
from typing import ClassVar

import regex

from robuststance.attacks.banks import BankAttack
from robuststance.attacks.layout import layout
from robuststance.attacks.negation import negations
from robuststance.attacks.reading import reading
from robuststance.attacks.rewrites import rewrites
from robuststance.attacks.spans import Passage
from robuststance.checks.negation import polarity_words_fit
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Check, Edit, Kind, NotApplicable, apply_edits

_MOST_REWRITES = 2
_FRAMED_SHARE = 0.4
"""Of the variants that have a rewrite; those without one always get a frame."""
_PIECE = regex.compile(r"\w+|\W")
_CHUNK = regex.compile(r"\S+\s*|\s+")


@dataclass(kw_only=True)
class Paraphrase(BankAttack):
    """Rewords the text: equivalent phrases, moved clauses, contractions and opinion frames."""

    name: ClassVar[str] = "paraphrase"

    @property
    def checks(self) -> Sequence[Check]:
        return (clean_joins,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        options = rewrites(reading(layout(text)), self.bank)
        return _reworded(text, options, _Frames(bank=self.bank), rng)

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        found = rewrites(reading(layout(text)), self.bank)
        with suppress(NotApplicable):
            found += super().moves(text, rng)
        return found


@dataclass(kw_only=True)
class ParaphraseNegation(BankAttack):
    """Negates the main clause, then rewords the result (Körner et al., 2021)."""

    name: ClassVar[str] = "paraphrase-negation"
    kind: ClassVar[Kind] = "flip"

    @property
    def checks(self) -> Sequence[Check]:
        return polarity_words_fit, clean_joins

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        plain = [apply_edits(text.text, edits) for edits in negations(text)]
        negated = Passage(rng.choice(plain), text.scope)
        options = [
            edits
            for edits in rewrites(reading(layout(negated)), self.bank)
            if apply_edits(negated.text, edits) not in plain
        ]
        edits = _reworded(negated, options, _Frames(bank=self.bank), rng)
        return _difference(text.text, apply_edits(negated.text, edits)) if edits else []

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        negated = Passage(apply_edits(text.text, negations(text)[0]), text.scope)
        return [
            _difference(text.text, apply_edits(negated.text, edits))
            for edits in Paraphrase(bank=self.bank).moves(negated, rng)
            if edits
        ]


class _Frames(BankAttack):
    name: ClassVar[str] = "paraphrase"


def _reworded(text: Passage, options: list[list[Edit]], frames: _Frames, rng: Random) -> list[Edit]:
    """Some of the rewrites in `options`, a frame, or both."""
    rng.shuffle(options)
    chosen: list[list[Edit]] = []
    for option in options:
        if len(chosen) < _MOST_REWRITES and not any(_touch(option, other) for other in chosen):
            chosen.append(option)
    edits = [edit for option in chosen for edit in option]
    if not edits:
        return list(frames.edit(text, rng))
    if rng.random() < _FRAMED_SHARE:
        with suppress(NotApplicable):
            frame = frames.edit(text, rng)
            return edits if _touch(frame, edits) else [*edits, *frame]
    return edits


def _touch(first: Sequence[Edit], second: Sequence[Edit]) -> bool:
    """Neighbouring words count: each rewrite was chosen to fit the other's old wording."""
    return any(a.start <= b.end + 1 and b.start <= a.end + 1 for a in first for b in second)


def _difference(old: str, new: str) -> list[Edit]:
    """The edits of whole words and marks that turn one short text into the other."""
    before, after = _CHUNK.findall(old), _CHUNK.findall(new)
    offsets = [0, *accumulate(map(len, before))]
    bare = [[chunk.lower().rstrip(" .,") for chunk in chunks] for chunks in (before, after)]
    matcher = SequenceMatcher(None, bare[0], bare[1], autojunk=False)
    edits = []
    for operation, start, end, new_start, new_end in matcher.get_opcodes():
        if operation == "equal":
            pairs = zip(
                offsets[start:end], before[start:end], after[new_start:new_end], strict=True
            )
            edits += [_trimmed(at, was, now) for at, was, now in pairs if was != now]
        else:
            was, now = "".join(before[start:end]), "".join(after[new_start:new_end])
            edits.append(_trimmed(offsets[start], was, now))
    return edits


def _trimmed(start: int, old: str, new: str) -> Edit:
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    start += sum(map(len, before[:head]))
    end = start + sum(map(len, before[head : len(before) - tail]))
    return Edit(start, end, "".join(after[head : len(after) - tail]))


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many pieces the two begin with."""
    return sum(takewhile(bool, map(str.__eq__, first, second)))
