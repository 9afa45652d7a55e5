"""The base classes of attacks, each with one method to write.

`WordAttack.rewrites` changes a word, `EditAttack.edit` a text, and `BatchAttack.edit_batch` many.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from typing import ClassVar, Literal, get_args

from robuststance.core import (
    Check,
    Edit,
    Example,
    Family,
    GrowingCount,
    Kind,
    NotApplicable,
    Proposal,
    Scope,
    Side,
    Task,
    Variant,
)
from robuststance.text.language import Language, load_language
from robuststance.text.passage import NarrowedScope, Passage, Span, passage
from robuststance.text.words import Word

REFUSED = "the edit would touch protected text or fall outside the window"
SEARCHED_IN_FULL = 64
"""Words. Up to this length, a search can weigh every move."""
_SAMPLED_MOVES = 8
_MOVES_IN_A_LONG_TEXT = 600


class BaseAttack:
    """What all attacks share. Only one that works on whole rows, like a stack, writes `propose`."""

    kind: ClassVar[Kind] = "keep"
    family: Family = "other"
    survives_normalize: ClassVar[bool] = False
    """A typo or disguise that `normalize` does not undo, so that reports do not advise it."""
    tasks: ClassVar[tuple[Task, ...]] = get_args(Task)
    """Those that it suits. A suite that goes by task leaves it out for any other."""
    names_a_model: ClassVar[bool] = False
    """Its keys say where texts are sent, so a stored run may rebuild it only without any."""

    @property
    def checks(self) -> Sequence[Check]:
        return ()

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        """Override this to read the whole test set first."""

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        raise NotImplementedError

    def propose_batch(
        self, examples: Sequence[Example], scope: Scope, rngs: Sequence[Random]
    ) -> Sequence[Proposal]:
        pairs = zip(examples, rngs, strict=True)
        return [attempt(self.propose, example, scope, rng) for example, rng in pairs]

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        found = attempt(self.propose, example, scope, rng)
        return [] if isinstance(found, NotApplicable) else [found]


@dataclass(kw_only=True)
class EditAttack(BaseAttack):
    """Subclasses write `edit`. Their dataclass fields are the keys of `-a NAME:key=value`."""

    name: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()
    """The parts of a `Language` that it draws on. With any, it declines other languages' rows."""
    english_only: ClassVar[bool] = False
    """For a plugin, whose English is in its code and not in a language's folder."""

    side: Literal["either", "first", "second"] = "either"
    """Which text of a pair to change."""

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        """The edits of one random variant. Return none, or raise `NotApplicable` with a reason."""
        raise NotImplementedError

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        """The single moves open to a search. Override this to list them all."""
        for _ in range(_SAMPLED_MOVES):
            with suppress(NotApplicable):
                yield self.edit(text, rng)

    def propose(self, example: Example, scope: Scope, rng: Random) -> Sequence[Edit]:
        sides = self._sides(example)
        if sides[1:]:
            rng.shuffle(sides)
        reason = "nothing to edit"
        for side in sides:
            try:
                text = self._passage(example, side, scope)
                if proposed := self.edit(text, rng):
                    return _placed(proposed, text, side)
            except NotApplicable as declined:
                reason = str(declined)
        raise NotApplicable(reason)

    def candidates(self, example: Example, scope: Scope, rng: Random) -> Sequence[Sequence[Edit]]:
        found: list[Proposal] = []
        for side in self._sides(example):
            with suppress(NotApplicable):
                text = self._passage(example, side, scope)
                found += (
                    attempt(_placed, move, text, side) for move in self.moves(text, rng) if move
                )
        return [move for move in dict.fromkeys(found) if not isinstance(move, NotApplicable)]

    def _sides(self, example: Example) -> list[Side]:
        if example.second is None or self.side == "first":
            return ["text"]
        return ["second"] if self.side == "second" else ["text", "second"]

    def _passage(self, example: Example, side: Side, scope: Scope) -> Passage:
        spans: tuple[Span, ...] = ()
        if isinstance(scope, NarrowedScope):
            spans = tuple(span for edited, span in scope.taken if edited == side)
        text = passage(example.side(side), scope, example.target, spans)
        language = text.language
        if self.english_only and not (language.source == "en" and text.in_language):
            raise NotApplicable("not English")
        if self.needs and not text.in_language:
            raise NotApplicable(f"not {load_language(scope.language).name}")
        if not all(map(language.has, self.needs)):
            raise NotApplicable(f"not made for {language.name}")
        return text


@dataclass(kw_only=True)
class BatchAttack(EditAttack):
    """Edits many texts at once, and so may call a model. Subclasses write `edit_batch`."""

    def edit_batch(self, texts: Sequence[Passage], rngs: Sequence[Random]) -> Sequence[Proposal]:
        """For each text, the edits of one random variant, or a `NotApplicable`."""
        raise NotImplementedError

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        (found,) = self.edit_batch([text], [rng])
        if isinstance(found, NotApplicable):
            raise found
        return found

    def propose_batch(
        self, examples: Sequence[Example], scope: Scope, rngs: Sequence[Random]
    ) -> Sequence[Proposal]:
        """Of a pair, only the side that is drawn is tried."""
        found: list[Proposal] = [NotApplicable("nothing to edit")] * len(examples)
        asked: dict[int, tuple[Passage, Side]] = {}
        for index, example in enumerate(examples):
            side = rngs[index].choice(self._sides(example))
            try:
                asked[index] = self._passage(example, side, scope), side
            except NotApplicable as declined:
                found[index] = declined
        answers = self.edit_batch([text for text, _ in asked.values()], [rngs[i] for i in asked])
        for index, answer in zip(asked, answers, strict=True):
            if isinstance(answer, NotApplicable):
                found[index] = answer
            elif answer:
                found[index] = attempt(_placed, answer, *asked[index])
        return found


class WordInLanguage(str):
    """A word as `rewrites` gets it: a string that knows the language of its text."""

    language: Language


@dataclass(kw_only=True)
class WordAttack(EditAttack):
    """Changes some words, each at most once. Subclasses write `rewrites`."""

    spares_negators: ClassVar[bool] = True

    words: float = GrowingCount(1)
    """How many words to change at most: an int is a count, a float a share of the text."""

    def spots(self, text: Passage) -> Iterable[Word]:
        """The spans that may be changed."""
        return text.words

    def rewrites(self, word: WordInLanguage) -> Iterable[str]:
        """All that may stand in place of a spot."""
        raise NotImplementedError

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        budget = text.budget(self.words)
        edits: list[Edit] = []
        edited: set[int] = set()
        for spot in in_random_order(list(self.spots(text)), rng):
            options = self.allowed_rewrites(spot, text.language)
            # Spots of several words, such as phrases, may overlap.
            if options and edited.isdisjoint(range(spot.start, spot.end)):
                edit = spot.to(rng.choice(options))
                if text.accepts(edit):
                    edits.append(edit)
                    edited.update(range(spot.start, spot.end))
            if len(edits) == budget:
                break
        return sorted(edits, key=lambda edit: edit.start)

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        """Of a long text, a sample at each word."""
        most = (
            max(1, _MOVES_IN_A_LONG_TEXT // text.length) if text.length > SEARCHED_IN_FULL else None
        )
        known: dict[str, Sequence[str]] = {}
        for spot in self.spots(text):
            if (options := known.get(spot.text)) is None:
                options = known[spot.text] = self.allowed_rewrites(spot, text.language)
            for new in rng.sample(options, most) if most and most < len(options) else options:
                yield [spot.to(new)]

    def allowed_rewrites(self, spot: Word, language: Language) -> Sequence[str]:
        if self.spares_negators and language.is_negator(spot.text):
            return ()
        word = WordInLanguage(spot.text)
        word.language = language
        return [new for new in self.rewrites(word) if new != spot.text]


def attempt(propose: Callable[..., Sequence[Edit]], *arguments: object) -> Proposal:
    """What `propose` returns, or the `NotApplicable` that it raises."""
    try:
        return propose(*arguments)
    except NotApplicable as declined:
        return declined.with_traceback(None)


def is_worth_making(
    edits: Sequence[Edit], text: Passage, check: Callable[[Variant], object]
) -> bool:
    """A long text gets so many changes that a bad one would spoil every draw, so it is left out."""
    if not edits or not text.is_long:
        return True
    return not check(Variant.of(Example(0, text.text, ""), edits, language=text.language.source))


def in_random_order(spots: list[Word], rng: Random) -> Iterator[Word]:
    """Empties the list. Cheaper than a shuffle, as most callers stop after a word or two."""
    while spots:
        index = rng.randrange(len(spots))
        spots[index], spots[-1] = spots[-1], spots[index]
        yield spots.pop()


def _placed(edits: Sequence[Edit], text: Passage, side: Side) -> tuple[Edit, ...]:
    """The edits on their side of the row."""
    for edit in edits:
        if not isinstance(edit, Edit):
            raise TypeError("it must return a list of Edit(start, end, new)")
        if not text.accepts(edit):
            raise NotApplicable(REFUSED)
    return tuple([edit if side == edit.side else replace(edit, side=side) for edit in edits])
