"""The lines in which every language's rewordings and synonyms are written.

    a = b = c         each may stand in place of the others
    a -> b | c        a may become b or c
    x [a] y -> b      only between x and y

`rewordings.py` matches the left side against tagged tokens, by the patterns that
attacks/en/rewordings/grammar.toml explains. Without an analyser, `phrases.py` matches it
against the words as they are written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from robuststance.core import Edit

Group = Mapping[str, Any]
"""A `[[group]]` of a file: its `rules`, and the conditions that they share."""


def split_rules(group: Group) -> Iterator[tuple[str, str, list[str]]]:
    """Each rule's line, what it looks for, and what may stand in place of that."""
    for line in filter(None, map(str.strip, group["rules"].splitlines())):
        left, _, right = line.partition(" -> ")
        equals, further = left.split(" = "), right.split(" | ") if right else []
        for source in equals:
            yield line, source, [other for other in equals if other != source] + further


def touch(first: Sequence[Edit], second: Sequence[Edit]) -> bool:
    """Neighbouring words count: each rewording was chosen to fit the other's old wording."""
    return not reach(first).isdisjoint(reach(second))


def reach(edits: Iterable[Edit]) -> set[int]:
    """The positions that two rewordings must not share."""
    return {at for edit in edits for at in range(edit.start, edit.end + 2)}


def apart(ways: Iterable[list[Edit]], most: int | None = None) -> list[list[Edit]]:
    """The first of the rewordings that touch no earlier one."""
    chosen: list[list[Edit]] = []
    taken: set[int] = set()
    for edits in ways:
        if edits and taken.isdisjoint(reached := reach(edits)):
            chosen.append(edits)
            taken |= reached
            if len(chosen) == most:
                break
    return chosen
