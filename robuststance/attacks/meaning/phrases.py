"""Swaps fixed phrases by their neighbouring words, in a language that has no analyser."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import regex

from robuststance.attacks.meaning.rules import Group, apart, split_rules
from robuststance.core import Edit, InputError
from robuststance.text.language import Language
from robuststance.text.passage import Passage
from robuststance.text.traits import meets
from robuststance.text.words import WORD, match_case, plain

_SOURCE = regex.compile(r"(?:(\S+) )?\[([^\[\]]+)\](?: (\S+))?")
_WORD_BEFORE = regex.compile(r"(?r)(?:(?<![@#\w])([\w'’]+|,)|[@#]\w+(?<=#\w+))\s*")
_WORD_AFTER = regex.compile(r"\s*#?([\w'’]+|,)")
_NOT_A_PHRASE = regex.compile(r"[\[\]!^$/|=>]")


class PhraseRule(NamedTuple):
    phrase: str
    replacements: Sequence[str]
    before: Sequence[str]
    """Conditions on the word before the phrase."""
    after: Sequence[str]
    group: Group


def _places(text: Passage, table: str) -> list[list[Edit]]:
    """For each place where a rule matches, the edits that could be made there."""
    rules = phrase_rules(text.language, table)
    found = []
    for word in text.words:
        for rule in rules.get(plain(word.text), ()):
            end = word.start + len(rule.phrase)
            if _matches(rule, text, word.start, end):
                edits = (_edit(rule, text, word.start, end, new) for new in rule.replacements)
                found.append([edit for edit in edits if _can_stand(edit, text)])
    return [edits for edits in found if edits]


def all_swaps(text: Passage, table: str) -> list[list[Edit]]:
    return [[edit] for edits in _places(text, table) for edit in edits]


def draw_swaps(text: Passage, table: str, rng: Random, most: int) -> list[Edit]:
    """Swaps with a word between them, as each was fitted to the words beside it."""
    places = _places(text, table)
    chosen = apart([rng.choice(edits)] for edits in rng.sample(places, len(places)))
    return sorted((edit for (edit,) in chosen[:most]), key=lambda edit: edit.start)


@cache
def phrase_rules(language: Language, table: str) -> dict[str, list[PhraseRule]]:
    """By the first word of their phrase."""
    rules: dict[str, list[PhraseRule]] = {}
    for group in language.table(table).get("group", ()):
        for line, source, others in split_rules(group):
            parts = _SOURCE.fullmatch(source)
            before, phrase, after = parts.groups("") if parts else ("", source, "")
            has_stray_mark = _NOT_A_PHRASE.search(" ".join([phrase, *others]))
            if not others or not WORD.match(phrase) or has_stray_mark:
                raise InputError(
                    f"The rule {line!r} is none of 'a = b', 'a -> b | c' and "
                    "'before [a] after -> b'."
                )
            before, after = (
                f"{before} {group.get('before', '')}",
                f"{after} {group.get('after', '')}",
            )
            rule = PhraseRule(phrase, others, before.split(), after.split(), group)
            rules.setdefault(WORD.findall(plain(phrase))[0], []).append(rule)
    return rules


def _matches(rule: PhraseRule, text: Passage, start: int, end: int) -> bool:
    written = text.text[start:end]
    if plain(written) != plain(rule.phrase) or not meets(text.traits, rule.group):
        return False
    if text.text[start - 1 : start] == "-" or regex.match(r"[\w'’…-]", text.text[end : end + 1]):
        return False
    before, after = _word_before(text.text, start), _word_after(text.text, end)
    # A capital that neither the sentence nor the phrase explains belongs to a name or a title.
    inner = slice(1 if before == "^" else 0, None)
    if written[inner] not in (rule.phrase[inner], written[inner].lower()) and not written.isupper():
        return False
    return all(_holds(one, before) for one in rule.before) and all(
        _holds(one, after) for one in rule.after
    )


def _word_before(text: str, start: int) -> str:
    found = _WORD_BEFORE.match(text, max(0, start - 80), start)
    return plain(found[0].strip().lstrip("#")) if found else "^"


def _word_after(text: str, end: int) -> str:
    found = _WORD_AFTER.match(text, end, end + 80)
    return "$" if not found else "#" if found[1][0].isdigit() else plain(found[1])


def _holds(condition: str, word: str) -> bool:
    choices = condition.removeprefix("!").split("/")
    found = any(word.endswith(one[1:]) if one[:1] == "*" else word == one for one in choices)
    return found != condition.startswith("!")


def _edit(rule: PhraseRule, text: Passage, start: int, end: int, new: str) -> Edit:
    written = text.text[start:end]
    if written.islower() and not rule.phrase.islower():
        new = new.lower()
    return Edit(start, end, match_case(written, text.layout.written(new)))


def _can_stand(edit: Edit, text: Passage) -> bool:
    """French wants `qu'il` for `que il`, and Spanish `e hijos` for `y hijos`."""
    new = plain(edit.new).split()
    joins = (
        (_word_before(text.text, edit.start), new[0]),
        (new[-1], _word_after(text.text, edit.end)),
    )
    return text.accepts(edit) and not any(
        first in words.split() and second.startswith(tuple(beginnings.split()))
        for words, beginnings in text.language.settings.get("never_before", {}).items()
        for first, second in joins
    )
