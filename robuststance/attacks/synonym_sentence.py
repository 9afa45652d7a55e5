"""A text as the synonym rules see it: tagged tokens, and the kinds of each token's neighbours."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from robuststance.attacks.lexicon import lexicon
from robuststance.attacks.spans import is_negator
from robuststance.attacks.tagging import TOKEN, tag

SUBJECTS = frozenset("i we he she they".split())

_LOOKAHEAD = 80
"""Characters read beyond the last word of interest, for its context."""
_LEAST_READ = 256
"""Characters. Readings double from here, so that an attack and its checks share a few of them."""
_NEAR = 6
"""Tokens on each side that count as near."""

_CLASSES = {
    **dict.fromkeys(("NN", "NNS"), frozenset({"noun"})),
    **dict.fromkeys(("VB", "VBP", "VBZ", "VBD", "MD"), frozenset({"verb"})),
    **dict.fromkeys(("VBG", "VBN"), frozenset({"verb", "adjective"})),
    **dict.fromkeys(("JJ", "JJR", "JJS"), frozenset({"adjective"})),
    **dict.fromkeys(("RB", "RBR", "RBS"), frozenset({"adverb"})),
}
_PLAIN_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB"}
_KINDS = {"NN": "NOUN", "JJ": "ADJ", "VB": "VERB", "MD": "VERB"}
_FINITE = frozenset({"VBZ", "VBP", "VBD", "MD"})
_DETERMINERS = frozenset({"DT", "PDT", "PRP$", "POS"})
_IN_NOUN_PHRASE = _DETERMINERS | {"NN", "NNS", "NNP", "NNPS", "JJ", "JJR", "JJS", "CD", "PRP", "EX"}
_OPENS_OBJECT = frozenset("the a an their its our your his them us him".split())
_BE = frozenset("be is are was were been being am 're 'm get gets got".split())
_TAKE_GERUNDS = frozenset({"stop", "quit", "keep", "start"})
_CHAT_SPELLINGS = {"u": "you", "r": "are", "ur": "your", "ppl": "people", "dont": "do"}
_SENTENCE_ENDS = frozenset([".", "!", "?", "...", ":"])


class Neighbours(NamedTuple):
    """Sets of spellings, tags and kinds, as the rules of the lexicon name them."""

    previous: set[str]
    following: set[str]
    near: set[str]


class Sentence:
    """The tagged tokens of a text up to `end`. Get one from `read`."""

    def __init__(self, text: str, end: int, wide: bool) -> None:
        self.text = text
        self.wide = wide
        """Whether the wide tier of the lexicon corrects the tags and supplies the swaps."""
        found = list(TOKEN.finditer(text, 0, end))
        self.spans: list[tuple[int, int]] = [token.span() for token in found]
        self.tokens: list[str] = [token[0] for token in found]
        self.lower = [token.lower().replace("’", "'") for token in self.tokens]
        self.index_at = {span[0]: index for index, span in enumerate(self.spans)}
        self._tags = tag([self._for_tagger(index) for index in range(len(found))])
        self._correct_tags()

    def word(self, index: int) -> str:
        """In lower case; empty beyond either end."""
        return self.lower[index] if 0 <= index < len(self.lower) else ""

    def tag(self, index: int) -> str:
        return self._tags[index] if 0 <= index < len(self._tags) else ""

    def classes(self, index: int) -> frozenset[str]:
        return _CLASSES.get(self._tags[index], frozenset())

    def opens_sentence(self, index: int) -> bool:
        return (
            index == 0 or self.lower[index - 1] in _SENTENCE_ENDS or self.lower[index - 1][0] == "@"
        )

    def neighbours(self, index: int) -> Neighbours:
        following = self._labels(index + 1)
        if self._opens_clause(index + 1):
            following.add("CLAUSE")
        elif not following.isdisjoint(_IN_NOUN_PHRASE):
            following.add("OBJECT")
        first, last = max(0, index - _NEAR), index + 1 + _NEAR
        near = {*self.lower[first:index], *self.lower[index + 1 : last]}
        near.update(self._tags[index + 1 : last])
        if "to" in near and any(map(self._opens_infinitive, range(index, last))):
            near.add("INFINITIVE")
        return Neighbours(self._previous(index), following, near)

    def _for_tagger(self, index: int) -> str:
        """The tagger knows little of tweets, and takes most capitals for names."""
        token, lower = self.tokens[index], self.lower[index]
        if lower in _CHAT_SPELLINGS:
            return _CHAT_SPELLINGS[lower]
        if token[0] == "@" and self.opens_sentence(index):
            return "."
        if token == lower or token == "I":
            return token
        return lower if token.isupper() or self.opens_sentence(index) else token

    def _correct_tags(self) -> None:
        """The tagger takes rare words, commands and many verbs after a noun for nouns."""
        known = lexicon(self.wide)
        for index, word in enumerate(self.lower):
            if word in known.only_class:
                if known.only_class[word] not in self.classes(index):
                    self._tags[index] = _PLAIN_TAGS[known.only_class[word]]
            elif word in known.verbs and self.tag(index - 1) not in _DETERMINERS:
                following = self.word(index + 1)
                if word in _TAKE_GERUNDS and following.endswith("ing") and "thing" not in following:
                    self._tags[index : index + 2] = "VB", "VBG"
                elif word.endswith("ing") and self.opens_sentence(index) and following != "of":
                    self._tags[index] = "VBG"
                elif following in _OPENS_OBJECT and self._is_second_noun(index):
                    self._tags[index] = "VBZ" if word.endswith("s") else "VBP"

    def _is_second_noun(self, index: int) -> bool:
        return self.tag(index) in ("NN", "NNS") and self.tag(index - 1).startswith("NN")

    def _labels(self, index: int) -> set[str]:
        word, word_tag = self.word(index), self.tag(index)
        if not word[:1].isalnum() and not (word[:1] == "'" and word[1:]):
            return {"EDGE", "TAG" if word[1:] and word[0] in "@#" else word}
        if self._opens_infinitive(index):
            return {"INFINITIVE"}
        labels = {word, word_tag, _KINDS.get(word_tag[:2], word)}
        if word != "i" and self.tokens[index].istitle() and not self.opens_sentence(index):
            labels.add("NAME")
        return labels

    def _previous(self, index: int) -> set[str]:
        """For a verb, also the word before any adverbs: the `we` of "we really need"."""
        previous = self._labels(index - 1)
        if self.tag(index).startswith("VB"):
            head = index - 1
            while self.tag(head) == "RB" and index - head < _NEAR:
                head -= 1
                previous |= self._labels(head)
            if self.word(head) in _BE and self.tag(index) in ("VBN", "VBD"):
                previous.add("PASSIVE")
            if self.tag(head) == "PRP" and self.tag(head - 1) in ("NN", "NNS", "WP"):
                previous.add("RELATIVE")
        if "INFINITIVE" in previous:
            previous.add("to")
        if any(map(is_negator, self.lower[max(0, index - 3) : index])):
            previous.add("NEGATED")
        return previous

    def _opens_infinitive(self, index: int) -> bool:
        return self.word(index) == "to" and self.tag(index + 1) in ("VB", "RB")

    def _opens_clause(self, index: int) -> bool:
        if self.word(index) in SUBJECTS:
            return True
        start = end = index + (self.word(index) == "that")
        while end - start < _NEAR and self.tag(end) in _IN_NOUN_PHRASE:
            if end > start and self.tag(end) in ("PRP", "DT"):
                return False
            end += 1
        return end > index and self.tag(end) in _FINITE


_cached_sentence = lru_cache(maxsize=8)(Sentence)


def read(text: str, position: int, wide: bool = False) -> Sentence:
    """Tags `text` to a little beyond `position`, and no further."""
    doublings = (min(position + _LOOKAHEAD, len(text)) // _LEAST_READ).bit_length()
    return _cached_sentence(text, _LEAST_READ << doublings, wide)


def word_classes(text: str, start: int, wide: bool = False) -> frozenset[str]:
    """The parts of speech that the token at `start` may have there."""
    sentence = read(text, start, wide)
    index = sentence.index_at.get(start)
    return frozenset() if index is None else sentence.classes(index)
