"""Whether what a flip leaves of a review would still carry its old sentiment."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.attacks.meaning.negation.opinions import listed, noun_kinds, table
from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import ENGLISH, is_negator, lemmas
from robuststance.text.valence import ratings

_ABSTRACT = ("ness", "ity", "ism", "ance", "ence", "less", "ful", "ous", "ish")
_STRONG = 1.4
"""A valence, on VADER's scale from -4 to 4."""
_BEFORE_A_NOUN = ("DT", "JJ", "IN", "PRP$", "POS", "CD")
_BREAKS = frozenset(",.!;:-–—(…")
_LONGEST_NOUN_PHRASE = 4


def remaining_sentiment(sentence: Tokens, judged: set[int], end: int) -> str | None:
    """Why the words before `end`, other than the `judged` ones, cannot stay as they are."""
    if not all(_is_neutral(sentence, index, judged) for index in set(range(end)) - judged):
        return "another word may hold an opinion"
    left = "_".join(["", *("" if i in judged else sentence[i].word for i in range(end)), ""])
    if any(f"_{phrase}_" in left for phrase in listed("binding")):
        return "another word may hold an opinion"
    clauses = (each for each in _clauses(sentence, judged, end) if judged.isdisjoint(each))
    if not all(_says_nothing(sentence, clause) for clause in clauses):
        return "a fact may back the opinion"
    return None


def _clauses(sentence: Tokens, judged: set[int], end: int) -> Iterator[range]:
    start = 0
    for index, word in enumerate(sentence.words[:end]):
        # "Happy with the room" is one clause, and "a bad room with a view of the bins" two.
        adds = word == "with" and judged.isdisjoint((index - 1, index))
        if adds or word == "and" or _BREAKS.issuperset(word):
            yield range(start, index)
            start = index + 1
    yield range(start, end)


def _says_nothing(sentence: Tokens, clause: range) -> bool:
    """Whether it is an aside, or one of the nouns in "great food and wine"."""
    tokens = [sentence[index] for index in clause if sentence[index].word[-1].isalnum()]
    if all(each.word in listed("asides") or each.word in listed("degree") for each in tokens):
        return True
    is_joined = sentence[clause.start - 1].word == "and" or (
        sentence[clause.stop].word == "and" and not clause.start
    )
    names = all(
        each.tag.startswith(("NN", "DT", "PRP$", "POS")) or each.word in noun_kinds()
        for each in tokens
    )
    return is_joined and names and len(tokens) <= _LONGEST_NOUN_PHRASE


def _is_neutral(sentence: Tokens, index: int, judged: set[int]) -> bool:
    token, before, after = sentence[index], sentence[index - 1], sentence[index + 1]
    word = token.word
    if word in ("after", "kind"):
        return after.word in ("another", "of")
    if word in ("too", "long"):
        return after.word == "time" or (word == "too" and not after.word[:1].isalpha())
    if not word[:1].isalpha() or word in listed("neutral") or word in listed("degree"):
        return True
    if word in noun_kinds():
        return True
    if is_negator(word) or word in listed("charged") or (word,) in table():
        return False
    if word not in ratings(ENGLISH) and not lemmas(word):  # A name, a compound or a rare word.
        return "-" not in word and not word.endswith(("ly", "ing", "ed", *_ABSTRACT))
    valence = abs(ratings(ENGLISH).get(word, (0, 0))[0])
    is_head = index - 1 in judged and not after.word and "NOUN" in lemmas(word)
    if token.tag.startswith("NN") or is_head or (before.word == "the" and word.endswith("ing")):
        is_modified = index - 1 in judged or before.tag.startswith(_BEFORE_A_NOUN)
        is_modified = is_modified or (before.word == "and" and sentence[index - 2].tag == "NN")
        is_noun = lemmas(word).keys() <= {"NOUN"} or is_modified
        return is_noun and valence <= _STRONG and not word.endswith(_ABSTRACT)
    return False
