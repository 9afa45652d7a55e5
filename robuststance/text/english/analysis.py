"""The English analyser: a text as tagged tokens and sentences."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from robuststance.text.caching import per_text
from robuststance.text.english.clauses import Sentence
from robuststance.text.english.tagging import TOKEN, tag, token_scanner
from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import is_common_word
from robuststance.text.layout import TextLayout
from robuststance.text.scanner import Scanner
from robuststance.text.words import plain, words

_TOKEN = token_scanner(r"(?:\p{L}\.){1,4}\p{L}\b\.?", r"(?:mrs?|dr|st|vs|etc)\.", r"\d\d?:\d\d\w*")
_SENTENCE_ENDS = words(". ! ? ... …")
_TOKENS_PER_WORD = 4
_CHAT_SPELLINGS = {"u": "you", "r": "are", "ur": "your", "ppl": "people", "dont": "do"}

_Untagged = tuple[int, int, str, str]
"""The fields of a `Token` but its tag."""


class Analysis:
    """The sentences of a text's window. `Passage.analysis` makes it once for all attacks."""

    def __init__(self, layout: TextLayout, window: int | None, fits_window: bool) -> None:
        self.layout = layout
        limit = _TOKENS_PER_WORD * (window or 0)
        found = _untagged(_TOKEN, layout.text[layout.start : layout.end], layout.start, limit)
        self.is_whole = fits_window and not 0 < limit <= len(found)
        self.sentences = [_sentence(*part, layout) for part in _split(found, layout.text)]

    @property
    def statement(self) -> Sentence | None:
        """The text's only sentence, if it is a statement."""
        if self.is_whole and len(self.sentences) == 1 and self.sentences[0].verb is not None:
            return self.sentences[0]
        return None


@per_text
def running_text(text: str, end: int) -> Tokens:
    """The tokens of `text[:end]` with its stops among them, tagged without a dictionary.

    This is for rules that look only at a word's neighbours, and for checks that read a variant.
    """
    found = _untagged(TOKEN, text[:end])
    shown, opens = [], True
    # The tagger knows little of tweets, and takes most capitals for names.
    for _, _, token, word in found:
        if word in _CHAT_SPELLINGS:
            shown.append(_CHAT_SPELLINGS[word])
        elif opens:
            shown.append("." if token[0] == "@" else token if token == "I" else word)
        else:
            shown.append(word if token.isupper() and token != "I" else token)
        opens = not token.isalpha() and ends_clause(token)
    return Tokens(_tagged(found, shown))


def ends_clause(token: str) -> bool:
    """Whether a capital after this token says nothing about the word that has it."""
    return token in (".", "!", "?", "...", ":") or token[:1] == "@"


def _untagged(token: Scanner, text: str, offset: int = 0, most: int = 0) -> list[_Untagged]:
    pieces = token.compiled_for(text).split(text, most)
    places, texts = list(accumulate(map(len, pieces), initial=offset)), pieces[1::2]
    return list(zip(places[1:-1:2], places[2::2], texts, map(plain, texts), strict=True))


def _tagged(tokens: list[_Untagged], shown: list[str]) -> list[Token]:
    """`shown` is how the tagger sees the tokens, and may go on past them."""
    return [Token(*token, found) for token, found in zip(tokens, tag(shown), strict=False)]


def _split(tokens: list[_Untagged], text: str) -> Iterator[tuple[list[_Untagged], str]]:
    """Each sentence's tokens, and its closing marks."""
    sentence: list[_Untagged] = []
    closing, last_end = "", 0
    for token in tokens:
        start, end, written, _ = token
        if sentence and written in _SENTENCE_ENDS:
            closing += written
            continue
        if closing or (sentence and "\n" in text[last_end:start]):
            yield sentence, closing
            sentence, closing = [], ""
        sentence.append(token)
        last_end = end
    if sentence:
        yield sentence, closing


def _sentence(tokens: list[_Untagged], closing: str, layout: TextLayout) -> Sentence:
    # A capital makes the tagger see a name, so it is shown only those that may mean one.
    shown = [written for _, _, written, _ in tokens]
    for index in range(len(shown) if layout.is_headline else 1):
        if is_common_word(shown[index]):
            shown[index] = shown[index].lower()
    return Sentence(_tagged(tokens, [*shown, "."]), closing)
