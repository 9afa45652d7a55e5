"""Templates such as `I think that {text}`, and the attack that applies a user's own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from string import Formatter
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.checks.template_fit import clean_joins, keeps_wording
from robuststance.core import Edit, InputError, Kind, NotApplicable
from robuststance.text.layout import STOPS, TextLayout
from robuststance.text.passage import Passage
from robuststance.text.words import plain

_FIRST_PERSON = re.compile(r"\bi\b")
_SMILEYS = (":)", ":(", ";)", ":D", "<3")
_BEFORE_LINK = re.compile(r"(?<!\S)(\S+?)([:,]?(?: +(?:[:=>►–—-]|&gt;)+)* +)http")
_OPEN_SENTENCE = re.compile(r"""(?<![:;<])[\w'"»”“]\)?$""")


@dataclass(frozen=True)
class TextTemplate:
    """The words before and after the `{text}` slot."""

    before: str
    after: str

    @classmethod
    def parse(cls, source: object) -> TextTemplate:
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

    def fill(self, text: Passage, start: int, encloses_tags: bool = False) -> list[Edit]:
        """The edits that put the text from `start` on in the slot, or none if it is too long.

        Closing hashtags stay last, unless the template quotes the text or `encloses_tags`.
        """
        if self.after and not text.fits_window:
            return []
        ending = self._ending(text.layout, encloses_tags or self.quotes)
        return self._opening(text.layout, start) + ending

    def blend(self, text: Passage) -> list[Edit]:
        """Like `fill`, but after any opening mentions, and in the text's case and punctuation."""
        layout, before, after = text.layout, self.before, self.after
        if after.endswith(":") and not before:
            return self._before_link(text)
        if not layout.closing and not self.quotes:
            after = after.removesuffix(".")
            if after.startswith(".") and text.sentence_kinds[-1] == "question":
                after = "?" + after[1:]
        if layout.text.isupper() and len(text.words) > 1:
            before, after = before.upper(), after.upper()
        elif layout.opens_in_lower_case:
            before, after = before.lower(), after.lower()
            if " I " in layout.text:
                before, after = (_FIRST_PERSON.sub("I", words) for words in (before, after))
        start = layout.start if self.quotes else layout.body
        edits = TextTemplate(before, after).fill(text, start)
        if layout.opens_in_lower_case:
            edits = [edit for edit in edits if (edit.start, edit.end) != (start, start + 1)]
        return edits if all(map(text.accepts, edits)) else []

    def _before_link(self, text: Passage) -> list[Edit]:
        """`{text}. More:` introduces the first link, unless that is part of a phrase."""
        found = _BEFORE_LINK.search(text.layout.text)
        if not found or "http" in text.text[: found.end(1)] or found[1].startswith("(@"):
            return []
        if found[2].isspace() and plain(found[1]) in text.language.listed("small_words"):
            return []
        words = self.after if _OPEN_SENTENCE.search(found[1]) else self.after.removeprefix(".")
        edit = Edit(*found.span(2), text.layout.written(f"{words} "))
        return [edit] if text.accepts(edit) else []

    def _opening(self, layout: TextLayout, start: int) -> list[Edit]:
        if not self.before:
            return []
        opening = [Edit(start, start, layout.styled(self.before, opens=True))]
        lowering_marks = tuple(layout.language.listed("lower_case_after"))
        if self.embeds or self.before.rstrip().endswith(lowering_marks):
            return opening + layout.lowered(start)
        if self.before.rstrip().endswith(STOPS):
            return opening + layout.capitalised(start)
        return opening

    def _ending(self, layout: TextLayout, encloses_tags: bool) -> list[Edit]:
        if not self.after:
            return []
        end = layout.tags_end if encloses_tags else layout.end
        needs_no_stop = layout.wording.endswith(_SMILEYS) or (self.quotes and layout.ends_in_tag)
        if self.after.startswith(".") and (layout.is_closed or needs_no_stop):
            return [Edit(end, end, layout.styled(self.after[1:]))] if self.after[1:] else []
        if end == layout.end and (self.continues or self.after.startswith(STOPS)):
            # The text's closing mark moves to the new end of its sentence, or gives way.
            moved = layout.closing if layout.is_closed and self.after[-1].isalnum() else ""
            return [Edit(layout.stop, end, layout.styled(self.after + moved))]
        return [Edit(end, end, layout.styled(self.after))]


def require_room(text: Passage, templates: Sequence[TextTemplate]) -> None:
    """Declines a text with no words, and one whose end a model may never read."""
    if not any(character.isalpha() for character in text.layout.wording):
        raise NotApplicable("no words")
    if not text.fits_window and templates and all(template.after for template in templates):
        raise NotApplicable("longer than the window")


@dataclass(kw_only=True)
class TemplateAttack(EditAttack):
    """Puts the text into one of your own templates."""

    name: ClassVar[str] = "template"
    checks = keeps_wording, clean_joins

    templates: Sequence[str]
    flips: bool = False
    """Whether the templates reverse the label."""

    def __post_init__(self) -> None:
        if not isinstance(self.templates, list | tuple) or not self.templates:
            raise InputError('templates must be a list such as ["I think {text}"].')
        if not isinstance(self.flips, bool):
            raise InputError(f"flips must be true or false, not {self.flips!r}.")
        self._parsed = [TextTemplate.parse(source) for source in self.templates]
        self.family = "reversal" if self.flips else "frame"

    @property
    def kind(self) -> Kind:  # type: ignore[override]
        return "flip" if self.flips else "keep"

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        moves = self.moves(text, rng)
        return rng.choice(moves) if moves else []

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        require_room(text, self._parsed)
        filled = (template.fill(text, text.layout.start, self.flips) for template in self._parsed)
        return [edits for edits in filled if edits and all(map(text.accepts, edits))]
