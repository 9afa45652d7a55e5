"""Reverses a short review. "Not awful" is no praise, so each opinion becomes its opposite."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import regex

from robuststance.attacks.meaning.negation.leftovers import remaining_sentiment
from robuststance.attacks.meaning.negation.opinions import (
    Opinion,
    find_opinions,
    key_of,
    listed,
    table,
)
from robuststance.core import Edit, NotApplicable, Variant
from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import BE, article_for, is_negator
from robuststance.text.passage import Passage
from robuststance.text.words import match_case, plain, words

_LONGEST_REVIEW = 16
_MOST_VARIANTS = 2
_UNSPOKEN_OPINION = regex.compile(
    r"[?#@+\p{So}]|[:;=]-?[()DPp/](?!\w)|<3|\\u|\d ?(?:/|out of|%|\*|-?star)"
)
"""What a tag, a question, a smiley or a score says would be left standing."""
_OPENS_THE_PLOT = words("about who")
_TOO_STRONG_TO_AFFIRM = words("perfect flawless outstanding exceptional spectacular masterpiece")
_OPENS_NO_ADJECTIVE = words("a no not never do don't would will very really absolutely")
_LONGEST_INFLECTED = 5
"""Letters of an adjective that takes "-er" and not "more"."""


def opinion_flips(text: Passage) -> list[list[Edit]]:
    """A few ways to reverse the text. Declines one that may hold an opinion not in the table."""
    if not text.fits_window or len(text.text.split()) > _LONGEST_REVIEW:
        raise NotApplicable("too long to hold one opinion")
    if _UNSPOKEN_OPINION.search(text.text):
        raise NotApplicable("a tag, a question, a smiley or a score")
    sentence = _with_closing_marks(text)
    opinions = list(find_opinions(sentence, text.layout.is_tokenised))
    if all(opinion.opposites.word_class == "leaning" for opinion in opinions):
        raise NotApplicable("no opinion that has an opposite")
    if len({opinion.opposites.praises for opinion in opinions}) > 1:
        raise NotApplicable("both praise and blame")
    negator = _negator(sentence, opinions)
    judged = {index for opinion in opinions for index in opinion.span}
    if negator is not None:
        judged.add(negator)
    if reason := remaining_sentiment(sentence, judged, _end_of_verdict(sentence, opinions)):
        raise NotApplicable(reason)
    if negator is not None:
        return [[Edit(sentence[negator - 1].end, sentence[negator].end, "")]]
    ways = (tuple(_reversed(sentence, opinions, way, text)) for way in range(_MOST_VARIANTS))
    return [list(way) for way in dict.fromkeys(ways)]


def agrees_with_label(variant: Variant) -> str | None:
    """Praise in a negative review is irony, or is meant for something else."""
    label = str(variant.original.label).lower()[:3]
    found = (table().get(key_of(plain(variant.old(edit)))) for edit in variant.edits)
    if label in ("pos", "neg") and any(
        senses and all(sense.praises != (label == "pos") for sense in senses) for senses in found
    ):
        return "the opinion disagrees with the label"
    return None


def _with_closing_marks(text: Passage) -> Tokens:
    """The text's sentences as one, with a full stop between each two."""
    tokens: list[Token] = []
    for each in text.analysis.sentences:
        if tokens:
            tokens.append(Token(tokens[-1].end, tokens[-1].end, ".", ".", "."))
        tokens += each.tokens
    return Tokens(tokens)


def _end_of_verdict(sentence: Tokens, opinions: Sequence[Opinion]) -> int:
    """What a film is about, up to the end of the sentence, is no verdict on it."""
    end = len(sentence.tokens)
    plot = next((i for i, word in enumerate(sentence.words) if word in _OPENS_THE_PLOT), end)
    if plot < opinions[-1].first:
        raise NotApplicable("the opinion may be of a character")
    is_story = sentence[plot].word == "about" and sentence[plot - 1].tag.startswith("NN")
    return plot if is_story and _is_one_phrase(sentence, plot) else end


def _is_one_phrase(sentence: Tokens, start: int) -> bool:
    return not any(
        token.tag in ("VBZ", "MD", ":", ",", ".")
        or token.word in ("but", "yet", "that")
        or is_negator(token.word)
        for token in sentence.tokens[start:]
    )


def _negator(sentence: Tokens, opinions: Sequence[Opinion]) -> int | None:
    """The `not` of "is not very good". Without it, the one opinion is plainly stated."""
    index = opinions[0].first - 1
    while sentence[index].word in ("very", "a", "an", "particularly", "especially"):
        index -= 1
    denies = sentence[index].word in ("not", "n't") and sentence[index - 1].word in BE
    denies = denies and _TOO_STRONG_TO_AFFIRM.isdisjoint(sentence.words)
    return index if denies and len(opinions) == 1 and "ever" not in sentence.words else None


def _reversed(
    sentence: Tokens, opinions: Sequence[Opinion], way: int, text: Passage
) -> Iterator[Edit]:
    chosen: dict[str, str] = {}
    for first, last, opposites, _ in opinions:
        token, before = sentence[first], sentence[first - 1]
        old = text.text[token.start : sentence[last].end]
        choices = _after(before.word, opposites.choices, opposites.praises)
        if chosen.get(plain(old)) not in choices:
            unused = [choice for choice in choices if choice not in chosen.values()]
            if not unused:
                raise NotApplicable("no opposite that fits")
            chosen[plain(old)] = unused[way % len(unused)]
        new = text.layout.written(chosen[plain(old)])
        if before.word == "highly":  # It suits few adjectives of either side.
            yield before.to(match_case(before.text, "very"))
        if before.word in ("a", "an") and before.word != article_for(new):
            yield before.to(match_case(before.text, article_for(new)))
        yield Edit(token.start, sentence[last].end, match_case(old, new))


def _after(word: str, choices: Sequence[str], praises: bool) -> Sequence[str]:
    """The choices that can follow the word."""
    if word in listed("grading"):
        choices = [each for each in choices if each not in listed("ungraded")]
        choices = choices or ["bad" if praises else "good"]
        choices = [each for each in choices if each.split()[0] not in _OPENS_NO_ADJECTIVE]
    if word in ("more", "most"):
        choices = [each for each in choices if len(each) > _LONGEST_INFLECTED]
    return choices
