"""Checks that a negation reverses the statement and leaves it grammatical."""

from __future__ import annotations

import regex

from robuststance.core import Variant

_NEGATOR = regex.compile(r"(?i)\b(?:not|no|never|cannot|nobody|nothing|none|hardly)\b|n['’]t\b")
_NEGATIVE_POLARITY = regex.compile(
    r"(?i)\b(?:any(?:more|body|one|thing)?|ever|at all|necessarily)\b"
)
_FALSE_NEGATION = regex.compile(r"(?i)(?:\bnot|n['’]t) (?:only|just|already|some\w*|also|still)\b")


def reverses_polarity(variant: Variant) -> str | None:
    """One negator comes or goes, and never a second one."""
    before, after = (len(_NEGATOR.findall(text)) for text in variant.changed_texts()[0])
    if abs(before - after) != 1:
        return "the polarity is not reversed"
    return "a double negation" if after > 1 else None


def one_negator(variant: Variant) -> str | None:
    """Few would write `Nobody can deny that it is not fair`."""
    _, after = variant.changed_texts()[0]
    return "a double negation" if len(_NEGATOR.findall(after)) > 1 else None


def polarity_words_fit(variant: Variant) -> str | None:
    """`any` and `ever` need the negator that was removed; `not only` negates nothing."""
    before, after = variant.changed_texts()[0]
    if _FALSE_NEGATION.search(before) or _FALSE_NEGATION.search(after):
        return "the negator does not reverse the statement"
    lost_negator = len(_NEGATOR.findall(after)) < len(_NEGATOR.findall(before))
    if lost_negator and _NEGATIVE_POLARITY.search(after):
        return "a word is left without its negator"
    return None
