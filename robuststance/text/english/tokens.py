"""Tagged tokens, and runs of them that rules can index past either end."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from robuststance.core import Edit


class Token(NamedTuple):
    start: int
    end: int
    text: str
    word: str
    """In lower case, with a straight apostrophe."""
    tag: str

    def to(self, new: str) -> Edit:
        return Edit(self.start, self.end, new)

    @property
    def is_adverb(self) -> bool:
        return self.tag == "RB" and self.word != "there"

    @property
    def is_nominal(self) -> bool:
        return self.tag.startswith(("NN", "PRP", "CD", "EX"))


_NO_TOKEN = Token(0, 0, "", "", "")


class Tokens(dict[int, Token]):
    """Tokens by their index. Past either end there is an empty one, so rules need no bounds."""

    def __init__(self, tokens: Sequence[Token], closing: str = "") -> None:
        super().__init__(enumerate(tokens))
        self.tokens = tokens
        self.words = [token.word for token in tokens]
        self.closing = closing
        """The marks that end a sentence, which are not among its tokens."""

    def __missing__(self, index: int) -> Token:
        return _NO_TOKEN

    def index_at(self, start: int) -> int:
        """Of the token that starts at this place in the text, or -1."""
        index = bisect_left(self.tokens, start, key=attrgetter("start"))
        return index if self[index].start == start else -1

    def skip_adverbs(self, index: int, step: int = 1) -> int:
        while self[index].is_adverb:
            index += step
        return index
