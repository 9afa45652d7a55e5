"""Where a text's wording begins and ends, and the style that words added to it must follow."""

from __future__ import annotations

from functools import cached_property, lru_cache

import regex

from robuststance.attacks.spans import Passage
from robuststance.attacks.vocabulary import FUNCTION_WORDS, is_common_word
from robuststance.core import Edit

# SemEval-2016 ends every tweet with this tag. It is no part of what the author wrote.
_CORPUS_TAG = "#semst"
_CHUNK = regex.compile(r"\S+")
_LINK = regex.compile(r"https?://|www\.")
_FIRST_WORDS = regex.compile(r"(\p{L}[\p{L}\p{M}'’-]*+)(?:\s++(\S))?")
_SPLIT_OFF = regex.compile(r" (?:[.,!?;]++|n't|'s|'re)(?: |$)")
_JOINED = regex.compile(r"\p{L}{3}[,!?;]|\p{L}n't")
STOPS = tuple(".!?…。！？")
_CLOSERS = "\"'”’)] "


class Layout:
    """The window as `start` wording `stop` punctuation `end` hashtags `tags_end` links."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.text = text = passage.text[: passage.window_end]
        chunks = list(_CHUNK.finditer(text))
        self.start = chunks[0].start() if chunks else 0
        while chunks and (chunks[-1][0].lower() == _CORPUS_TAG or _LINK.match(chunks[-1][0])):
            chunks.pop()
        self.tags_end = self.end = chunks[-1].end() if chunks else self.start
        while chunks and chunks[-1][0][0] in "#@" and chunks[-1][0][-1] not in STOPS:
            chunks.pop()
        # With no stop before them, the tags may be the sentence's last words.
        if chunks and _ends_sentence(chunks[-1][0]):
            self.end = chunks[-1].end()
        self.stop = max(self.start, len(text[: self.end].rstrip("".join(STOPS) + ",;: \t\r\n")))

    @property
    def wording(self) -> str:
        return self.text[self.start : self.stop]

    @property
    def closing(self) -> str:
        return self.text[self.stop : self.end].strip()

    @property
    def is_closed(self) -> bool:
        return _ends_sentence(self.text[: self.end])

    @property
    def ends_in_tag(self) -> bool:
        """Whether the wording's last word is a hashtag or a mention, with no stop after it."""
        last = self.wording.rpartition(" ")[2]
        return not self.closing and last.startswith(("#", "@"))

    @property
    def is_post(self) -> bool:
        """Whether it looks like a message from social media."""
        return "#" in self.text or "@" in self.text

    @cached_property
    def is_tokenised(self) -> bool:
        """Lower case with spaces before punctuation, as in `it 's good , is n't it ?`."""
        text = self.text
        return text.islower() and bool(_SPLIT_OFF.search(text)) and not _JOINED.search(text)

    def styled(self, words: str, *, opens: bool = False) -> str:
        """Words to add, in the text's own conventions. `opens`: the text follows them."""
        if self.is_tokenised:
            opening_quote = r'"(?=\w|$)' if opens else r'"(?=\w)'
            words = regex.sub(opening_quote, "`` ", words.lower()).replace('"', " ''")
            return str(regex.sub(r"(?<! )([.,:;!?]|n't|'(?:s|m|re|ve|d|ll)\b)", r" \1", words))
        return words.replace("'", "’") if "’" in self.text else words

    def lowered(self, position: int) -> list[Edit]:
        """Lower-cases the word that starts a sentence here, unless it may be a name."""
        found = _FIRST_WORDS.match(self.text, position)
        if not found or not found[1][0].isupper() or not self.passage.allows(*found.span(1)):
            return []
        word, next_is_capital = found[1], (found[2] or "").isupper()
        if word[1:] != word[1:].lower() and "-" not in word:
            return []
        if next_is_capital and word.lower() not in FUNCTION_WORDS and not word.endswith("ing"):
            return []
        if self.is_headline or not is_common_word(word):
            return []
        return [Edit(position, position + 1, word[0].lower())]

    def capitalised(self, position: int) -> list[Edit]:
        found = _FIRST_WORDS.match(self.text, position)
        if self.is_tokenised or not found or not found[1].islower():
            return []
        capital = found[1][0].upper()
        if capital.lower() != found[1][0] or not self.passage.allows(*found.span(1)):
            return []
        return [Edit(position, position + 1, capital)]

    @cached_property
    def is_headline(self) -> bool:
        """In capitals, or With Every Word Capitalised."""
        words = [word.text for word in self.passage.words if len(word.text) > 3]
        return len(words) > 2 and all(word[0].isupper() for word in words)


def _ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(STOPS)


@lru_cache(maxsize=8)
def layout(passage: Passage) -> Layout:
    return Layout(passage)
