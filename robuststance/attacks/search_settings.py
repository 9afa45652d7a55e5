"""The keys of the specification `search`."""

from __future__ import annotations

from dataclasses import dataclass

from robuststance.core import Search


@dataclass(kw_only=True)
class SearchSettings:
    """Searches the moves of other attacks, with the model's help, for a variant that fools it."""

    kind = "keep"

    queries: int = Search.queries
    words: int = Search.words
    using: tuple[object, ...] = (
        *("swap", "replace", "drop", "double", "synonym"),
        *("tautology:bank=all", "paraphrase", "citation"),
    )
