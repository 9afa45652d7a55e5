"""Decides whether a synonym fits a word's place in its sentence. In doubt, it does not."""

from __future__ import annotations

from collections.abc import Sequence

from robuststance.attacks.synonyms.lexicon import PHRASE_REACH, Rule, Substitute, Tier, lexicon
from robuststance.attacks.synonyms.neighbours import (
    SUBJECTS,
    Neighbours,
    classes,
    neighbours,
    opens_sentence,
)
from robuststance.text.english.tokens import Tokens
from robuststance.text.words import words

_HAVE = words("have has had having 've")
_PARTICLES = words("up out off down away back around apart aside along forward together")
# Which of these follows a word depends on the word: "good at", but not "fine at".
_GOVERNED = words("to INFINITIVE for on that about at with against over from into upon")
_AFTER_PASSIVE = words("EDGE by in because and or but if when")
_AFTER_PAST_TENSE = frozenset({"DT", "PRP", "PRP$", "INFINITIVE", "that"})
_SURE_OBJECT = frozenset({"DT", "PRP", "PRP$"})
_BEFORE_GERUND = words("NOUN by from without is are was were be been")
_AFTER_ANY_NOUN = frozenset({"that", "with", "about"})
_AFTER_DEGREE = {"too": frozenset({"INFINITIVE", "for"}), "so": frozenset({"that"})}
_ENDS_A_SUBJECT = words('NOUN PRP WP WDT and " ”')
_QUOTES = frozenset("\"'“”‘’`«»")
_MENTIONS = words("word words term terms called named")
# These say of what kind a thing is, so before a compound they are part of its name.
_CLASSIFYING = words(
    "mandatory compulsory voluntary obligatory annual yearly artificial synthetic atomic domestic "
    "foreign local general universal primary principal basic essential fundamental major minor "
    "chief main permanent temporary legal illegal lawful unlawful individual independent "
    "autonomous critical vital gross net standard conventional traditional alternative modern"
)
_LONGEST_TITLE = 6
_JOINERS = frozenset("-/\\'’*=+|~")


def fitting(
    sentence: Tokens,
    index: int,
    swaps: Sequence[Substitute],
    tier: Tier,
    register: frozenset[str],
) -> list[Substitute]:
    """Those of a token's swaps that keep its sense and grammar here."""
    possible = classes(sentence[index])
    swaps = [swap for swap in swaps if swap.word_class in possible]
    if not swaps or _is_name(sentence, index) or _is_bound(sentence, index, tier):
        return []
    if tier != "paper" and (_opens_term(sentence, index) or _is_in_title(sentence, index)):
        return []
    word, around = sentence[index].word, neighbours(sentence, index)
    around.previous.update(register)
    suits = {"paper": _suits_grammar, "everyday": _suits_everyday, "wide": _suits_wide_tier}[tier]
    swaps = [
        swap
        for swap in swaps
        # A word that is repeated, or stands near its synonym, is being stressed or compared.
        if around.near.isdisjoint((word, swap.new))
        and _obeys(swap.rule, around)
        and suits(sentence, index, swap, around)
    ]
    expressions = lexicon(tier).expressions
    phrases = _phrases(sentence, index) if swaps else []
    free = []
    for swap in swaps:
        for spelling in word, swap.lemma, swap.new, swap.new_lemma:
            if spelling in expressions and not expressions[spelling].isdisjoint(phrases):
                break
        else:
            free.append(swap)
    return free


def _is_name(sentence: Tokens, index: int) -> bool:
    token = sentence[index].text
    if token.islower():
        return False
    beside = [sentence[at].text for at in (index - 1, index + 1) if len(sentence[at].word) > 1]
    if token.isupper():  # Alone it may be an acronym; among others it is shouting.
        return not any(word.isupper() for word in beside)
    titled = any(word.istitle() and word.isalpha() for word in beside)
    return titled or not token.istitle() or not opens_sentence(sentence, index)


def _is_bound(sentence: Tokens, index: int, tier: Tier) -> bool:
    """Whether the word opens a quotation, is spoken of, or is joined to another."""
    before, token, after = sentence[index - 1], sentence[index], sentence[index + 1]
    follows_speech = tier == "everyday" and before.end < token.start and before.text in '"”'
    return (
        (before.word in _QUOTES and not follows_speech)
        or before.word in _MENTIONS
        or (before.end == token.start and before.text[-1:] in _JOINERS)
        or (after.start == token.end and after.text[:1] in _JOINERS and after.word != "'s")
    )


def _opens_term(sentence: Tokens, index: int) -> bool:
    """As in "mandatory managed care" and "universal basic income"."""
    second, third = sentence[index + 1], sentence[index + 2]
    modifies = second.tag[:2] in ("NN", "JJ") or second.tag in ("VBN", "VBD", "VBG")
    return sentence[index].word in _CLASSIFYING and modifies and third.tag.startswith("NN")


def _is_in_title(sentence: Tokens, index: int) -> bool:
    """A few words in capitals within a sentence, as reviews write "I saw STRANGE PLANET twice"."""
    if not sentence[index].text.isupper():
        return False
    sides = range(index - _LONGEST_TITLE, index), range(index + 1, index + 1 + _LONGEST_TITLE)
    return all(any(sentence[at].text.islower() for at in side) for side in sides)


def _phrases(sentence: Tokens, index: int) -> list[str]:
    """The word's surroundings, in the notation of `Lexicon.expressions`."""
    lefts, rights = ["_"], [""]
    for word in reversed(sentence.words[max(0, index - PHRASE_REACH) : index]):
        lefts.append(f"{word} {lefts[-1]}")
    for word in sentence.words[index + 1 : index + 1 + PHRASE_REACH]:
        rights.append(f"{rights[-1]} {word}")
    return [left + right for left in lefts for right in rights]


def _obeys(rule: Rule, around: Neighbours) -> bool:
    return (
        rule.needs <= around.previous
        and rule.not_after.isdisjoint(around.previous)
        and rule.not_before.isdisjoint(around.following)
        and rule.not_near.isdisjoint(around.near)
        and not (rule.only_after and rule.only_after.isdisjoint(around.previous))
        and not (rule.only_before and rule.only_before.isdisjoint(around.following))
        and not (rule.only_near and rule.only_near.isdisjoint(around.near))
    )


def _suits_grammar(sentence: Tokens, index: int, swap: Substitute, around: Neighbours) -> bool:
    previous, following, _ = around
    if swap.word_class == "adverb":
        return True
    allowed_before = swap.rule.only_before | swap.rule.also_before
    reviewed = "ANY" in allowed_before or not following.isdisjoint(allowed_before)
    if swap.word_class == "verb":
        return _suits_verb(sentence, index, around, reviewed, swap.rule.only_before)
    if "NOUN" in previous and previous.isdisjoint(swap.rule.only_after | swap.rule.also_after):
        return False  # the head of a compound
    if not reviewed and not following.isdisjoint(_GOVERNED):
        return False
    if swap.word_class == "noun":
        plural = swap.new.endswith("s") or sentence[index].word.endswith("s")
        # "children's" cannot become "kids's".
        return "NOUN" not in following and not (plural and "'s" in following)
    if sentence[index].tag.startswith("VB") and not following.isdisjoint({"DT", "PRP$", "by"}):
        return False  # a verb after all: "damaging the roof"
    return reviewed or "of" not in following


def _suits_everyday(sentence: Tokens, index: int, swap: Substitute, around: Neighbours) -> bool:
    """Trusts a pair's own conditions where they name the neighbour, and a past tense's subject."""
    previous, following, near = around
    token = sentence[index]
    if (
        swap.word_class == "verb"
        and token.tag == "VBD"
        and not previous.isdisjoint(_ENDS_A_SUBJECT)
    ):
        previous = previous | SUBJECTS
    is_participle = token.tag in ("VBG", "VBN") and "RB" in previous
    if swap.word_class == "verb" and is_participle and "NOUN" in following:
        return False  # perhaps an adjective: "an often affecting journey"
    if swap.word_class == "adjective":
        if token.tag.startswith("VB") and "OBJECT" in following and "DT" not in previous:
            return False  # perhaps a verb: "by annoying people"
        if "EDGE" in following and "the" in previous:
            return False  # used as a noun: "the rich"
        previous = previous - {"NOUN"}
    return _suits_grammar(sentence, index, swap, Neighbours(previous, following, near))


def _suits_wide_tier(sentence: Tokens, index: int, swap: Substitute, around: Neighbours) -> bool:
    """Stricter on participles, which the wide tier has many of, and looser on what may follow."""
    previous, following, near = around
    participle = sentence[index].word.endswith(("ing", "ed"))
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
        following = following - _AFTER_DEGREE.get(sentence[index - 1].word, frozenset())
        previous = previous - {"NOUN"}  # An adjective heads no compound: "makes life dull".
    return _suits_grammar(sentence, index, swap, Neighbours(previous, following, near))


def _suits_verb(
    sentence: Tokens, index: int, around: Neighbours, reviewed: bool, named: frozenset[str]
) -> bool:
    """Unless the review names what follows, a verb needs an object or the passive voice."""
    previous, following, _ = around
    if sentence[index - 1].tag in ("PRP$", "POS") or sentence[index - 1].word in ("a", "an", "the"):
        return False
    has_particle = not _PARTICLES.isdisjoint(sentence.words[index + 1 : index + 4])
    has_particle = has_particle and sentence[index + 1].word not in named & _PARTICLES
    if has_particle and following.isdisjoint({"INFINITIVE", "CLAUSE"}):
        return False
    if "PASSIVE" in previous:
        return "OBJECT" not in following and (reviewed or not following.isdisjoint(_AFTER_PASSIVE))
    past = sentence[index].tag in ("VBN", "VBD")
    if past and previous.isdisjoint(_HAVE | SUBJECTS) and following.isdisjoint(_AFTER_PAST_TENSE):
        return False  # perhaps an adjective: "increased costs"
    return reviewed or "OBJECT" in following
