"""The template banks in attacks/templates/, and the base class of the attacks that use them."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import Random
from typing import Any, ClassVar, Literal, get_args

from robuststance.attacks.base import EditAttack
from robuststance.attacks.clauses import CONJUNCTIONS, Sentence
from robuststance.attacks.layout import layout
from robuststance.attacks.reading import Reading, reading
from robuststance.attacks.spans import Passage
from robuststance.attacks.templates import Template, require_room
from robuststance.attacks.vocabulary import words
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Check, Edit, InputError, NotApplicable

Bank = Literal["all", "seen", "unseen", "training"]

# In words. A shorter fragment, such as `Medical concerns`, names a topic and claims nothing.
_SHORTEST_FRAGMENT = 5
_SHORTEST_WITHOUT_VERB = 9
_LINKING_ADVERBS = words(
    "also thus therefore hence however moreover furthermore well then now so ok okay oh maybe "
    "perhaps yeah yes no honestly frankly personally clearly actually seriously anyway instead"
)


@cache
def read_data(name: str) -> dict[str, Any]:
    path = files("robuststance.attack_data").joinpath(f"templates/{name}.toml")
    return tomllib.loads(path.read_text(encoding="utf-8"))


@cache
def load_bank(name: str, bank: Bank) -> tuple[Template, ...]:
    if bank == "training":
        further = map(Template.parse, read_data(f"training/{name}")["templates"])
        return (*load_bank(name, "seen"), *further)
    parts = ("seen", "unseen") if bank == "all" else (bank,)
    return tuple(Template.parse(source) for part in parts for source in read_data(name)[part])


def can_be_embedded(text: Reading) -> bool:
    """Whether the first sentence reads well after `I think that`."""
    sentence = text.sentences[0]
    if sentence.verb is None or sentence[0].word in _LINKING_ADVERBS or text.layout.is_headline:
        return False
    if text.layout.is_post and (not sentence.states_opinion or sentence[0].word == "you"):
        return False
    return not sentence.is_personal and ":" not in sentence.words[: sentence.verb]


def has_clear_end(text: Reading) -> bool:
    """A post with no closing stop may have been cut short, or end in a string of tags."""
    return text.is_whole and (not text.layout.is_post or bool(text.layout.closing))


def _can_be_continued(text: Reading) -> bool:
    sentence, layout = text.statement, text.layout
    if sentence is None or layout.closing not in ("", ".") or layout.tags_end > layout.end:
        return False
    return sentence.words[-1].isalpha() and can_be_embedded(text) and has_clear_end(text)


def _can_be_framed(sentence: Sentence, text: Reading) -> bool:
    """A post's fragment is more often a greeting or a reply than an opinion."""
    return sentence.verb is not None if text.layout.is_post else not sentence.is_question


def require_claim(text: Reading) -> None:
    """Declines a text that cannot be called an opinion, or be agreed with."""
    if all(sentence.is_question for sentence in text.sentences):
        raise NotApplicable("a question")
    if all(sentence.verb is None for sentence in text.sentences):
        has_verb = any(sentence.has_verb for sentence in text.sentences)
        shortest = _SHORTEST_FRAGMENT if has_verb else _SHORTEST_WITHOUT_VERB
        if len(text.layout.passage.words) < shortest:
            raise NotApplicable("a fragment")


@dataclass(kw_only=True)
class BankAttack(EditAttack):
    """Applies a template that suits the text, from the bank that bears the attack's name."""

    english_only: ClassVar[bool] = True

    bank: Bank = "all"
    """`unseen` is reserved for testing. `training` is `seen` and many templates more."""

    def __post_init__(self) -> None:
        if self.bank not in get_args(Bank):
            raise InputError(
                f"{self.name}: bank must be all, seen, unseen or training, not {self.bank!r}."
            )

    @property
    def checks(self) -> Sequence[Check]:
        return keeps_wording, clean_joins

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        templates = self.suitable(text)
        rng.shuffle(templates)
        return next(filter(None, (template.fill(layout(text)) for template in templates)), [])

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        return [template.fill(layout(text)) for template in self.suitable(text)]

    def suitable(self, text: Passage) -> list[Template]:
        templates = load_bank(self.name, self.bank)
        require_room(layout(text), templates)
        read = reading(layout(text))
        self.require(read)
        found = [template for template in templates if self.suits(template, read)]
        if not found:
            raise NotApplicable("no template fits")
        return found

    def require(self, text: Reading) -> None:
        """Raises `NotApplicable` for a text that no template would suit."""
        require_claim(text)

    def suits(self, template: Template, text: Reading) -> bool:
        first, last = text.sentences[0], text.sentences[-1]
        if template.embeds and not can_be_embedded(text):
            return False
        if template.continues:
            return _can_be_continued(text)
        if not template.after:
            return _can_be_framed(first, text) and first[0].word not in CONJUNCTIONS
        return _can_be_framed(last, text) and has_clear_end(text)
