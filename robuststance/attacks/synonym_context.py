"""Decides whether a synonym fits a word's place in its sentence. In doubt, it does not."""

from __future__ import annotations

from functools import cached_property
from itertools import product
from typing import NamedTuple

from robuststance.attacks.lexicon import PHRASE_REACH, Swap, lexicon
from robuststance.attacks.spans import is_negator
from robuststance.attacks.tagging import TOKEN, tag

_LOOKAHEAD = 80
"""Characters read beyond the last word of interest, for its context."""
_NEAR = 6
"""Tokens on each side that count as near."""

_CLASSES = {
    **dict.fromkeys(("NN", "NNS"), frozenset({"noun"})),
    **dict.fromkeys(("VB", "VBP", "VBZ", "VBD"), frozenset({"verb"})),
    **dict.fromkeys(("VBG", "VBN"), frozenset({"verb", "adjective"})),
    **dict.fromkeys(("JJ", "JJR", "JJS"), frozenset({"adjective"})),
    **dict.fromkeys(("RB", "RBR", "RBS"), frozenset({"adverb"})),
}
_PLAIN_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB"}
_KINDS = {"NN": "NOUN", "JJ": "ADJ", "VB": "VERB", "MD": "VERB"}
_FINITE = frozenset({"VBZ", "VBP", "VBD", "MD"})
_DETERMINERS = frozenset({"DT", "PDT", "PRP$", "POS"})
_IN_NOUN_PHRASE = _DETERMINERS | {"NN", "NNS", "NNP", "NNPS", "JJ", "JJR", "JJS", "CD", "PRP"}
_SUBJECTS = frozenset("i we he she they".split())
_BE = frozenset("be is are was were been being am 're 'm get gets got".split())
_HAVE = frozenset("have has had having 've".split())
_PARTICLES = frozenset(
    "up out off down away back around apart aside along forward together".split()
)
# What follows a word with one of these depends on the word: "good at", but not "fine at".
_GOVERNED = frozenset("to INFINITIVE for on that about at with against over from into upon".split())
_AFTER_PASSIVE = frozenset("EDGE by in because and or but if when".split())
_QUOTES = frozenset("\"'“”‘’`«»")
_MENTIONS = frozenset("word words term terms called named".split())
_JOINERS = frozenset("-/\\'’*=+|~")
_SENTENCE_ENDS = frozenset([".", "!", "?", "...", ":"])


class _Neighbours(NamedTuple):
    """Each is a set of a token's spelling, tag and kinds, as the rules of the lexicon name them."""

    previous: set[str]
    following: set[str]
    near: set[str]


class Sentence:
    """The tagged tokens of a text, up to a little beyond `end`."""

    def __init__(self, text: str, end: int) -> None:
        self.text = text
        found = list(TOKEN.finditer(text, 0, end + _LOOKAHEAD))
        self.spans = [token.span() for token in found]
        self.tokens: list[str] = [token[0] for token in found]
        self.lower = [token.lower().replace("’", "'") for token in self.tokens]
        self.index_at = {span[0]: index for index, span in enumerate(self.spans)}
        self.tags = tag([self._for_tagger(index) for index in range(len(found))])
        only_class = lexicon().only_class
        for index, word in enumerate(self.lower):
            if word in only_class and only_class[word] not in self.classes(index):
                self.tags[index] = _PLAIN_TAGS[only_class[word]]

    def classes(self, index: int) -> frozenset[str]:
        return _CLASSES.get(self.tags[index], frozenset())

    def fitting(self, index: int, swaps: list[Swap]) -> list[Swap]:
        """Those of a token's swaps that keep its sense and grammar here."""
        swaps = [swap for swap in swaps if swap.word_class in self.classes(index)]
        if not swaps or self._is_name(index) or self._is_bound(index):
            return []
        around = self._neighbours(index)
        if self.lower[index] in around.near:  # A repeated word is being compared or stressed.
            return []
        swaps = [
            swap
            for swap in swaps
            if _obeys(swap, around)
            and self._suits_grammar(index, swap, around)
            and swap.new not in self._vocabulary
        ]
        phrases = self._phrases(index) if swaps else set()
        expressions = lexicon().expressions
        return [
            swap
            for swap in swaps
            if all(
                phrases.isdisjoint(expressions.get(word, ()))
                for word in (self.lower[index], swap.lemma, swap.new, swap.new_lemma)
            )
        ]

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.lower)

    def _for_tagger(self, index: int) -> str:
        """The tagger takes most capitals for names; `_is_name` judges those better."""
        token = self.tokens[index]
        plain = token.isupper() or (not token.islower() and self.opens_sentence(index))
        return self.lower[index] if plain and token != "I" else token

    def _word(self, index: int) -> str:
        return self.lower[index] if 0 <= index < len(self.lower) else ""

    def _tag(self, index: int) -> str:
        return self.tags[index] if 0 <= index < len(self.tags) else ""

    def opens_sentence(self, index: int) -> bool:
        return (
            index == 0
            or self.tokens[index - 1] in _SENTENCE_ENDS
            or self._word(index - 1)[0] == "@"
        )

    def _is_name(self, index: int) -> bool:
        token = self.tokens[index]
        if token.islower():
            return False
        beside = [self.tokens[at] for at in (index - 1, index + 1) if len(self._word(at)) > 1]
        if token.isupper():  # Alone it may be an acronym; among others it is shouting.
            return not any(word.isupper() for word in beside)
        titled = any(word.istitle() and word.isalpha() for word in beside)
        return titled or not token.istitle() or not self.opens_sentence(index)

    def _is_bound(self, index: int) -> bool:
        """Whether the word is quoted, spoken of, or joined to another, as in "kids' "."""
        start, end = self.spans[index]
        joined = self.text[start - 1 : start] in _JOINERS or self.text[end : end + 1] in _JOINERS
        before = self._word(index - 1)
        return joined or before in _QUOTES or before in _MENTIONS

    def _phrases(self, index: int) -> set[str]:
        reaches = range(PHRASE_REACH + 1)
        return {
            " ".join(
                [
                    *self.lower[max(0, index - left) : index],
                    "_",
                    *self.lower[index + 1 : index + 1 + right],
                ]
            )
            for left, right in product(reaches, reaches)
        }

    def _labels(self, index: int) -> set[str]:
        word, word_tag = self._word(index), self._tag(index)
        if not word[:1].isalnum() and not (word[:1] == "'" and word[1:]):
            return {"EDGE", word}
        if word == "to" and self._tag(index + 1) in ("VB", "RB"):
            return {"INFINITIVE"}
        return {word, word_tag, _KINDS.get(word_tag[:2], word)}

    def _neighbours(self, index: int) -> _Neighbours:
        previous, following = self._labels(index - 1), self._labels(index + 1)
        if self._tag(index).startswith("VB"):
            head = index - 1
            while self._tag(head) == "RB" and index - head < _NEAR:
                head -= 1
                previous |= self._labels(head)
            if self._word(head) in _BE and self._tag(index) in ("VBN", "VBD"):
                previous.add("PASSIVE")
        if any(is_negator(self._word(at)) for at in range(index - 3, index)):
            previous.add("NEGATED")
        if self._opens_clause(index + 1):
            following.add("CLAUSE")
        elif not following.isdisjoint(_IN_NOUN_PHRASE):
            following.add("OBJECT")
        first, last = max(0, index - _NEAR), index + 1 + _NEAR
        near = {
            *self.lower[first:index],
            *self.lower[index + 1 : last],
            *self.tags[index + 1 : last],
        }
        if "to" in near and any("INFINITIVE" in self._labels(at) for at in range(index, last)):
            near.add("INFINITIVE")
        return _Neighbours(previous, following, near)

    def _opens_clause(self, index: int) -> bool:
        if self._word(index) in _SUBJECTS:
            return True
        start = index + (self._word(index) == "that")
        end = start
        while end - start < _NEAR and self._tag(end) in _IN_NOUN_PHRASE | {"EX"}:
            if end > start and self._tag(end) in ("PRP", "DT"):
                return False
            end += 1
        return end > index and self._tag(end) in _FINITE

    def _suits_grammar(self, index: int, swap: Swap, around: _Neighbours) -> bool:
        previous, following, _ = around
        rule = swap.rule
        named = rule.only_before | rule.also_before
        reviewed = "ANY" in named or not following.isdisjoint(named)
        if swap.word_class == "verb":
            return self._suits_verb(index, around, reviewed)
        if swap.word_class == "adverb":
            return True
        if "NOUN" in previous and previous.isdisjoint(rule.only_after):  # the head of a compound
            return False
        if swap.word_class == "noun":
            modifies = "NOUN" in following or self._word(index + 1) == "'s"
            return not modifies and (reviewed or following.isdisjoint(_GOVERNED))
        if not following.isdisjoint({"DT", "PRP$", "by"}) and self._tag(index).startswith("VB"):
            return False
        return reviewed or (following.isdisjoint(_GOVERNED) and "of" not in following)

    def _suits_verb(self, index: int, around: _Neighbours, reviewed: bool) -> bool:
        previous, following, _ = around
        if self._tag(index - 1) in _DETERMINERS - {"DT"} or self._word(index - 1) in (
            "a",
            "an",
            "the",
        ):
            return False
        if any(self._word(at) in _PARTICLES for at in range(index + 1, index + 4)):
            return False
        if "PASSIVE" in previous:
            return "OBJECT" not in following and (
                reviewed or not following.isdisjoint(_AFTER_PASSIVE)
            )
        if self._tag(index) in ("VBN", "VBD") and previous.isdisjoint(_HAVE | _SUBJECTS):
            # Before a bare noun it may be an adjective: "increased costs".
            return not following.isdisjoint({"DT", "PRP", "PRP$", "INFINITIVE", "that"}) and (
                reviewed or "OBJECT" in following
            )
        return reviewed or "OBJECT" in following


def _obeys(swap: Swap, around: _Neighbours) -> bool:
    rule = swap.rule
    return (
        rule.not_after.isdisjoint(around.previous)
        and rule.not_before.isdisjoint(around.following)
        and rule.not_near.isdisjoint(around.near)
        and not (rule.only_after and rule.only_after.isdisjoint(around.previous))
        and not (rule.only_before and rule.only_before.isdisjoint(around.following))
        and not (rule.only_near and rule.only_near.isdisjoint(around.near))
    )


def word_classes(text: str, start: int) -> frozenset[str]:
    """The parts of speech of the token at `start`, tagged with the words just around it."""
    sentence = Sentence(text, start)
    index = sentence.index_at.get(start)
    return frozenset() if index is None else sentence.classes(index)
