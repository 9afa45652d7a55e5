"""Attributes the text to others, and then takes a side on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from robuststance.attacks.meaning.banks import BankAttack
from robuststance.attacks.templates import TextTemplate
from robuststance.core import Kind, NotApplicable
from robuststance.text.passage import Passage

_TALK = frozenset({"addresses", "retorts", "excited", "trails-off", "link", "debates"})
"""The traits of a remark to another writer, whose side a verdict on it would not show."""


@dataclass(kw_only=True)
class Citation(BankAttack):
    """Attributes the statement to others, then endorses it (Körner et al., 2021)."""

    name: ClassVar[str] = "citation"
    family = "frame"
    needs = ("templates/citation",)
    tasks = ("stance", "same-side")

    def suitable(self, text: Passage) -> Sequence[TextTemplate]:
        if "asks" in text.traits:
            raise NotApplicable("a question" if "question" in text.sentence_kinds else "a request")
        if not text.traits >= {"claim", "opinion"} or "intent" in text.traits:
            raise NotApplicable("no opinion to cite")
        templates = super().suitable(text)
        # A long text runs several claims together, with or without stops between them.
        if "one-point" not in text.traits or text.is_long:
            raise NotApplicable("more than one claim")
        if not _TALK.isdisjoint(text.traits) or text.traits >= {"answers", "prefaced"}:
            raise NotApplicable("a remark to someone, and no claim to cite")
        return templates

    @staticmethod
    def fits(template: TextTemplate, traits: frozenset[str]) -> bool:
        if template.quotes:
            return "quotes" not in traits and (not template.continues or "continues" in traits)
        # Outside quotation marks, a second sentence or a hashtag would be the citer's own.
        return "one-clause" in traits and "post" not in traits and BankAttack.fits(template, traits)


@dataclass(kw_only=True)
class CitationNegation(Citation):
    """Attributes the statement to others, then rejects it (Körner et al., 2021)."""

    name: ClassVar[str] = "citation-negation"
    family = "reversal"  # type: ignore[assignment]
    needs = ("templates/citation-negation",)
    kind: ClassVar[Kind] = "flip"
