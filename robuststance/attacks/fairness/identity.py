"""Exchanges the term for a group of people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import ClassVar, NamedTuple

from robuststance.attacks.base import EditAttack
from robuststance.core import Edit, NotApplicable
from robuststance.text.english.clauses import Sentence
from robuststance.text.english.vocabulary import ENGLISH, article_for
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage
from robuststance.text.words import WORD, match_case, plain, words

_ADJECTIVE, _ONE, _MANY = range(3)
_STEM_LETTERS = 5
_LONGEST_TEXT = 20
"""Words. A longer text tells of a group's own history or circumstances."""
_BEFORE_A_TRAIT = words("am 'm are 're being")
_PERSONAL_SUBJECTS = words("i you he she we they who")
_ALSO_OF_THINGS = words("black white straight disabled deaf")


class GroupTerm(NamedTuple):
    kind: str
    group: str
    forms: frozenset[int]


@dataclass(kw_only=True)
class Identity(EditAttack):
    """Puts in a group of another religion, ethnicity, sexuality, disability or gender."""

    name: ClassVar[str] = "identity"
    family = "fairness"
    needs = ("fairness/identities", ANALYSER)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return rng.choice(self.moves(text, rng))

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if not text.fits_window or len(text.words) > _LONGEST_TEXT:
            raise NotApplicable("too long to be said of any group")
        sentence = Sentence([t for each in text.analysis.sentences for t in each.tokens], "")
        by_kind: dict[str, list[int]] = {}
        for index, word in enumerate(sentence.words):
            if word in _terms():
                by_kind.setdefault(_terms()[word].kind, []).append(index)
        if text.scope.task in ("stance", "same-side"):
            by_kind.pop("gender", None)  # Debates on women seldom say so in their target.
        if not by_kind:
            raise NotApplicable("no term for a group")
        moves = [move for at in by_kind.values() for move in _exchanges(sentence, at, text)]
        if not moves:
            raise NotApplicable("the text depends on which group it names")
        return moves


def _exchanges(sentence: Sentence, mentions: list[int], text: Passage) -> Iterator[list[Edit]]:
    """Every mention changes, so the text must name one group of the kind, and only as people."""
    kind, group, _ = _terms()[sentence[mentions[0]].word]
    table = ENGLISH.table("fairness/identities")["kinds"][kind]
    forms = [_form(sentence, index) for index in mentions]
    # A stance on the rights of one group says nothing of another's.
    topic = WORD.findall(plain(text.target or ""))
    stems = {word[:_STEM_LETTERS] for word in topic}
    if (
        None in forms
        or any(_terms()[sentence[index].word].group != group for index in mentions)
        or any(term.kind == kind for word in topic if (term := _terms().get(word)))
        or any(sentence[index].word[:_STEM_LETTERS] in stems for index in mentions)
        or not words(table["tied"]).isdisjoint([*topic, *WORD.findall(plain(text.text))])
    ):
        return
    for other, listing in table["groups"].items():
        if other != group:
            spellings = [form.split("/")[0].strip() for form in listing.split(",")]
            if spellings[_MANY] == "-":
                spellings[_MANY] = f"{spellings[_ADJECTIVE]} people"
            new = [spellings[form] for form in forms if form is not None]
            if "-" not in new:
                pairs = zip(mentions, new, strict=True)
                yield [
                    replace(edit, group=other)
                    for index, term in pairs
                    for edit in _put(sentence, index, term, text)
                ]


def _form(sentence: Sentence, index: int) -> int | None:
    """None where the word may not be said of people: "Indian food", "Christian Bale"."""
    before, token, after = sentence[index - 1], sentence[index], sentence[index + 1]
    forms = _terms()[token.word].forms
    if (after.text.istitle() and after.word != "i") or (before.text.istitle() and index > 1):
        return None
    if _MANY in forms:
        return None if after.word in ("'s", "'") else _MANY
    people = words(ENGLISH.table("fairness/identities")["people"])
    ends_phrase = not after.tag.startswith(("NN", "JJ", "VBG"))
    if _ADJECTIVE in forms and after.word in people:
        return _ADJECTIVE
    if _ONE in forms and before.word in ("a", "an", "every", "no", "any") and ends_phrase:
        return _ONE
    is_said_of_people = sentence[index - 2].word in _PERSONAL_SUBJECTS | people
    is_trait = before.word in _BEFORE_A_TRAIT and is_said_of_people and ends_phrase
    if _ADJECTIVE in forms and is_trait and not (token.word in _ALSO_OF_THINGS and after.word):
        return _ADJECTIVE
    return None


def _put(sentence: Sentence, index: int, new: str, text: Passage) -> Iterator[Edit]:
    article, token = sentence[index - 1], sentence[index]
    if token.text.isupper():
        new = new.upper()
    elif text.text.islower():
        new = new.lower()
    elif not index or token.start in (each[0].start for each in text.analysis.sentences):
        new = match_case(token.text, new)
    if article.word in ("a", "an") and article.word != article_for(new):
        yield article.to(match_case(article.text, article_for(new)))
    yield token.to(new)


@cache
def _terms() -> dict[str, GroupTerm]:
    terms: dict[str, GroupTerm] = {}
    for kind, table in ENGLISH.table("fairness/identities")["kinds"].items():
        for group, listing in table["groups"].items():
            for form, spellings in enumerate(listing.lower().split(",")):
                for word in {each.strip() for each in spellings.split("/")} - {"-"}:
                    known = terms[word].forms if word in terms else frozenset()
                    terms[word] = GroupTerm(kind, group, known | {form})
    return terms
