"""A tagged sentence, and the subject and finite verb of its main clause."""

from __future__ import annotations

from functools import cached_property

from robuststance.text.english import kinds
from robuststance.text.english.tokens import Tokens
from robuststance.text.english.vocabulary import (
    AUXILIARIES,
    BE,
    CONJUNCTIONS,
    DETERMINERS,
    MODALS,
    RELATIVES,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
    WH_WORDS,
    lemmas,
    verb_forms,
)
from robuststance.text.traits import SentenceKind
from robuststance.text.words import words

STANCE_VERBS = words("think believe support agree love hate trust oppose stand")
_OBJECT_STARTS = DETERMINERS | words("us them him me you it itself themselves these those")
_NO_SUBJECTS = AUXILIARIES | WH_WORDS | SUBORDINATORS | CONJUNCTIONS
_OPEN_CLAUSES = RELATIVES | SUBORDINATORS | WH_WORDS | words("but so")
_PERSONAL = words("i me my mine myself im ive")
# The tagger takes these for nouns when it has no article to go by; in a claim they seldom are.
MOSTLY_VERBS = words(
    "cause help lead need make give take put keep offer harm hurt damage lack mean increase boost "
    "save kill support limit benefit show pose bring get go result waste"
)
_LONGEST_SENTENCE = 100


class Sentence(Tokens):
    @cached_property
    def opening(self) -> int:
        """The first word after any mentions, marks and words such as `hi` or `ok`."""
        return kinds.opening(self)

    @cached_property
    def is_question(self) -> bool:
        return kinds.asks_question(self, self.opening)

    @cached_property
    def kind(self) -> SentenceKind:
        """`Can you call her?` is a request."""
        if kinds.makes_request(self, self.opening):
            return "request"
        if self.is_question:
            return "question"
        return "statement" if self.verb is not None or self._has_subject_and_verb else "fragment"

    @property
    def _has_subject_and_verb(self) -> bool:
        for token in self.tokens[self.opening + 1 :]:
            if token.word in RELATIVES:
                return False
            if token.word in AUXILIARIES or token.tag in ("VBZ", "VBP", "VBD"):
                return True
        return False

    @property
    def is_too_long(self) -> bool:
        """Rules look along the whole sentence, so this bound keeps their time linear."""
        return len(self.tokens) > _LONGEST_SENTENCE

    @property
    def is_personal(self) -> bool:
        return not _PERSONAL.isdisjoint(self.words)

    @property
    def has_verb(self) -> bool:
        finite = ("VB", "VBZ", "VBP", "VBD", "MD")
        return self.verb is not None or any(token.tag in finite for token in self.tokens)

    @property
    def states_opinion(self) -> bool:
        """A statement in the present that is no report of the writer's own doings."""
        if self.verb is None:
            return False
        main = self[self.verb].word
        if self[self.subject].word in ("i", "my"):
            return not STANCE_VERBS.isdisjoint(self.words[: self.verb + 3])
        return main in MODALS or main in BE - {"was", "were"} or "VBD" not in verb_forms(main)

    @cached_property
    def subject(self) -> int:
        """Where the main clause starts: after an opening such as `In the end,` or `If so,`."""
        first = self[0]
        opens = first.tag in ("IN", "TO", "RB") or first.word in SUBORDINATORS
        if opens and first.word != "that" and "," in self.words:
            return self.words.index(",") + 1
        return 0

    @cached_property
    def verb(self) -> int | None:
        """The main clause's finite verb, or None if this is not clearly a statement."""
        if self.is_too_long or self.is_question or kinds.gives_order(self, self.opening):
            return None
        if not _starts_subject(self, self.subject):
            return None
        return _main_verb(self)


def _starts_subject(sentence: Sentence, index: int) -> bool:
    first, second = sentence[index], sentence[index + 1]
    if first.word in _NO_SUBJECTS and first.text != "US":
        return False
    if not first.word.lstrip("#")[:1].isalnum() or first.word in ("let", "please", "rt", "yes"):
        return False
    if first.tag in ("IN", "UH", "RB") and first.word not in ("that", "there", "too", "only"):
        return first.tag == "RB" and second.tag in ("JJ", "VBN", "VBG")
    forms, parts = verb_forms(first.word), lemmas(first.word)
    if forms & {"VB", "VBZ"}:  # An order, or a claim that leaves its subject out.
        only_verb = parts.keys() == {"VERB"} or parts["VERB"] in ("stop", "keep", "make", "thank")
        return not only_verb and second.word not in _OBJECT_STARTS
    return True


def _main_verb(sentence: Sentence) -> int | None:
    likely: list[int] = []
    possible: list[int] = []
    for index in range(sentence.subject + 1, len(sentence.tokens)):
        token = sentence[index]
        if is_auxiliary(sentence, index):
            if sentence[sentence.skip_adverbs(index - 1, -1)].word in CONJUNCTIONS:
                break
            if (likely or possible) and not {"as", "than"}.isdisjoint(sentence.words[:index]):
                return None
            settled = likely and not _may_be_in_subject(sentence, likely[0])
            return likely[0] if settled else index
        if _ends_subject(sentence, index):
            if not likely and not possible and token.word in RELATIVES:
                return _verb_after_relative(sentence, index)
            break
        if _may_be_finite(sentence, index):
            (likely if _looks_finite(sentence, index) else possible).append(index)
    if not likely:
        is_sole = len(possible) == 1 and lemmas(sentence[possible[0] + 1].word)
        return possible[0] if is_sole else None
    following = sentence[likely[0] + 1].word
    is_verb_next = lemmas(following) == {"VERB": following}
    if is_verb_next and lemmas(sentence[likely[0]].word)["VERB"] not in ("help", "make", "let"):
        return None
    return None if possible and possible[0] < likely[0] - 1 else likely[0]


def is_auxiliary(sentence: Sentence, index: int) -> bool:
    token, before = sentence[index], sentence[sentence.skip_adverbs(index - 1, -1)]
    if token.word == "'s":
        return before.word in SUBJECT_PRONOUNS or before.word == "that"
    if token.word == "will" and before.word in ("free", "'s", "political", "good"):
        return False
    return token.word in AUXILIARIES and before.word != "to" and before.word not in DETERMINERS


def _ends_subject(sentence: Sentence, index: int) -> bool:
    token, before = sentence[index], sentence[index - 1]
    if token.word in SUBJECT_PRONOUNS:
        return (
            token.word not in ("it", "you")
            or before.tag not in ("IN", "VBG")
            or before.word == "as"
        )
    if token.word in _OPEN_CLAUSES:
        return True
    return token.word in (",", ";", ":", "-", "--", "–", "—", "=", "|", "not", "n't")


def _verb_after_relative(sentence: Sentence, relative: int) -> int | None:
    """`should` in `People who are ill should rest`: the relative clause has the first verb."""
    own = sentence.skip_adverbs(relative + 1)
    if not (sentence[own].word in AUXILIARIES or verb_forms(sentence[own].word) - {"VBG"}):
        return None
    for index in range(own + 1, len(sentence.tokens)):
        if is_auxiliary(sentence, index) and sentence[index].word not in ("have", "do"):
            return None if sentence[index - 1].word in CONJUNCTIONS else index
        if _ends_subject(sentence, index):
            break
    return None


def _may_be_finite(sentence: Sentence, index: int) -> bool:
    token, after = sentence[index], sentence[index + 1]
    before = sentence[sentence.skip_adverbs(index - 1, -1)]
    forms = verb_forms(token.word)
    ends_subject = (
        before.is_nominal
        or before.word in ("this", "that", "these", ")", '"', "”", "’")
        or (before.tag in ("VBG", "JJ", "VB", "VBP", "VBZ") and before.word not in DETERMINERS)
    )
    if not ends_subject or before.tag == "PRP$" or after.word in ("of", "'", "’", "'s"):
        return False
    if token.text[0].isupper() and token.tag.startswith("NNP"):
        return False
    if "NOUN" in lemmas(token.word) and before.tag == "JJ" and not token.tag.startswith("VB"):
        return False
    if before.word in ("help", "helps") or lemmas(before.word).keys() == {"VERB"}:
        return "VBG" in verb_forms(before.word) and "VBZ" in forms
    if "VBZ" in forms:
        return True
    if "VBP" in forms:
        plural = before.tag in ("NNS", "NNPS") or before.word in ("i", "you", "we", "they", "these")
        plural = plural or (before.tag == "NNP" and before.word.endswith("ies"))
        return plural or token.tag == "VBP" or (before.word.endswith("s") and before.tag == "VBZ")
    has_object = after.word in _OBJECT_STARTS or before.word in SUBJECT_PRONOUNS
    return "VBD" in forms and ("VBN" not in forms or has_object)


def _looks_finite(sentence: Sentence, index: int) -> bool:
    token, after = sentence[index], sentence[index + 1]
    if "NOUN" not in lemmas(token.word) and "ADJ" not in lemmas(token.word):
        return True
    if after.word in _OBJECT_STARTS or sentence[index - 1].word in SUBJECT_PRONOUNS:
        return True
    if (
        not after.word
        or after.word.endswith(("ize", "ise", "izes", "ises"))
        or (_may_be_finite(sentence, index + 1) and "NOUN" not in lemmas(after.word))
    ):
        return False
    return token.tag in ("VBZ", "VBP", "VBD") or lemmas(token.word)["VERB"] in MOSTLY_VERBS


def _may_be_in_subject(sentence: Sentence, index: int) -> bool:
    """`limits` in `Speed limits on roads are`, unlike `shows` in `This shows the ban is`."""
    after = sentence[index + 1]
    if sentence[index - 1].word in SUBJECT_PRONOUNS or after.word in _OBJECT_STARTS:
        return False
    modifies = "NOUN" in lemmas(sentence[index].word) or "VBN" in verb_forms(sentence[index].word)
    return modifies or after.word in AUXILIARIES
