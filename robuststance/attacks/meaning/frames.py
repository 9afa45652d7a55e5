"""Words around an unchanged text that leave its label alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import ClassVar

from robuststance.attacks.meaning.banks import BankAttack
from robuststance.attacks.templates import TextTemplate
from robuststance.core import Edit, Example, NotApplicable, Scope, Task, labels_in
from robuststance.text.language import listed_in_any
from robuststance.text.passage import Passage
from robuststance.text.words import WORD, plain, words

_SHARE_OF_POSTS = 0.2
_COURTESY_LABELS = {
    "greeting": words("greet greeting greetings hello"),
    "thanks": words("thank thanks thankyou gratitude bye goodbye"),
    "apology": words("sorry apology apologize apologise"),
}


@dataclass(kw_only=True)
class Frame(BankAttack):
    """A few words in the text's own register open or close it: "honestly", "all in all", "btw"."""

    name: ClassVar[str] = "frame"
    family = "frame"
    needs = ("templates/frame",)
    tasks: ClassVar[tuple[Task, ...]] = ("sentiment", "moderation")

    _among_posts: bool = field(default=False, init=False, repr=False, compare=False)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._among_posts = are_posts(examples)

    def traits(self, text: Passage) -> frozenset[str]:
        return text.traits | {"post"} if self._among_posts else text.traits


@dataclass(kw_only=True)
class Aside(Frame):
    """A reviewer's word to the reader opens or closes the text: thanks, an apology, a promise."""

    name: ClassVar[str] = "aside"
    family = "frame"
    needs = ("templates/aside",)
    tasks = ("sentiment",)


@dataclass(kw_only=True)
class Courtesy(BankAttack):
    """A greeting, thanks, an apology, a sign-off or a hesitation, as customers write them."""

    name: ClassVar[str] = "courtesy"
    family = "frame"
    needs = ("templates/courtesy",)
    tasks = ("intent",)

    _barred: frozenset[str] = field(default=frozenset(), init=False, repr=False, compare=False)

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._barred = barred_courtesies(examples, scope)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        if is_a_courtesy(example, scope):
            raise NotApplicable("the label is itself a courtesy")
        return super().propose(example, scope, rng)

    def suitable(self, text: Passage) -> Sequence[TextTemplate]:
        if not self._barred:
            return super().suitable(text)
        barred = {word for kind in self._barred for word in text.language.listed(kind, "courtesy")}
        return [
            template
            for template in super().suitable(text)
            if barred.isdisjoint(WORD.findall(plain(f"{template.before} {template.after}")))
        ]


def are_posts(examples: Sequence[Example]) -> bool:
    """Many a post has no tag or mention, and only its company tells it from edited prose."""
    posts = sum("@" in example.text or "#" in example.text for example in examples)
    return posts > _SHARE_OF_POSTS * len(examples)


def barred_courtesies(examples: Sequence[Example], scope: Scope) -> frozenset[str]:
    """Where a row can have `thank` among its labels, adding thanks would rightly add that."""
    labels = {name for row in examples if isinstance(row.label, tuple) for name in row.label}
    return frozenset(kind for label in labels for kind in _courtesies(label, scope))


def is_a_courtesy(example: Example, scope: Scope) -> bool:
    return any(_courtesies(label, scope) for label in labels_in(example.label))


@lru_cache(maxsize=1024)
def _courtesies(label: str, scope: Scope) -> list[str]:
    named = WORD.findall(label.lower())
    return [
        kind
        for kind, names in _COURTESY_LABELS.items()
        if not (names | listed_in_any(kind, "labels", scope.language)).isdisjoint(named)
    ]
