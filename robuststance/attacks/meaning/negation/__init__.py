"""The attack `negation`, with all the rules by which it reverses an English claim or review."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.frames import are_posts
from robuststance.attacks.meaning.negation.checks import polarity_words_fit, reverses_polarity
from robuststance.attacks.meaning.negation.claim_edits import claim_flips
from robuststance.attacks.meaning.negation.reviews import agrees_with_label, opinion_flips
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Check, Edit, Example, Kind, NotApplicable, Scope, Variant
from robuststance.text.caching import per_text
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage


@dataclass(kw_only=True)
class Negation(EditAttack):
    """Negates a claim (Körner et al., 2021), or turns a review's opinion into its opposite."""

    name: ClassVar[str] = "negation"
    family = "reversal"
    kind: ClassVar[Kind] = "flip"
    needs = (ANALYSER,)
    tasks = ("stance", "same-side", "sentiment")

    _of_reviews: bool = field(default=False, init=False, repr=False, compare=False)
    _among_posts: bool = field(default=False, init=False, repr=False, compare=False)

    @property
    def checks(self) -> Sequence[Check]:
        return self._reverses, clean_joins

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._of_reviews = scope.task == "sentiment"
        self._among_posts = are_posts(examples)

    def _reverses(self, variant: Variant) -> str | None:
        if self._of_reviews:
            return agrees_with_label(variant)
        return reverses_polarity(variant) or polarity_words_fit(variant)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return rng.choice(self.moves(text, rng))

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if self._of_reviews and self._among_posts:
            raise NotApplicable("a post, whose praise may be a greeting or a joke")
        return negations(text)


@per_text  # Two attacks ask, and again for each rejected variant.
def negations(text: Passage) -> list[list[Edit]]:
    if text.scope.task == "sentiment":
        return opinion_flips(text)
    return claim_flips(text)
