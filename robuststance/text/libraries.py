"""NLTK's tagger and textstat's counts, imported on first use."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

_UNNEEDED = ("scipy", "scipy.stats", "sklearn")
"""NLTK imports these if they are installed, which takes a second. Its tagger needs none."""


class TextLibraries(NamedTuple):
    tagger: Any
    lexicon_count: Callable[[str], int]
    sentence_count: Callable[[str], int]
    list_words: Callable[..., list[str]]


@cache
def text_libraries() -> TextLibraries:
    with _lean_nltk():
        from nltk.tag.perceptron import PerceptronTagger
        from textstat import lexicon_count, sentence_count
        from textstat.backend.selections import list_words
    return TextLibraries(PerceptronTagger, lexicon_count, sentence_count, list_words)


class _Refusing:
    """An import finder that hides the unneeded packages from the thread that made it."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name in _UNNEEDED and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name)


_importing = threading.Lock()


@contextmanager
def _lean_nltk() -> Iterator[None]:
    """What the block imports is then forgotten, so that a user's own import gets a whole NLTK."""
    with _importing:
        known, finder = set(sys.modules), _Refusing()
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            if "nltk" not in known:
                for name in set(sys.modules) - known:
                    if name.partition(".")[0] in ("nltk", "textstat"):
                        del sys.modules[name]
