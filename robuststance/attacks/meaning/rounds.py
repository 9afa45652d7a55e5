"""Rewords a text in rounds, so that its structure and the words within it can both change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import NamedTuple

from robuststance.attacks.base import is_worth_making
from robuststance.attacks.meaning.rewordings import Rewording, rewordings
from robuststance.attacks.meaning.rules import reach
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Edit, GrowingCount, apply_edits
from robuststance.text.diff import edits_between
from robuststance.text.passage import Passage, passage
from robuststance.text.words import find_words, plain


class Round(NamedTuple):
    tables: Sequence[str]
    """Files in attacks/en/rewordings/. Where their rules compete, the earlier file wins."""
    most: GrowingCount
    only_on_top: bool = False
    """Whether it is left out unless an earlier round has changed the text."""

    @property
    def paths(self) -> list[str]:
        return [f"rewordings/{table}" for table in self.tables]


def reword(
    text: Passage,
    rounds: Sequence[Round],
    rng: Random,
    find: Callable[[Passage, str], list[Rewording]] = rewordings,
) -> list[Edit]:
    """Each round reads what the last one wrote. Slight changes alone make no variant."""
    current, is_changed = text, False
    edits: list[Edit] = []
    for step in rounds:
        if step.only_on_top and not is_changed:
            continue
        found = [find(current, table) for table in step.paths]
        ordered = [one for matches in found for one in rng.sample(matches, len(matches))]
        ordered.sort(key=lambda one: one.rule.is_slight)
        drawn = list(islice(_draw(ordered, current, text, rng), text.budget(step.most)))
        if not drawn:
            continue
        chosen = sorted((edit for _, made in drawn for edit in made), key=lambda edit: edit.start)
        reworded = passage(apply_edits(current.text, chosen), text.scope)
        total = chosen if current is text else edits_between(text.text, reworded.text)
        if all(map(text.accepts, total)):
            current, edits = reworded, total
            is_changed = is_changed or not drawn[0][0].rule.is_slight
        if not current.language.has_analyser:  # A short text may now pass for another language.
            break
    return edits if is_changed else []


def _draw(
    ordered: Iterable[Rewording], current: Passage, original: Passage, rng: Random
) -> Iterator[tuple[Rewording, list[Edit]]]:
    """Each rewording that can be made and touches no earlier one, with its edits."""
    written = set() if current is original else _words(current.text) - _words(original.text)
    taken: set[int] = set()
    for one in ordered:
        if not taken.isdisjoint(place := reach([one.place])):
            continue
        for new in rng.sample(one.rule.replacements, len(one.rule.replacements)):
            edits = one.edits(new, current)
            # To reword an earlier round's words would undo them, or drift from the sense.
            is_fresh = written.isdisjoint(_lost(edits, current.text))
            is_apart = taken.isdisjoint(reached := reach(edits))
            if edits and is_fresh and is_apart and is_worth_making(edits, current, clean_joins):
                taken |= place | reached
                yield one, edits
                break


def _lost(edits: Sequence[Edit], text: str) -> set[str]:
    old = " ".join(text[edit.start : edit.end] for edit in edits)
    return _words(old) - _words(" ".join(edit.new for edit in edits))


def _words(text: str) -> set[str]:
    return set(find_words(plain(text)))
