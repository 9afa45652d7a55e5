"""A text as it is typed in haste, or on a keyboard that lacks the language's own letters."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from robuststance.attacks.base import EditAttack
from robuststance.checks.noise import same_negators
from robuststance.core import Edit
from robuststance.text.passage import Passage

_TABLE = "noise/unaccented"


@dataclass(kw_only=True)
class Unaccented(EditAttack):
    """Accents and special signs are left off: cafe for café, ae for ä, ss for ß, no ¿."""

    name = "unaccented"
    family = "style"
    needs = (_TABLE,)
    checks = (same_negators,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        ways = [list(_edits(text, way)) for way in text.language.table(_TABLE)["ways"]]
        return rng.choice([edits for edits in ways if edits] or [[]])

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        ways = text.language.table(_TABLE)["ways"]
        return [[edit] for way in ways for edit in _edits(text, way)]


def _edits(text: Passage, way: Mapping[str, str]) -> Iterator[Edit]:
    kept = text.language.table(_TABLE).get("keep", "").split()
    for word in text.words:
        old = unicodedata.normalize("NFC", word.text)
        new = "".join(_typed(letter, way, old.isupper() and len(old) > 1) for letter in old)
        if new != old and old.lower() not in kept and not text.language.is_negator(old):
            yield word.to(new)
    for at, sign in enumerate(text.text[: text.window_end]):
        if sign in way and not sign.isalpha() and text.accepts(edit := Edit(at, at + 1, way[sign])):
            yield edit


def _typed(letter: str, way: Mapping[str, str], in_capitals: bool) -> str:
    if (new := way.get(letter.lower())) is None:
        return letter
    return new.upper() if in_capitals else new.capitalize() if letter.isupper() else new
