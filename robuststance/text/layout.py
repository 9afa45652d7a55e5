"""Where a text's wording begins and ends, and the style that words added to it must follow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import regex

from robuststance.core import Edit
from robuststance.text.english import vocabulary
from robuststance.text.language import Language
from robuststance.text.scanner import Scanner
from robuststance.text.words import Word, plain

# SemEval-2016 ends every tweet with this tag. It is no part of what the author wrote.
_CORPUS_TAG = "#semst"
_CHUNK = Scanner(r"\S+")
BARE_LINK = "http"
"""What anonymised corpora leave of a link."""
_LINK = regex.compile(rf"https?://|www\.|{BARE_LINK}$")
_FIRST_WORDS = regex.compile(r"(\p{L}[\p{L}\p{M}'’-]*+)(?:\s++(\S))?")
_BEFORE_JOINER = regex.compile(r"[^'-]*'?")
_SPLIT_OFF = regex.compile(r" (?:[.,!?;]++|n't|'s|'re)(?: |$)")
_JOINED = regex.compile(r"\p{L}{3}[,!?;]|\p{L}n't")
_POST_OPENING = regex.compile(r"""(?:"(?=[^"]*+$|.*"\s*$))?(?:(?:RT|@\S+)\s+)*""", regex.DOTALL)
_SMALL_I = regex.compile(r"(?<!\S)i(?=[\s'’])")
STOPS = tuple(".!?…。！？")
_CLOSERS = "\"'”’)] "


class TextLayout:
    """The window as `start` wording `stop` punctuation `end` hashtags `tags_end` links."""

    def __init__(
        self,
        text: str,
        language: Language,
        words: Sequence[Word],
        allows: Callable[[int, int], bool],
    ) -> None:
        """`words` are those that are not protected, and `allows` tells whether a span is not."""
        self.text, self.language, self.words, self._allows = text, language, words, allows
        chunks = list(_CHUNK.compiled_for(text).finditer(text))
        self.start = chunks[0].start() if chunks else 0
        opening = _POST_OPENING.match(text, self.start)
        self.body = opening.end() if opening.end() < len(text) else self.start
        """After the mentions that open a reply, and a quotation mark around the whole text."""
        while chunks and (chunks[-1][0].lower() == _CORPUS_TAG or _LINK.match(chunks[-1][0])):
            chunks.pop()
        self.tags_end = self.end = chunks[-1].end() if chunks else self.start
        while chunks and chunks[-1][0][0] in "#@" and chunks[-1][0][-1] not in STOPS:
            chunks.pop()
        # With no stop before them, the tags may be the sentence's last words.
        if chunks and _ends_sentence(chunks[-1][0]):
            self.end = chunks[-1].end()
        self.stop = max(self.start, len(text[: self.end].rstrip("".join(STOPS) + ",;: \t\r\n")))

    @cached_property
    def wording(self) -> str:
        return self.text[self.start : self.stop]

    @cached_property
    def closing(self) -> str:
        return self.text[self.stop : self.end].strip()

    @cached_property
    def is_closed(self) -> bool:
        return _ends_sentence(self.text[: self.end])

    @property
    def ends_in_tag(self) -> bool:
        """Whether the wording's last word is a hashtag or a mention, with no stop after it."""
        last = self.wording.rpartition(" ")[2]
        return not self.closing and last.startswith(("#", "@"))

    @cached_property
    def is_post(self) -> bool:
        """Whether it looks like a message from social media."""
        return "#" in self.text or "@" in self.text

    @property
    def has_link(self) -> bool:
        may_have = BARE_LINK in self.text or "www." in self.text
        return may_have and any(map(_LINK.match, self.text.split()))

    @cached_property
    def is_tokenised(self) -> bool:
        """Lower case with spaces before punctuation, as in `it 's good , is n't it ?`."""
        text = self.text
        for mark in self.language.listed("spaced_marks"):
            text = text.replace(f" {mark}", " ")
        return text.islower() and bool(_SPLIT_OFF.search(text)) and not _JOINED.search(text)

    def styled(self, words: str, *, opens: bool = False) -> str:
        """Words to add, in the text's own conventions. `opens`: the text follows them."""
        if self.is_tokenised:
            opening_quote = r'"(?=\w|$)' if opens else r'"(?=\w)'
            words = regex.sub(opening_quote, "`` ", words.lower()).replace('"', " ''")
            return str(regex.sub(r"(?<! )([.,:;!?]|n't|'(?:s|m|re|ve|d|ll)\b)", r" \1", words))
        return words.replace("'", "’") if self._is_curly else words

    def written(self, words: str) -> str:
        """Words to put inside the text: `styled`, and with `i` for `I` if the author writes so."""
        return self.styled(words.lower() if self._is_lower else words)

    @cached_property
    def _is_curly(self) -> bool:
        return "’" in self.text

    @cached_property
    def _is_lower(self) -> bool:
        return self.text.islower() or (" I " not in self.text and bool(_SMALL_I.search(self.text)))

    @cached_property
    def opens_in_lower_case(self) -> bool:
        first = _FIRST_WORDS.search(self.text, self.body)
        return bool(first and first[1].islower())

    def lowered(self, position: int) -> list[Edit]:
        """Lower-cases the word that starts a sentence here, unless it may be a name."""
        position += self.text.startswith(("¿", "¡"), position)
        found = _FIRST_WORDS.match(self.text, position)
        if not found or not found[1][0].isupper() or not self._allows(*found.span(1)):
            return []
        word, next_is_capital = found[1], (found[2] or "").isupper() and found[2] != "I"
        if word[1:] != word[1:].lower() and "-" not in word:
            return []
        if self.is_headline or not self._loses_capital(word, next_is_capital):
            return []
        return [Edit(position, position + 1, word[0].lower())]

    def _loses_capital(self, word: str, before_capital: bool) -> bool:
        if self.language.has_analyser:
            return vocabulary.loses_capital(word, before_capital)
        return _BEFORE_JOINER.match(plain(word))[0] in self.language.listed("small_words")

    def capitalised(self, position: int) -> list[Edit]:
        found = _FIRST_WORDS.match(self.text, position)
        if self.is_tokenised or not found or not found[1].islower():
            return []
        capital = found[1][0].upper()
        if capital.lower() != found[1][0] or not self._allows(*found.span(1)):
            return []
        return [Edit(position, position + 1, capital)]

    @cached_property
    def is_headline(self) -> bool:
        """In capitals, or With Every Word Capitalised."""
        words = [word.text for word in self.words if len(word.text) > 3]
        return len(words) > 2 and all(word[0].isupper() for word in words)


def _ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(STOPS)
