"""Tells a question, with or without its mark, and a request from other sentences."""

from __future__ import annotations

from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import (
    AUXILIARIES,
    DETERMINERS,
    MODALS,
    SUBJECT_PRONOUNS,
    lemmas,
    verb_forms,
)
from robuststance.text.words import words

COMMANDS = words(
    "activate add adjust ask block book bring buy calculate call cancel change check clear close "
    "confirm connect convert create decrease define delete describe dial dim disable display "
    "email enable explain find fix forward freeze get give help increase launch let link list "
    "locate lock look lower make message move mute navigate open order pause pay play put raise "
    "rate read recommend refund remind remove renew repeat replace reply report reschedule "
    "reserve reset restart resume run save schedule search send set share show shuffle shut skip "
    "snooze spell start stop suggest switch take tell text track transfer translate turn tweet "
    "terminate unblock unlock update verify wake"
)
"""What one tells an assistant to do. Many are nouns too, and the tagger takes them for such."""

_LEAD_INS = words(
    "hi hello hey hiya ok okay so and but also well um uh hmm oh yes yeah sorry thanks alexa siri "
    "google rt btw now"
)
_QUESTION_WORDS = words("what which who whom whose where when why how")
_RUN_TOGETHER = words("whats wheres whos hows whens whys wat")
_SUBJECTS = SUBJECT_PRONOUNS | words("u this that these those anyone someone anybody somebody")
_OBJECTS = DETERMINERS | words("me us him them it this these those some all up off on out down")
_WISHES = words("want wanna need like love")
# These open a sentence that has lost its `I`, or are more often no verbs.
_SELDOM_ORDERS = _WISHES | words(
    "hate hope wish miss guess bet down back even still just round time"
)
_AFTER_NOUN = AUXILIARIES | words("of , : 's")
_VERB_FIRST = words("do have be go come think try keep stay leave watch remember imagine consider")


def opening(sentence: Tokens) -> int:
    for index, word in enumerate(sentence.words):
        # In `@ann and @bob need to go`, the mentions are the subject.
        if word == "and" and sentence[index - 1].word[:1] == sentence[index + 1].word[:1] == "@":
            return index - 1
        if word[0].isalnum() and word not in _LEAD_INS:
            return index
    return 0


def asks_question(sentence: Tokens, start: int) -> bool:
    first, second, third = (sentence[start + step] for step in range(3))
    if "?" in sentence.closing or first.word in _RUN_TOGETHER:
        return True
    if first.word in AUXILIARIES or first.word in ("cant", "isnt", "doesnt"):
        subject = third if second.word == "n't" else second
        if subject.word in _SUBJECTS:
            return first.word != "do" or subject.word not in ("it", "this", "that")
        # `Is a fine film` and `Has a lot to say` have lost their subject.
        takes_any = first.word in MODALS - {"may"} or first.word == "does"
        return subject.word in ("my", "your", "our") or (takes_any and subject.word == "the")
    if first.word in ("why", "how"):
        return "!" not in sentence.closing or first.word == "why" or second.word in AUXILIARIES
    if first.word not in _QUESTION_WORDS or second.word in ("a", "an"):
        return False
    if first.word in ("when", "where"):
        return second.word in AUXILIARIES or second.word == "to"
    # In `What we need is time` and `What matters is the price`, a later verb is the main one.
    is_subject = second.word in _SUBJECTS | {"the"} or second.tag == "VBZ"
    has_later_verb = not {"is", "was"}.isdisjoint(sentence.words[start + 2 :])
    is_conditional = not {"if", "when"}.isdisjoint(sentence.words)
    is_clause = is_subject and has_later_verb and not is_conditional
    return not is_clause or (second.word in AUXILIARIES and not sentence.closing)


def makes_request(sentence: Tokens, start: int) -> bool:
    first, second = sentence[start].word, sentence[start + 1].word
    if first in ("please", "pls", "plz", "kindly", "lets") or (first, second) == ("let", "'s"):
        return True
    if first in ("can", "could", "would", "will") and second in ("you", "u"):
        return sentence[start + 2].word in COMMANDS | {"please"}
    if first == "i":
        verb = start + 2 if second in ("would", "'d", "really", "just") else start + 1
        wishes = sentence[verb].word in _WISHES
        is_liking = sentence[verb].word in ("like", "love") and second not in ("would", "'d")
        return wishes and not is_liking
    return gives_order(sentence, start) or sentence.words[-1] == "please"


def gives_order(sentence: Tokens, start: int) -> bool:
    """`Book a table` and `play jazz`, but not `Transfer failed` or `Change is slow`."""
    first, second = sentence[start].word, sentence[start + 1]
    if (first, second.word) in (("do", "n't"), ("do", "not")):
        return True
    if "VB" not in verb_forms(first) or second.word in _AFTER_NOUN:
        return False
    only_verb = lemmas(first).keys() == {"VERB"} and first not in AUXILIARIES
    if first not in COMMANDS and first not in _VERB_FIRST and not only_verb:
        return second.word in ("a", "an", "the", "my", "me") and first not in _SELDOM_ORDERS
    if second.word in _OBJECTS or only_verb:
        return True
    if first not in COMMANDS or second.word in ("in", "not", "still", "and", "by", "fee", "fees"):
        return False
    later = sentence.tokens[start + 1 : start + 5]
    has_verb = any(token.word in AUXILIARIES or token.tag in ("VBZ", "VBD") for token in later)
    last = sentence.words[-1]
    return not has_verb and not (
        last.endswith(("ed", "ing")) and len(later) < 3 and first != "stop"
    )
