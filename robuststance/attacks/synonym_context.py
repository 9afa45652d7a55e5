"""Decides whether a synonym fits a word's place in its sentence. In doubt, it does not."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from robuststance.attacks.lexicon import PHRASE_REACH, Rule, Swap, lexicon
from robuststance.attacks.synonym_sentence import SUBJECTS, Neighbours, Sentence

_HAVE = frozenset("have has had having 've".split())
_PARTICLES = frozenset(
    "up out off down away back around apart aside along forward together".split()
)
# Which of these follows a word depends on the word: "good at", but not "fine at".
_GOVERNED = frozenset("to INFINITIVE for on that about at with against over from into upon".split())
_AFTER_PASSIVE = frozenset("EDGE by in because and or but if when".split())
_AFTER_PAST_TENSE = frozenset({"DT", "PRP", "PRP$", "INFINITIVE", "that"})
_SURE_OBJECT = frozenset({"DT", "PRP", "PRP$"})
_BEFORE_GERUND = frozenset("NOUN by from without is are was were be been".split())
_AFTER_ANY_NOUN = frozenset({"that", "with", "about"})
_AFTER_DEGREE = {"too": frozenset({"INFINITIVE", "for"}), "so": frozenset({"that"})}
_QUOTES = frozenset("\"'“”‘’`«»")
_MENTIONS = frozenset("word words term terms called named".split())
_JOINERS = frozenset("-/\\'’*=+|~")


def fitting(sentence: Sentence, index: int, swaps: Sequence[Swap]) -> list[Swap]:
    """Those of a token's swaps that keep its sense and grammar here."""
    swaps = [swap for swap in swaps if swap.word_class in sentence.classes(index)]
    if not swaps or _is_name(sentence, index) or _is_bound(sentence, index):
        return []
    word, around = sentence.word(index), sentence.neighbours(index)
    suits = _suits_wide_tier if sentence.wide else _suits_grammar
    swaps = [
        swap
        for swap in swaps
        # A word that is repeated, or stands near its synonym, is being stressed or compared.
        if around.near.isdisjoint((word, swap.new))
        and _obeys(swap.rule, around)
        and suits(sentence, index, swap, around)
    ]
    phrases = _phrases(sentence, index) if swaps else set()
    expressions = lexicon(sentence.wide).expressions
    return [
        swap
        for swap in swaps
        if all(
            phrases.isdisjoint(expressions.get(spelling, ()))
            for spelling in (word, swap.lemma, swap.new, swap.new_lemma)
        )
    ]


def _is_name(sentence: Sentence, index: int) -> bool:
    token = sentence.tokens[index]
    if token.islower():
        return False
    beside = [sentence.tokens[at] for at in (index - 1, index + 1) if len(sentence.word(at)) > 1]
    if token.isupper():  # Alone it may be an acronym; among others it is shouting.
        return not any(word.isupper() for word in beside)
    titled = any(word.istitle() and word.isalpha() for word in beside)
    return titled or not token.istitle() or not sentence.opens_sentence(index)


def _is_bound(sentence: Sentence, index: int) -> bool:
    """Whether the word opens a quotation, is spoken of, or is joined to another."""
    start, end = sentence.spans[index]
    before = sentence.word(index - 1)
    return (
        before in _QUOTES
        or before in _MENTIONS
        or sentence.text[start - 1 : start] in _JOINERS
        or (sentence.text[end : end + 1] in _JOINERS and sentence.word(index + 1) != "'s")
    )


def _phrases(sentence: Sentence, index: int) -> set[str]:
    """The word's surroundings, in the notation of `Lexicon.expressions`."""
    words, reaches = sentence.lower, range(PHRASE_REACH + 1)
    return {
        " ".join([*words[max(0, index - left) : index], "_", *words[index + 1 : index + 1 + right]])
        for left, right in product(reaches, reaches)
    }


def _obeys(rule: Rule, around: Neighbours) -> bool:
    return (
        rule.not_after.isdisjoint(around.previous)
        and rule.not_before.isdisjoint(around.following)
        and rule.not_near.isdisjoint(around.near)
        and not (rule.only_after and rule.only_after.isdisjoint(around.previous))
        and not (rule.only_before and rule.only_before.isdisjoint(around.following))
        and not (rule.only_near and rule.only_near.isdisjoint(around.near))
    )


def _suits_grammar(sentence: Sentence, index: int, swap: Swap, around: Neighbours) -> bool:
    previous, following, _ = around
    allowed_before = swap.rule.only_before | swap.rule.also_before
    reviewed = "ANY" in allowed_before or not following.isdisjoint(allowed_before)
    if swap.word_class == "adverb":
        return True
    if swap.word_class == "verb":
        return _suits_verb(sentence, index, around, reviewed)
    if "NOUN" in previous and previous.isdisjoint(swap.rule.only_after):
        return False  # the head of a compound
    if not reviewed and not following.isdisjoint(_GOVERNED):
        return False
    if swap.word_class == "noun":
        plural = swap.new.endswith("s") or sentence.word(index).endswith("s")
        # "children's" cannot become "kids's".
        return "NOUN" not in following and not (plural and "'s" in following)
    if sentence.tag(index).startswith("VB") and not following.isdisjoint({"DT", "PRP$", "by"}):
        return False  # a verb after all: "damaging the roof"
    return reviewed or "of" not in following


def _suits_wide_tier(sentence: Sentence, index: int, swap: Swap, around: Neighbours) -> bool:
    """Stricter on participles, which the wide tier has many of, and looser on what may follow."""
    previous, following, near = around
    participle = sentence.word(index).endswith(("ing", "ed"))
    has_object = not following.isdisjoint(_SURE_OBJECT)
    if swap.word_class == "verb" and participle and not has_object and "OBJECT" in following:
        return False  # perhaps an adjective: "and compelling drama"
    if swap.word_class == "noun":
        following = following - _AFTER_ANY_NOUN
    if swap.word_class == "adjective":
        acts = "OBJECT" in following and not previous.isdisjoint(_BEFORE_GERUND)
        if participle and (has_object or acts or not following.isdisjoint({"by", *_PARTICLES})):
            return False  # a verb, whatever its tag: "by compelling people"
        if "EDGE" in following and not previous.isdisjoint(("of", "the", "for", "against")):
            return False  # used as a noun: "the root of evil"
        # The degree word governs these, not the adjective: "too dull to watch".
        following = following - _AFTER_DEGREE.get(sentence.word(index - 1), frozenset())
        previous = previous - {"NOUN"}  # An adjective heads no compound: "makes life dull".
    return _suits_grammar(sentence, index, swap, Neighbours(previous, following, near))


def _suits_verb(sentence: Sentence, index: int, around: Neighbours, reviewed: bool) -> bool:
    """Unless the review names what follows, a verb needs an object or the passive voice."""
    previous, following, _ = around
    if sentence.tag(index - 1) in ("PRP$", "POS") or sentence.word(index - 1) in ("a", "an", "the"):
        return False
    has_particle = not _PARTICLES.isdisjoint(sentence.lower[index + 1 : index + 4])
    if has_particle and following.isdisjoint({"INFINITIVE", "CLAUSE"}):
        return False
    if "PASSIVE" in previous:
        return "OBJECT" not in following and (reviewed or not following.isdisjoint(_AFTER_PASSIVE))
    past = sentence.tag(index) in ("VBN", "VBD")
    if past and previous.isdisjoint(_HAVE | SUBJECTS) and following.isdisjoint(_AFTER_PAST_TENSE):
        return False  # perhaps an adjective: "increased costs"
    return reviewed or "OBJECT" in following
