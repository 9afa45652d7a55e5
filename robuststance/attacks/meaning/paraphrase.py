"""Says the same thing, or its negation, in other words."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.banks import Bank
from robuststance.attacks.meaning.frames import Frame
from robuststance.attacks.meaning.negation import negations
from robuststance.attacks.meaning.negation.checks import one_negator, polarity_words_fit
from robuststance.attacks.meaning.phrases import all_swaps, draw_swaps
from robuststance.attacks.meaning.rewordings import Rewording, all_edits, rewordings
from robuststance.attacks.meaning.rounds import Round, reword
from robuststance.attacks.meaning.rules import touch
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Check, Edit, GrowingCount, Kind, NotApplicable, apply_edits
from robuststance.text.diff import edits_between
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage, passage

_REQUESTS = "rewordings/requests"
_ONE = GrowingCount(1)
_STATEMENT_ROUNDS = (
    Round(("claims", "structure"), _ONE),
    Round(("reviews", "phrases"), GrowingCount(2)),
    Round(("verdicts",), GrowingCount(2)),
    # On their own, these would make a second variant much like that of `request`.
    Round(("errands",), GrowingCount(2), only_on_top=True),
)
_REQUEST_ROUNDS = (
    Round(("recasts", "requests", "openings"), GrowingCount(2)),
    Round(("errands", "phrases"), GrowingCount(3)),
    # Once more, for neighbours of the words that have just changed.
    Round(("errands",), GrowingCount(2)),
    Round(("circumstances",), _ONE),
)
_FRAMED_SHARE = 0.4
"""With `frames`, of the variants that have a rewording; those without one always get a frame."""


@dataclass(kw_only=True)
class Paraphrase(EditAttack):
    """Other words and another structure for the same thing: phrases, clauses, word order."""

    name: ClassVar[str] = "paraphrase"
    family = "rewording"
    needs = (ANALYSER, "rewordings")

    bank: Bank = "all"
    """`unseen` is the quarter of the rules that is reserved for testing."""
    frames: bool = False
    """Whether to draw on the attack `frame` as well."""

    def __post_init__(self) -> None:
        if self.frames and self.family == "rewording":
            self.family = "other"  # type: ignore[assignment]

    @property
    def checks(self) -> Sequence[Check]:
        return (clean_joins,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        edits = reword(text, _STATEMENT_ROUNDS, rng, self._rewordings)
        if self.frames and (not edits or rng.random() < _FRAMED_SHARE):
            with suppress(NotApplicable):
                frame = Frame(bank=self.bank).edit(text, rng)
                if not touch(frame, edits):
                    edits += frame
        if not edits:
            raise NotApplicable("no rewording fits")
        return edits

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        tables = (table for one in _STATEMENT_ROUNDS for table in one.paths)
        found = [move for one in tables for move in all_edits(self._rewordings(text, one), text)]
        if self.frames:
            with suppress(NotApplicable):
                found += Frame(bank=self.bank).moves(text, rng)
        return found

    def _rewordings(self, text: Passage, table: str) -> list[Rewording]:
        return rewordings(text, table, self.bank)


@dataclass(kw_only=True)
class ParaphraseNegation(Paraphrase):
    """Negates the main clause, then rewords the result (Körner et al., 2021)."""

    name: ClassVar[str] = "paraphrase-negation"
    family = "reversal"  # type: ignore[assignment]
    kind: ClassVar[Kind] = "flip"
    tasks = ("stance", "same-side")

    frames: bool = True

    @property
    def checks(self) -> Sequence[Check]:
        # Training needs the frames with a harmless negator, however clumsy.
        natural = () if self.bank == "training" else (one_negator,)
        return polarity_words_fit, clean_joins, *natural

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if text.layout.is_headline:
            raise NotApplicable("a headline")
        negated = passage(apply_edits(text.text, rng.choice(negations(text))), text.scope)
        return edits_between(text.text, apply_edits(negated.text, super().edit(negated, rng)))

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        negated = passage(apply_edits(text.text, negations(text)[0]), text.scope)
        moves = filter(None, super().moves(negated, rng))
        return [edits_between(text.text, apply_edits(negated.text, edits)) for edits in moves]

    def _rewordings(self, text: Passage, table: str) -> list[Rewording]:
        """A slight change alone would be little more than `negation`."""
        return [found for found in super()._rewordings(text, table) if not found.rule.is_slight]


@dataclass(kw_only=True)
class Request(EditAttack):
    """Another way to ask for the same thing: a new opening, other words and another order."""

    name: ClassVar[str] = "request"
    family = "rewording"
    needs = (_REQUESTS,)
    tasks = ("intent",)
    checks = (clean_joins,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if text.language.has_analyser:
            edits = reword(text, _request_rounds(text), rng)
        else:
            edits = draw_swaps(text, _REQUESTS, rng, text.budget(_ONE))
        if edits:
            return edits
        raise NotApplicable("no other way to ask fits" if "asks" in text.traits else "asks nothing")

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if text.language.has_analyser:
            tables = (table for one in _request_rounds(text) for table in one.paths)
            return [move for table in tables for move in all_edits(rewordings(text, table), text)]
        return all_swaps(text, _REQUESTS)


def _request_rounds(text: Passage) -> Sequence[Round]:
    """Where the label is an intent, a statement of a problem asks for something too."""
    return () if text.traits.isdisjoint(("asks", "intent")) else _REQUEST_ROUNDS
