"""Templates such as `I think that {text}`, and the attack that applies a user's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random
from string import Formatter
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.attacks.layout import STOPS, Layout, layout
from robuststance.attacks.spans import Passage
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Check, Edit, InputError, Kind, NotApplicable

_SMILEYS = (":)", ":(", ";)", ":D", "<3")


@dataclass(frozen=True)
class Template:
    """The words before and after the `{text}` slot."""

    before: str
    after: str

    @classmethod
    def parse(cls, source: object) -> Template:
        advice = 'Write {text} once, as in "I think {text}", and a literal brace as {{ or }}.'
        if not isinstance(source, str):
            raise InputError(f"The template {source!r} is not a string. {advice}")
        try:
            parts = list(Formatter().parse(source))
        except ValueError:
            raise InputError(f"The template {source!r} has a stray brace. {advice}") from None
        slots = [index for index, part in enumerate(parts) if part[1] is not None]
        if [parts[index][1:] for index in slots] != [("text", "", None)]:
            raise InputError(f"The template {source!r} needs one slot and no other. {advice}")
        before = "".join(part[0] for part in parts[: slots[0] + 1])
        after = "".join(part[0] for part in parts[slots[0] + 1 :])
        if not (before + after).strip():
            raise InputError(f"The template {source!r} adds nothing to the text. {advice}")
        return cls(before, after)

    @property
    def quotes(self) -> bool:
        return self.before.endswith(('"', "“", "«", "„"))

    @property
    def embeds(self) -> bool:
        """Whether the text goes on a sentence that the template has begun."""
        before = self.before.rstrip()
        return not self.quotes and (before[-1:].isalpha() or before.endswith((",", ";")))

    @property
    def continues(self) -> bool:
        """Whether the template goes on with the text's last sentence."""
        return self.after[:1] in (",", ";", ":") or self.after.lstrip()[:1].islower()

    def fill(self, text: Layout, *, encloses_tags: bool = False) -> list[Edit]:
        """The edits that put the text in the slot, or none if they cannot be made.

        Closing hashtags stay last, unless the template quotes the text or `encloses_tags`.
        """
        if self.after and not text.passage.fits_window:
            return []
        edits = self._opening(text) + self._ending(text, encloses_tags or self.quotes)
        return edits if all(map(text.passage.accepts, edits)) else []

    def _opening(self, text: Layout) -> list[Edit]:
        if not self.before:
            return []
        opening = [Edit(text.start, text.start, text.styled(self.before, opens=True))]
        if self.embeds:
            return opening + text.lowered(text.start)
        if self.before.rstrip().endswith(STOPS):
            return opening + text.capitalised(text.start)
        return opening

    def _ending(self, text: Layout, encloses_tags: bool) -> list[Edit]:
        if not self.after:
            return []
        end = text.tags_end if encloses_tags else text.end
        needs_no_stop = text.wording.endswith(_SMILEYS) or (self.quotes and text.ends_in_tag)
        if self.after.startswith(".") and (text.is_closed or needs_no_stop):
            return [Edit(end, end, text.styled(self.after[1:]))] if self.after[1:] else []
        if end == text.end and (self.continues or self.after.startswith(STOPS)):
            # The text's closing mark moves to the new end of its sentence, or gives way.
            moved = text.closing if text.is_closed and self.after[-1].isalnum() else ""
            return [Edit(text.stop, end, text.styled(self.after + moved))]
        return [Edit(end, end, text.styled(self.after))]


def require_room(text: Layout, templates: Iterable[Template]) -> None:
    """Declines a text with no words, and one whose end a model may never read."""
    if not any(character.isalpha() for character in text.wording):
        raise NotApplicable("no words")
    if not text.passage.fits_window and all(template.after for template in templates):
        raise NotApplicable("longer than the window")


@dataclass(kw_only=True)
class TemplateAttack(EditAttack):
    """Puts the text into one of your own templates."""

    name: ClassVar[str] = "template"

    templates: Sequence[str]
    flips: bool = False
    """Whether the templates reverse the label."""

    def __post_init__(self) -> None:
        if not isinstance(self.templates, list | tuple) or not self.templates:
            raise InputError('templates must be a list such as ["I think {text}"].')
        if not isinstance(self.flips, bool):
            raise InputError(f"flips must be true or false, not {self.flips!r}.")
        self._parsed = [Template.parse(source) for source in self.templates]

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return "flip" if self.flips else "keep"

    @property
    def checks(self) -> Sequence[Check]:
        return keeps_wording, clean_joins

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        moves = self.moves(text, rng)
        return rng.choice(moves) if moves else []

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        shape = layout(text)
        require_room(shape, self._parsed)
        filled = (template.fill(shape, encloses_tags=self.flips) for template in self._parsed)
        return [edits for edits in filled if edits]
