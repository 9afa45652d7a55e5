"""The attack that a suite file defines by listing templates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from robuststance.attacks.base import EditAttack
from robuststance.attacks.spans import Passage
from robuststance.core import Edit, InputError, Kind, NotApplicable


@dataclass(kw_only=True)
class OwnTemplates(EditAttack):
    """Puts the text, unchanged, in place of `{text}`, and the row's target in place of `{target}`."""

    templates: tuple[str, ...]
    kind: Kind = "keep"  # type: ignore[misc]
    english_only: bool = False  # type: ignore[misc]

    def __post_init__(self) -> None:
        if not self.templates:
            raise InputError("'templates' is empty.")
        for template in self.templates:
            once = isinstance(template, str) and template.count("{text}") == 1
            if not once or template.strip() == "{text}":
                raise InputError(f"The template {template!r} needs {{text}} once, and other words.")

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        fitting = list(self.moves(text, rng))
        if not fitting:
            raise NotApplicable("no template fits")
        return rng.choice(fitting)

    def moves(self, text: Passage, rng: Random) -> Iterable[Sequence[Edit]]:
        start, end = len(text.text) - len(text.text.lstrip()), len(text.text.rstrip())
        for template in self.templates:
            if start >= end or ("{target}" in template and not text.target):
                continue
            before, after = (
                half.replace("{target}", text.target or "") for half in template.split("{text}")
            )
            edits = [e for e in (Edit(start, start, before), Edit(end, end, after)) if e.new]
            if all(map(text.accepts, edits)):
                yield edits
