"""Attributes the text to others, and then takes a side on it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import regex

from robuststance.attacks.banks import BankAttack, can_be_embedded, require_claim
from robuststance.attacks.clauses import STANCE_VERBS
from robuststance.attacks.reading import Reading
from robuststance.attacks.templates import Template
from robuststance.core import Kind, NotApplicable

_FIGURE_OR_LAUGH = regex.compile(r"\d[\d,.]+|lol|lmao|(?:ha){2,}+h?|#sarcasm")
_QUOTATION_MARKS = ('"', "“", "”", "``", "''")


@dataclass(kw_only=True)
class Citation(BankAttack):
    """Attributes the statement to others, then endorses it (Körner et al., 2021)."""

    name: ClassVar[str] = "citation"

    def require(self, text: Reading) -> None:
        require_claim(text)
        if any(sentence.is_question for sentence in text.sentences):
            raise NotApplicable("a question")
        if text.layout.is_post and not _is_opinion(text):
            raise NotApplicable("no opinion to cite")

    def suits(self, template: Template, text: Reading) -> bool:
        if template.quotes:
            has_quotes = any(mark in text.layout.text for mark in _QUOTATION_MARKS)
            return not has_quotes and (not template.continues or super().suits(template, text))
        # Outside quotation marks, a second sentence or a hashtag would be the citer's own.
        statement = text.statement
        if statement is None or text.layout.is_post or statement.closing not in ("", "."):
            return False
        is_one_clause = {";", ":", "-", "--", "–", "—"}.isdisjoint(statement.words)
        return is_one_clause and can_be_embedded(text) and super().suits(template, text)


@dataclass(kw_only=True)
class CitationNegation(Citation):
    """Attributes the statement to others, then rejects it (Körner et al., 2021)."""

    name: ClassVar[str] = "citation-negation"
    kind: ClassVar[Kind] = "flip"


def _is_opinion(post: Reading) -> bool:
    """Rejecting a piece of news, an anecdote or a joke takes no side on the target."""
    first = post.sentences[0]
    if first.verb is None or not first.states_opinion:
        return False
    is_under_way = first[first.skip_adverbs(first.verb + 1)].tag == "VBG"
    if is_under_way or first[0].word == "today" or (first[0].tag, first[1].tag) == ("JJ", "IN"):
        return False
    for sentence in post.sentences:
        if sentence.is_personal and STANCE_VERBS.isdisjoint(sentence.words):
            return False
        if any(_FIGURE_OR_LAUGH.fullmatch(word) for word in sentence.words):
            return False
    return True
