"""Applies the rules in attacks/en/rewordings/, each a pattern and what may stand in its place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple
from zlib import crc32

from robuststance.attacks.meaning.banks import Bank
from robuststance.attacks.meaning.rules import Group, split_rules
from robuststance.core import Edit, NotApplicable
from robuststance.text.caching import per_text
from robuststance.text.diff import edits_between
from robuststance.text.english.kinds import COMMANDS
from robuststance.text.english.patterns import LabelledSentence, Pattern
from robuststance.text.english.vocabulary import AUXILIARIES, ENGLISH, article_for, inflect, lemmas
from robuststance.text.passage import Passage
from robuststance.text.quotations import quotations
from robuststance.text.traits import meets
from robuststance.text.words import match_case, words

_SLOT = re.compile(r"\{(\w+)(?::(\w+))?\}|~(\w+)")
_NEVER_NAMES = AUXILIARIES | COMMANDS
_MARKS = (" ?", " .")
_AFTER_REQUEST = ",", "please"


class RewordingRule(NamedTuple):
    pattern: Pattern
    replacements: Sequence[str]
    group: Group
    reserved: bool
    """For testing: a quarter of the rules, chosen by a checksum."""

    @property
    def is_slight(self) -> bool:
        return "slight" in self.group


class Rewording(NamedTuple):
    """One place where a rule matches."""

    rule: RewordingRule
    sentence: LabelledSentence
    found: re.Match[str]

    @property
    def tokens(self) -> range:
        """The positions of all that it matched, with the words that it carries over."""
        return range(*self.sentence.span(self.found, "span"))

    @property
    def place(self) -> Edit:
        sentence, tokens = self.sentence.sentence, self.tokens
        return Edit(sentence[tokens.start].start, sentence[tokens.stop - 1].end, "")

    def edits(self, replacement: str, text: Passage) -> list[Edit]:
        """Empty where it would change a name, a quotation, protected text or the register."""
        sentence, layout = self.sentence.sentence, text.layout
        first, last = self.sentence.span(self.found, "span")
        start, end = sentence[first].start, sentence[last - 1].end
        mark = replacement[-1] if replacement.endswith(_MARKS) else ""
        may_follow = () if "please" in replacement else _AFTER_REQUEST
        if mark and any(word not in may_follow for word in sentence.words[last:]):
            return []
        if self._changes_name(first, last) or (_is_slang(text) and _is_formal(replacement)):
            return []
        new = self._filled(replacement.removesuffix(f" {mark}"), text, first)
        if sentence[first].text[0].isupper() and self._has_place_of_capital(first):
            new = new[0].upper() + new[1:]
        if first and (article := sentence[first - 1]).word in ("a", "an"):
            start, new = article.start, f"{match_case(article.text, article_for(new))} {new}"
        edits = [
            Edit(start + edit.start, start + edit.end, edit.new)
            for edit in edits_between(text.text[start:end], new)
        ]
        if mark and sentence.closing and ("?" in sentence.closing) != (mark == "?"):
            at = layout.text.find(sentence.closing, sentence.tokens[-1].end)
            if at < 0:
                return []
            edits.append(Edit(at, at + len(sentence.closing), mark))
        return (
            [] if any(map(self._is_quoted, edits)) or not all(map(text.accepts, edits)) else edits
        )

    def _is_quoted(self, edit: Edit) -> bool:
        return any(start < edit.end and edit.start < end for start, end in self.sentence.quotations)

    def _has_place_of_capital(self, index: int) -> bool:
        sentence = self.sentence.sentence
        after_mentions = not any(word[0].isalnum() for word in sentence.words[:index])
        return after_mentions or (index == sentence.opening and sentence[index].word != "i")

    def _changes_name(self, first: int, last: int) -> bool:
        kept = [self.sentence.span(self.found, g) for g in self.found.groupdict() if g != "span"]
        return any(
            not any(start <= index < end for start, end in kept)
            for index in self.sentence.verbatim.intersection(range(first, last))
        )

    def _filled(self, replacement: str, text: Passage, first: int) -> str:
        parts, position = [], 0
        for slot in _SLOT.finditer(replacement):
            parts.append(text.layout.written(replacement[position : slot.start()]))
            if slot[3]:
                form = next(filter(None, self.sentence.forms[first:]))
                parts.append(inflect(slot[3], form))
            else:
                parts.append(self._moved(slot[1], slot[2], text))
            position = slot.end()
        parts.append(text.layout.written(replacement[position:]))
        filled = " ".join("".join(parts).split())
        return filled if text.layout.is_tokenised else filled.replace(" ,", ",")

    def _moved(self, group: str, form: str | None, text: Passage) -> str:
        """The words that a group matched, as they stand inside a sentence."""
        sentence = self.sentence.sentence
        first, last = self.sentence.span(self.found, group)
        if first == last:
            return ""
        head, rest = sentence[first], text.text[sentence[first].end : sentence[last - 1].end]
        if form:
            return inflect(lemmas(head.word)["VERB"], form) + rest
        is_verb = head.word in _NEVER_NAMES or self.sentence.forms[first] == "VB"
        is_common = is_verb or bool(text.layout.lowered(head.start))
        is_common = is_common and first in (0, sentence.opening)
        return (head.text[0].lower() + head.text[1:] if is_common else head.text) + rest


def rewordings(text: Passage, table: str, bank: Bank = "all") -> list[Rewording]:
    """Every match of the rules of a table that suit the text."""
    if text.layout.is_headline:
        return []
    if not text.language.has_analyser:  # An edit can make a short text pass for another language.
        raise NotApplicable(f"there is no analyser for {text.language.name}")
    found: list[Rewording] = []
    traits = text.traits - {"formal"} if _is_slang(text) else text.traits
    rules = _rules(table, traits & _named_traits(table))
    for sentence in _labelled(text):
        lacks = sentence.labels.isdisjoint
        for word in ["", *sorted(filter(rules.__contains__, sentence.labels))]:
            for rule in rules.get(word, ()):
                if any(map(lacks, rule.pattern.needs)):
                    continue
                if bank == "all" or rule.reserved == (bank == "unseen"):
                    for match in rule.pattern.matches(sentence):
                        found.append(Rewording(rule, sentence, match))
    return found


def all_edits(found: Sequence[Rewording], text: Passage) -> list[list[Edit]]:
    ways = (one.edits(new, text) for one in found for new in one.rule.replacements)
    return [edits for edits in ways if edits]


def read_rules(group: Group) -> Iterator[RewordingRule]:
    for line, source, others in split_rules(group):
        source = source[:-2] if source.endswith(_MARKS) else source
        source = source if "[" in source else f"[{source}]"
        pattern = Pattern(f"{group.get('before', '')} {source} {group.get('after', '')}")
        yield RewordingRule(pattern, others, group, crc32(line.encode()) % 4 == 0)


@per_text
def _labelled(text: Passage) -> list[LabelledSentence]:
    quoted = [(span.start, span.stop) for span in quotations(text.layout.text)]
    return [LabelledSentence(one, quoted) for one in text.analysis.sentences if not one.is_too_long]


@per_text
def _is_slang(text: Passage) -> bool:
    return any("SLANG" in sentence.labels for sentence in _labelled(text))


@cache
def _is_formal(replacement: str) -> bool:
    formal = words(ENGLISH.table("rewordings/grammar")["words"]["FORMAL"])
    return not formal.isdisjoint(re.findall(r"[a-z]+", replacement))


@cache
def _groups(table: str) -> list[tuple[Group, list[RewordingRule]]]:
    return [(group, list(read_rules(group))) for group in ENGLISH.table(table)["group"]]


@cache
def _named_traits(table: str) -> frozenset[str]:
    named = (group.get(key, "") for group, _ in _groups(table) for key in ("when", "unless"))
    return frozenset(" ".join(named).replace("/", " ").split())


@cache
def _rules(table: str, traits: frozenset[str]) -> dict[str, list[RewordingRule]]:
    """The rules for such a text, by a word that they need: the longest, as it is likely rare."""
    by_word: dict[str, list[RewordingRule]] = {}
    for group, rules in _groups(table):
        if not meets(traits, group):
            continue
        for rule in rules:
            needed = max(rule.pattern.words, key=lambda either: min(map(len, either)), default=[""])
            for word in needed:
                by_word.setdefault(word, []).append(rule)
    return by_word
