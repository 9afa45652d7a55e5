"""The English analyser: a text as tagged tokens and sentences."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from robuststance.text.english import opinions
from robuststance.text.english.clauses import NO_TOKEN, Sentence, Token, new_token
from robuststance.text.english.tagging import TOKEN, tag, token_scanner
from robuststance.text.english.vocabulary import FUNCTION_WORDS, is_common_word
from robuststance.text.layout import TextLayout
from robuststance.text.scanner import Scanner
from robuststance.text.words import plain, words

_TOKEN = token_scanner(r"(?:\p{L}\.){1,4}\p{L}\b\.?", r"(?:mrs?|dr|st|vs|etc)\.")
_SENTENCE_ENDS = words(". ! ? ... …")
_TOKENS_PER_WORD = 4
_CHAT_SPELLINGS = {"u": "you", "r": "are", "ur": "your", "ppl": "people", "dont": "do"}


class _Untagged(NamedTuple):
    """Tokens as a list for each field, which is much quicker to make."""

    starts: list[int]
    ends: list[int]
    texts: list[str]
    words: list[str]

    @classmethod
    def of(cls, token: Scanner, text: str, offset: int = 0, most: int = 0) -> _Untagged:
        pieces = token.compiled_for(text).split(text, most)
        places, texts = list(accumulate(map(len, pieces), initial=offset)), pieces[1::2]
        lower = plain(" ".join(texts)).split(" ") if texts else []
        return cls(places[1:-1:2], places[2::2], texts, lower)


class RunningText(dict[int, Token]):
    """Indexed like a `Sentence`, but it makes only the few tokens that are asked for."""

    def __init__(self, found: _Untagged, tags: list[str]) -> None:
        self.found, self.words, self.tags = found, found.words, tags

    def __missing__(self, index: int) -> Token:
        if not 0 <= index < len(self.tags):
            return NO_TOKEN
        starts, ends, texts, lower = self.found
        fields = starts[index], ends[index], texts[index], lower[index], self.tags[index]
        token = self[index] = new_token(fields)
        return token

    def index_at(self, start: int) -> int:
        """Of the token that starts at this place in the text, or -1."""
        index = bisect_left(self.found.starts, start)
        return index if self[index].start == start else -1


class Analysis:
    """The sentences of a text's window. `Passage.analysis` makes it once for all attacks."""

    def __init__(self, layout: TextLayout) -> None:
        self.layout = layout
        limit = _TOKENS_PER_WORD * layout.passage.scope.window
        found = _Untagged.of(_TOKEN, layout.text[layout.start : layout.end], layout.start, limit)
        self.is_whole = layout.passage.fits_window and len(found.texts) < limit
        self.sentences = [_sentence(found, *part, layout) for part in _split(found, layout.text)]

    @property
    def statement(self) -> Sentence | None:
        """The text's only sentence, if it is a statement."""
        if self.is_whole and len(self.sentences) == 1 and self.sentences[0].verb is not None:
            return self.sentences[0]
        return None

    def traits(self) -> Iterator[str]:
        return opinions.traits(self)


def analyse(layout: TextLayout) -> Analysis:
    return Analysis(layout)


def loses_capital(word: str, before_capital: bool) -> bool:
    """Whether a sentence's first word is surely no name, nor the start of one."""
    if before_capital and word.lower() not in FUNCTION_WORDS and not word.endswith("ing"):
        return False
    return is_common_word(word)


@lru_cache(maxsize=1024)
def running_text(text: str, end: int) -> RunningText:
    """The tokens of `text[:end]` with its stops among them, tagged without a dictionary.

    This is for rules that look only at a word's neighbours, and for checks that read a variant.
    """
    found = _Untagged.of(TOKEN, text[:end])
    shown, opens = [], True
    # The tagger knows little of tweets, and takes most capitals for names.
    for token, word in zip(found.texts, found.words, strict=True):
        if word in _CHAT_SPELLINGS:
            shown.append(_CHAT_SPELLINGS[word])
        elif opens:
            shown.append("." if token[0] == "@" else token if token == "I" else word)
        else:
            shown.append(word if token.isupper() and token != "I" else token)
        opens = not token.isalpha() and ends_clause(token)
    return RunningText(found, tag(shown))


def ends_clause(token: str) -> bool:
    """Whether a capital after this token says nothing about the word that has it."""
    return token in (".", "!", "?", "...", ":") or token[:1] == "@"


def _split(found: _Untagged, text: str) -> Iterator[tuple[slice, str]]:
    """Where each sentence's tokens are, and its closing marks."""
    first, end, closing, has_lines = 0, 0, "", "\n" in text
    for index, token in enumerate(found.texts):
        if index and token in _SENTENCE_ENDS:
            closing += token
            continue
        if closing or (
            has_lines and index and "\n" in text[found.ends[end - 1] : found.starts[index]]
        ):
            yield slice(first, end), closing
            first, closing = index, ""
        end = index + 1
    if end:
        yield slice(first, end), closing


def _sentence(found: _Untagged, part: slice, closing: str, layout: TextLayout) -> Sentence:
    # A capital makes the tagger see a name, so it is shown only those that may mean one.
    shown = found.texts[part]
    for index in range(len(shown) if layout.is_headline else 1):
        if is_common_word(shown[index]):
            shown[index] = shown[index].lower()
    fields = zip(*[column[part] for column in found], tag([*shown, "."]), strict=False)
    return Sentence(list(map(new_token, fields)), closing)
