"""Decides whether one negator in the main clause would clearly reverse a text's stance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from robuststance.attacks.clauses import (
    AUXILIARIES,
    BE,
    MODALS,
    SUBJECT_PRONOUNS,
    Reading,
    Sentence,
    is_auxiliary,
)
from robuststance.attacks.spans import is_negator
from robuststance.attacks.vocabulary import lemmas, verb_forms, words
from robuststance.core import NotApplicable

_HEDGES = words("may might maybe perhaps possibly sometimes somewhat often seldom rarely 'd")
_VAGUE_SUBJECTS = words(
    "some many most few several all every each any only both everyone "
    "everybody everything someone somebody something too not"
)
# With these, the sentence goes on to give a reason, a contrast or a second claim.
_SECOND_CLAIM = words(
    "; : - -- – — = | but yet because since so therefore thus hence thereby although though whereas "
    "while whilst however instead rather despite unlike unless until till otherwise"
)
_SHUN_NEGATION = words(
    "some already still also only just even almost nearly pretty quite far merely hardly barely "
    "scarcely too"
)
_NEED_NEGATION = words(
    "any anyone anybody anything anymore ever either necessarily even yet much "
    "always just only nor whatsoever"
)
# Chat spellings that hide a verb or a negator from the analysis.
_UNREAD = words("dont doesnt didnt cant wont isnt arent aint ai im ur u r lol lmao haha thats")
_STANCE_VERBS = words("think believe support agree love hate like trust oppose want stand")


class Claim(NamedTuple):
    sentence: Sentence
    verb: int
    negator: int | None
    joined_verbs: Sequence[int]
    """`saves` in `cuts crime and saves money`."""


def single_claim(text: Reading) -> Claim:
    """The text's one claim. Raises `NotApplicable` where its stance might not flip."""
    if any(sentence.is_question for sentence in text.sentences):
        raise NotApplicable("a question")
    if len(text.sentences) > 1 or not text.is_whole:
        raise NotApplicable("several claims")
    sentence = text.statement
    if sentence is None or sentence.verb is None:
        raise NotApplicable("no clear main clause")
    verb = sentence.verb
    _require_own_stance(text, sentence, verb)
    if _HEDGES & set(sentence.words[: verb + 3]) or _VAGUE_SUBJECTS & {
        sentence[sentence.subject].word
    }:
        raise NotApplicable("a hedged or quantified claim")
    if _SECOND_CLAIM & set(sentence.words) or _has_second_clause(sentence, verb):
        raise NotApplicable("several claims")
    negators = [
        index for index, word in enumerate(sentence.words) if is_negator(word) and word != "without"
    ]
    if len(negators) > 1 or _UNREAD & set(sentence.words):
        raise NotApplicable("several negations")
    _require_polarity_words_fit(sentence, verb, negators)
    joined = _joined_verbs(sentence, verb)
    if negators and joined:
        raise NotApplicable("several claims")
    return Claim(sentence, verb, negators[0] if negators else None, joined)


def _require_own_stance(text: Reading, sentence: Sentence, verb: int) -> None:
    """Hashtags and reported events keep their stance when the sentence is negated."""
    layout = text.layout
    if "#" in layout.text[sentence[verb].start : layout.tags_end]:
        last = sentence[len(sentence.tokens) - 1]
        if layout.tags_end > layout.end or last.word.startswith("#"):
            raise NotApplicable("hashtags carry a stance of their own")
    if sentence[sentence.subject].word == "i" and _STANCE_VERBS.isdisjoint(
        sentence.words[: verb + 3]
    ):
        raise NotApplicable("a report, not a claim")


def _require_polarity_words_fit(sentence: Sentence, verb: int, negators: Sequence[int]) -> None:
    if negators:
        later = sentence.words[negators[0] :]
        clash = bool(_NEED_NEGATION & set(later)) or ("at", "all") in zip(
            later, later[1:], strict=False
        )
    else:
        near = sentence.words[verb - 1 : verb + 4]
        clash = bool((_SHUN_NEGATION - {"too"}) & set(near)) or sentence.words[-1] == "too"
    if clash:
        raise NotApplicable("a word that depends on the polarity")


def _has_second_clause(sentence: Sentence, verb: int) -> bool:
    for index in range(verb + 1, len(sentence.tokens)):
        token, after = sentence[index], sentence[index + 1]
        if token.word == "," and not _is_list_comma(sentence, index):
            return True
        if token.word in ("as", "and", "&", "or", "for") and _clause_follows(sentence, index):
            return True
        if (token.word, after.word) in (("due", "to"), ("as", "well")):
            return True
    return False


def _is_list_comma(sentence: Sentence, index: int) -> bool:
    before, after = sentence[index - 1], sentence[index + 1]
    if after.word in ("such", "especially", "including", "according"):
        return after.word != "according"
    item = sentence[index + 2] if after.word in ("and", "or") else after
    is_item = item.tag.startswith(("NN", "JJ")) and before.tag.startswith(("NN", "JJ"))
    continues = after.word in ("and", "or") and "," in sentence.words[:index]
    return is_item and (
        continues or bool({"and", "or"} & set(sentence.words[index + 2 : index + 8]))
    )


def _clause_follows(sentence: Sentence, link: int) -> bool:
    """Whether a finite verb follows the link before anything that would subordinate it."""
    if sentence[link + 1].word in SUBJECT_PRONOUNS - {"it", "you"}:
        return True
    if sentence[link].word == "for":
        return False
    for index in range(link + 1, len(sentence.tokens)):
        token = sentence[index]
        if token.word in ("that", "who", "which", "if", "when", "where", "what", "how", "to"):
            return False
        if is_auxiliary(sentence, index):
            return True
        if index > sentence.skip_adverbs(link + 1) and token.tag in ("VBZ", "VBP", "VBD"):
            return True
    return False


def _joined_verbs(sentence: Sentence, verb: int) -> list[int]:
    """The verbs that `and` joins to the main one. Declines if one cannot share its negator."""
    main = sentence[verb].word
    form = "VB" if main in MODALS or "VBP" in verb_forms(main) else "VBZ"
    found = []
    for index in range(verb + 1, len(sentence.tokens)):
        if sentence[index].word not in ("and", "&"):
            continue
        following = sentence.skip_adverbs(index + 1)
        word, parts = sentence[following].word, lemmas(sentence[following].word)
        after = sentence[following + 1]
        is_verb = parts.keys() == {"VERB"} or sentence[following].tag in ("VB", "VBZ", "VBP", "VBD")
        is_verb = is_verb or ("VERB" in parts and after.tag in ("DT", "PRP", "PRP$"))
        forms = verb_forms(word) & {"VB", "VBZ", "VBD"}
        if not is_verb or not forms:
            continue
        if "to" in sentence.words[verb:index] and "VB" in forms:
            continue
        if form not in forms or main in BE or (main in AUXILIARIES - MODALS):
            if "VBN" in verb_forms(word) and main in AUXILIARIES:
                continue
            raise NotApplicable("several claims")
        found.append(following)
    return found
