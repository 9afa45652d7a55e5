"""Decides whether one negator in the main clause would clearly reverse a text's stance."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from robuststance.attacks.clauses import (
    AUXILIARIES,
    BE,
    MODALS,
    MOSTLY_VERBS,
    STANCE_VERBS,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
    WH_WORDS,
    Sentence,
    is_auxiliary,
)
from robuststance.attacks.reading import Reading
from robuststance.attacks.spans import is_negator
from robuststance.attacks.vocabulary import lemmas, verb_forms, words
from robuststance.core import NotApplicable

_HEDGES = words("may might maybe perhaps possibly sometimes somewhat often seldom rarely 'd")
_VAGUE_SUBJECTS = words(
    "some many most few fewer less more lots several thousands millions one all every each any "
    "only both everyone everybody everything anyone someone somebody something too not"
)
# With these, the sentence goes on to give a reason, a contrast or a second claim.
_SECOND_CLAIM = words(
    "; : - -- – — = | but yet because since so therefore thus hence thereby although though "
    "whereas while whilst however instead rather despite unlike unless until till otherwise"
)
_SHUN_NEGATION = words(
    "some already still also only just even almost nearly pretty quite far merely hardly barely "
    "scarcely scant little few everything finally either"
)
_NEED_NEGATION = words(
    "any anyone anybody anything anymore ever either necessarily even yet much "
    "always just only or nor whatsoever"
)
# Chat spellings that hide a verb or a negator from the analysis.
_UNREAD = words("dont doesnt didnt cant wont isnt arent aint ai im ur u r lol lmao haha thats")
_POINTERS = words("i you he she it we they this that these those my your his her their just")
_FINITE = AUXILIARIES - words("'s have do")
_UNFINISHED = words("a an the my your our their and or of & by than")
_SENTENCE_STARTS = words("you he she it we they this that there if but so do why what how")
_STRAY_MARK = regex.compile(r"[*+<>~^\\]|\s/|[:;]-?[()]|\p{So}")
_HASHTAG = regex.compile(r"#(\w+)")
_LONGEST_SUBJECT = 5
_LONGEST_POST = 13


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
    if sentence is None or sentence.verb is None or not _is_well_formed(text, sentence):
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
    topic = f"{layout.passage.target or ''} {_HASHTAG.sub('', layout.wording)}".lower()
    hashtags = _HASHTAG.findall(layout.text, sentence[verb].start, layout.tags_end)
    if any(len(name) < 3 or name.lower() not in topic.replace(" ", "") for name in hashtags):
        raise NotApplicable("hashtags carry a stance of their own")
    if (layout.is_post or sentence[sentence.subject].word == "i") and not sentence.states_opinion:
        raise NotApplicable("a report, not a claim")
    if layout.is_post and not _is_plain_claim(sentence, verb):
        raise NotApplicable("a post that is not one plain claim")


def _is_plain_claim(sentence: Sentence, verb: int) -> bool:
    """Posts are often ironic, cut short or run together, so only the simplest are negated."""
    subject, main = sentence.tokens[:verb], sentence[verb].word
    if sentence.subject or verb > _LONGEST_SUBJECT or len(sentence.tokens) > _LONGEST_POST:
        return False
    if verb > 1 and any(token.word[0] == "#" for token in subject):
        return False
    if sentence.tokens[-1].tag in ("IN", "TO"):  # A link or a mention has been cut off.
        return False
    states_view = verb == 1 and not STANCE_VERBS.isdisjoint(sentence.words[1:4])
    if subject[0].word in _POINTERS and not (states_view or main in ("should", "must", "need")):
        return False
    predicate = sentence.tokens[sentence.skip_adverbs(verb + 1) :]
    if (len(predicate) < 2 and main not in BE) or (predicate and predicate[0].tag == "VBG"):
        return False
    clauses = sum(token.word in _FINITE | SUBORDINATORS | WH_WORDS for token in predicate)
    return clauses <= states_view and _POINTERS.isdisjoint(
        sentence.words[2:3] if states_view else ()
    )


def _is_well_formed(text: Reading, sentence: Sentence) -> bool:
    """Not cut short, nor two sentences with no stop between them."""
    if sentence.words[-1] in _UNFINISHED or ".." in sentence.closing or "…" in sentence.closing:
        return False
    if _STRAY_MARK.search(text.layout.wording) or sentence.words.count('"') % 2:
        return False
    restarts = (
        token.text.istitle() and token.word in _SENTENCE_STARTS for token in sentence.tokens[1:]
    )
    return text.layout.is_headline or not any(restarts)


def _require_polarity_words_fit(sentence: Sentence, verb: int, negators: Sequence[int]) -> None:
    if negators:
        later = sentence.words[negators[0] :]
        clash = bool(_NEED_NEGATION & set(later)) or ("at", "all") in pairwise(later)
    else:
        near = sentence.words[verb - 1 : verb + 4]
        clash = bool(_SHUN_NEGATION & set(near)) or sentence.words[-1] == "too"
        clash = clash or "already" in sentence.words
    if clash:
        raise NotApplicable("a word that depends on the polarity")


def _has_second_clause(sentence: Sentence, verb: int) -> bool:
    if sentence[0].word == "as" and _clause_follows(sentence, 0):
        return True
    for index in range(verb + 1, len(sentence.tokens)):
        token, after = sentence[index], sentence[index + 1]
        if token.word == "which" and after.word in MODALS:  # A consequence of the claim.
            return True
        if token.word == "," and not _is_list_comma(sentence, index):
            return True
        if token.word in ("as", "and", "&", "or", "for") and _clause_follows(sentence, index):
            return True
        if (token.word, after.word) in (("due", "to"), ("as", "well")) or (
            token.word == "by" and after.tag == "VBG"
        ):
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
    if sentence[link + 1].word == "that" and is_auxiliary(sentence, link + 2):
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
        is_verb = is_verb or (
            parts.get("VERB") in MOSTLY_VERBS and after.tag.startswith(("NN", "JJ"))
        )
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
