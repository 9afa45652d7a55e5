"""Hypotheses and prompts, with places for the text, its target and the labels."""

from __future__ import annotations

import re
from collections.abc import Collection

from robuststance.classifiers.subject import fields_of
from robuststance.core import InputError, ModelInput, Shape

# Other braces stay as they are, so that a prompt can show JSON.
PLACE = re.compile(r"\{(\w+)\}")
_FIELDS: dict[Shape, tuple[str, ...]] = {
    "text": ("text",),
    "target": ("target", "text"),
    "pair": ("text", "second"),
}


class PromptTemplate:
    def __init__(self, text: str, flag: str, required: str, optional: Collection[str]) -> None:
        self.text = text
        places = set(PLACE.findall(text))
        if required not in places:
            raise InputError(f"{flag} needs {{{required}}} in its template, which is {text!r}.")
        if unknown := places - {required, *optional}:
            known = ", ".join(f"{{{name}}}" for name in (required, *optional))
            raise InputError(f"{flag} has no {{{min(unknown)}}}. It has {known}.")
        if {"target", "second"} <= places:
            raise InputError(f"{flag} takes {{target}} or {{second}}, not both.")
        self.shape: Shape = (
            "target" if "target" in places else "pair" if "second" in places else "text"
        )

    def values(self, item: ModelInput) -> dict[str, str]:
        """The input's fields by their names, in the input's order."""
        return dict(zip(_FIELDS[self.shape], fields_of(item), strict=True))

    def fill(self, **values: str) -> str:
        """In one pass, so that a text which says `{target}` goes on saying it."""
        return PLACE.sub(lambda match: values[match[1]], self.text)


def prompt_template(text: str) -> PromptTemplate:
    return PromptTemplate(text, "--prompt", "text", ("target", "second", "labels"))
