"""Applies the tables in attacks/en/style/: a kind of writer's habits, as rewording rules.

They are in the notation of attacks/en/rewordings/grammar.toml, with these additions. A rule
without a right side leaves its words out, unless its group names a `change`: a function that
respells the one word. A group's `weight` says how likely its matches are to be drawn first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random

from robuststance.attacks.meaning.rewordings import Rewording, rewordings
from robuststance.attacks.meaning.rules import apart
from robuststance.attacks.noise.casing import Lowercase
from robuststance.core import Edit
from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import lemmas
from robuststance.text.passage import Passage
from robuststance.text.words import match_case

Change = Callable[[str], Sequence[str]]
"""All that may stand in place of a word, in lower case."""


def drawn_habits(
    text: Passage, table: str, rng: Random, most: int, changes: Mapping[str, Change]
) -> list[list[Edit]]:
    """The edits of some matches that lie apart."""
    found = rewordings(text, table)
    found.sort(key=lambda one: rng.expovariate(one.rule.group["weight"]))
    return apart((_edits(one, text, rng, changes) for one in found), most) if most else []


def left_out(sentence: Tokens, span: range) -> Edit:
    """Takes out some of a sentence's tokens, and the space on one side of them."""
    first, last, following = sentence[span[0]], sentence[span[-1]], sentence[span.stop]
    before = sentence[span[0] - 1]
    is_joined = before.end == first.start and first.word[0] == "'"
    if before.text and (is_joined or not following.text or following.start == last.end):
        return Edit(before.end, last.end, "")
    return Edit(first.start, following.start, "")


def first_at_each_place(edits: Iterable[Edit], text: Passage) -> list[Edit]:
    """Those that the text accepts. Of two that overlap, the first."""
    kept: list[Edit] = []
    taken: set[int] = set()
    for edit in edits:
        # An insertion has only the gap before a character, which an edit from there leaves free.
        place = range(2 * edit.start + 1, 2 * edit.end) or [2 * edit.start]
        if taken.isdisjoint(place) and text.accepts(edit):
            kept.append(edit)
            taken.update(place)
    return sorted(kept, key=lambda edit: (edit.start, edit.end))


def in_lower_case(edits: Iterable[Edit], text: Passage, rng: Random) -> list[Edit]:
    """The edits, and the rest of the text, without capitals."""
    kept = first_at_each_place([*edits, *Lowercase().edit(text, rng)], text)
    return [Edit(edit.start, edit.end, edit.new.lower()) for edit in kept]


def singular(word: str) -> list[str]:
    return [lemmas(word).get("NOUN", word)]


def _edits(one: Rewording, text: Passage, rng: Random, changes: Mapping[str, Change]) -> list[Edit]:
    if one.rule.replacements:
        return one.edits(rng.choice(one.rule.replacements), text)
    sentence, span = one.sentence.sentence, one.tokens
    token, following = sentence[span[0]], sentence[span.stop]
    if not one.sentence.verbatim.isdisjoint(span):
        return []
    if change := one.rule.group.get("change"):
        options = [new for new in changes[change](token.word) if new != token.word]
        edits = [token.to(match_case(token.text, rng.choice(options)))] if options else []
    else:
        edits = [left_out(sentence, span)]
        if token.text.istitle() and span[0] == sentence.opening:
            edits += text.layout.capitalised(following.start)
    return edits if all(map(text.accepts, edits)) else []
