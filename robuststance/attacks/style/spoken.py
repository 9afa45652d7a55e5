"""A text as a speech recogniser writes it down, with its errors and the speaker's stumbles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

import regex

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.rules import apart
from robuststance.attacks.style.habits import drawn_habits, in_lower_case, singular
from robuststance.core import Edit, NotApplicable
from robuststance.text.english.clauses import Sentence
from robuststance.text.english.vocabulary import ENGLISH, article_for, is_negator, lemmas
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage
from robuststance.text.words import words

_SPEAKER, _RECOGNISER = "style/speaker", "style/recogniser"
_WORDS_PER_STUMBLE = 10
_WORDS_PER_MISHEARING = 14
_CORRECTING_SPEAKERS = 0.15
# Quotation marks and emoticons stay, as a label may hang on them.
_UNSPOKEN = regex.compile(
    r"(?<=\S) ?(?<![:;=]-?)(?![:;]-?\))[,.!?;:…)]++(?=[\s\"”]|$)"
    r"|(?<=\s)\((?![:;]) ?|(?<=\S) (?:--?|[–—])(?= )|^(?:\. ?){2,}"
)
_LEADS = words("a an the my your our their this on in at for from to with")


@dataclass(kw_only=True)
class Spoken(EditAttack):
    """A transcript: misheard words, fillers and corrections, without capitals or stops."""

    name = "spoken"
    family = "style"
    tasks = ("intent", "sentiment", "stance", "topic")
    needs = (ANALYSER,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if text.layout.is_post or text.layout.has_link:
            raise NotApplicable("nobody speaks tags or links")
        stumbles, misheard = (
            int(text.length / span + rng.random())
            for span in (_WORDS_PER_STUMBLE, _WORDS_PER_MISHEARING)
        )
        changes = {"singular": singular, "without-ed": _without_ed}
        ways = [_correction(text, rng)] if rng.random() < _CORRECTING_SPEAKERS else []
        ways += drawn_habits(text, _RECOGNISER, rng, misheard, changes)
        ways += drawn_habits(text, _SPEAKER, rng, max(stumbles, not any(ways)), {})
        said = [edit for edits in apart(ways) for edit in edits]
        marks = _UNSPOKEN.finditer(text.text, 0, text.window_end)
        unspoken = [Edit(mark.start(), mark.end(), "") for mark in marks]
        return in_lower_case([*said, *unspoken], text, rng) if said else []


def _correction(text: Passage, rng: Random) -> list[Edit]:
    """`on monday no sorry on tuesday`. The repeated `on` shows how much is taken back."""
    sentences = [one for one in text.analysis.sentences if not one.is_too_long]
    slips = [slip for sentence in sentences for slip in _slips(sentence)]
    if not slips:
        return []
    start, end, wrong = rng.choice(slips)
    apology = rng.choice(ENGLISH.table(_SPEAKER)["corrections"])
    # The edit takes in the right words, so that no other can mishear them.
    edit = Edit(start, end, f"{rng.choice(wrong)} {apology} {text.text[start:end]}")
    return [edit] if text.accepts(edit) else []


def _slips(sentence: Sentence) -> Iterator[tuple[int, int, list[str]]]:
    """Where a wrong word may be said first: one of the same kind, or a later noun too early."""
    nouns = [
        (lead, noun)
        for lead, noun in zip(sentence.tokens, sentence.tokens[1:], strict=False)
        if lead.word in _LEADS and (lead.word != "to" or noun.tag != "VB")
    ]
    for index, (lead, noun) in enumerate(nouns):
        wrong = [word for word in _kin().get(noun.word, ()) if word not in sentence.words]
        if not wrong and lead.word == "the" and noun.tag in ("NN", "NNS"):
            later = (other for _, other in nouns[index + 1 :] if other.tag == noun.tag)
            wrong = [other.word for other in later if other.word != noun.word]
        if wrong and not any(map(is_negator, wrong)):
            is_article = lead.word in ("a", "an")
            said = [f"{article_for(word) if is_article else lead.word} {word}" for word in wrong]
            yield lead.start, noun.end, said


@cache
def _kin() -> dict[str, list[str]]:
    kinds = map(str.split, ENGLISH.table(_SPEAKER)["kinds"].splitlines())
    return {word: kind for kind in kinds for word in kind}


def _without_ed(word: str) -> list[str]:
    return [lemmas(word).get("VERB", word)] if word.endswith("ed") else []
