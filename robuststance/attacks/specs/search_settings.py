"""The keys of the specification `search`."""

from __future__ import annotations

from dataclasses import dataclass

from robuststance.core import Search


@dataclass(kw_only=True)
class SearchSettings:
    """Searches the moves of other attacks, with the model's help, for a variant that fools it."""

    kind = "keep"
    family = "search"

    queries: int = Search.queries
    words: int = Search.words
    using: tuple[object, ...] = (
        *("swap", "replace", "drop", "double", "ocr", "split", "misspelling", "synonym"),
        *("tautology:bank=all", "paraphrase:frames=true", "aside", "citation"),
        *("request", "courtesy"),
        *("leet", "spaced", "masked", "stretched", "styled", "accents", "look-alike", "invisible"),
        # Long padding would beat every model that truncates, and hide what else works.
        "padding:length=20,where=either",
    )
    """Of these, the search takes the ones that suit the task."""
