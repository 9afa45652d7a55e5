"""Decides whether one negator in the main clause would clearly reverse a text's stance."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

from robuststance.core import NotApplicable
from robuststance.text.english.clauses import (
    MOSTLY_VERBS,
    STANCE_VERBS,
    Sentence,
    is_auxiliary,
)
from robuststance.text.english.vocabulary import (
    AUXILIARIES,
    BE,
    MODALS,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
    WH_WORDS,
    is_negator,
    lemmas,
    verb_forms,
)
from robuststance.text.passage import Passage
from robuststance.text.words import words

_HEDGES = words(
    "may might maybe perhaps possibly sometimes occasionally somewhat often seldom rarely 'd"
)
_VAGUE_SUBJECTS = words(
    "some many most few fewer less more lots several thousands millions one all every each any "
    "only both everyone everybody everything anyone someone somebody something too not much"
)
# With these, the sentence goes on to give a reason, a contrast or a second claim.
_SECOND_CLAIM = words(
    "; : - -- – — = | but yet because since so therefore thus hence thereby although though "
    "whereas while whilst however instead rather despite unlike unless until till otherwise "
    "including"
)
_POSITIVE_POLARITY = words(
    "some already still also only just even almost nearly pretty quite far merely hardly barely "
    "scarcely scant little few everything finally either increasingly inevitably then "
    "ultimately eventually easily potentially possibly simply both less"
)
_NEGATIVE_POLARITY = words(
    "any anyone anybody anything anymore ever either necessarily even yet much "
    "always just only or nor whatsoever as"
)
_NEGATIVE_POLARITY_PAIRS = {("at", "all"), ("all", "that"), ("that", "bad"), ("so", "bad")}
# Chat spellings that hide a verb or a negator from the analysis.
_CHAT_SPELLINGS = words(
    "dont doesnt didnt cant wont isnt arent aint ai im ur u r lol lmao haha thats"
)
_PRONOUN_OPENINGS = words(
    "i you he she it we they this that these those my your his her their just"
)
_FINITE = AUXILIARIES - words("'s have do")
_UNFINISHED = words("a an the my your our their and or of & by than")
_SENTENCE_STARTS = words("you he she it we they this that there if but so do why what how")
_SELDOM_NOUNS = words("make give take put keep bring get go mean pose lead cause")
_OPEN_CLAUSE = WH_WORDS | SUBORDINATORS | words("that and")
_REPORTING = words(
    "say says said claim claims argue argues according suggest suggests indicate indicates"
)
_SETS_A_CONDITION = words("if when without to even")
_EMPHATIC_PHRASES = ("without doubt", "without a doubt", "more or less", "of course", "in fact")
_STRAY_MARK = regex.compile(r"[*+<>~^\\]|\s/|[:;]-?[()]|\(\w+ \w+ |\p{So}")
_NEGATIVE_PREFIX = regex.compile(r"(?:un|in|im|ir|non-?)(\w{4,})")
_HASHTAG = regex.compile(r"#(\w+)")
_LONGEST_SUBJECT = 5
_LONGEST_POST = 13
_LONGEST_CLAIM = 24


class Claim(NamedTuple):
    sentence: Sentence
    verb: int
    negator: int | None
    joined_verbs: Sequence[int]
    """`saves` in `cuts crime and saves money`."""


def single_claim(text: Passage) -> Claim:
    """The text's one claim. Raises `NotApplicable` where its stance might not flip."""
    analysis = text.analysis
    if any(sentence.is_question for sentence in analysis.sentences):
        raise NotApplicable("a question")
    if any(sentence.kind == "request" for sentence in analysis.sentences):
        raise NotApplicable("a request")
    is_long = sum(len(sentence.tokens) for sentence in analysis.sentences) > _LONGEST_CLAIM
    if len(analysis.sentences) > 1 or not analysis.is_whole or is_long:
        raise NotApplicable("several claims")
    sentence = analysis.statement
    if sentence is None or sentence.verb is None or not _is_well_formed(text, sentence):
        raise NotApplicable("no clear main clause")
    verb = sentence.verb
    is_inverted = sentence[verb].word in BE and sentence[verb + 1].word in WH_WORDS
    if is_inverted or _may_be_noun(sentence, verb) or _is_in_relative_clause(sentence, verb):
        raise NotApplicable("no clear main clause")
    _require_own_stance(text, sentence, verb)
    is_vague = sentence[sentence.subject].word in _VAGUE_SUBJECTS
    if is_vague or _HEDGES & set(sentence.words[: verb + 3]):
        raise NotApplicable("a hedged or quantified claim")
    if _has_second_clause(sentence, verb) or _has_two_qualities(sentence, verb):
        raise NotApplicable("several claims")
    if sentence[0].word in _SETS_A_CONDITION or _orders_for_a_purpose(sentence, verb):
        raise NotApplicable("a condition or a purpose")
    negators = [
        index for index, word in enumerate(sentence.words) if is_negator(word) and word != "without"
    ]
    is_doubled = len(negators) > 1 or (negators and "without" in sentence.words)
    if is_doubled or _CHAT_SPELLINGS & set(sentence.words):
        raise NotApplicable("several negations")
    if _has_polarity_word(sentence, verb, negators):
        raise NotApplicable("a word that depends on the polarity")
    if not negators and _states_possibility(sentence, verb):
        raise NotApplicable("a hedged or quantified claim")
    if not negators and _has_negative_quality(sentence, verb):
        raise NotApplicable("several negations")
    joined = _joined_verbs(sentence, verb)
    if joined and (negators or sentence[verb].word == "must"):
        raise NotApplicable("several claims")
    return Claim(sentence, verb, negators[0] if negators else None, joined)


def _has_two_qualities(sentence: Sentence, verb: int) -> bool:
    """`It is not simple and fair` may still be either."""
    return any(
        sentence[index].word == "and"
        and sentence[index - 1].tag == sentence[index + 1].tag == "JJ"
        and sentence[index - 2].word in BE | {"be"}
        for index in range(verb + 2, len(sentence.tokens))
    )


def _states_possibility(sentence: Sentence, verb: int) -> bool:
    """`It can be cruel` is not denied by `It cannot be cruel`, as that reads as a ban."""
    following = sentence.skip_adverbs(verb + 1)
    is_quality = sentence[following].word == "be" and sentence[following + 1].tag != "VBN"
    is_conditional = "if" in sentence.words[verb:] or sentence[verb + 1].word.endswith("ly")
    main = sentence[verb].word
    is_general = sentence[verb - 1].word in ("you", "we", "one")
    return main == "could" or (main == "can" and (is_quality or is_conditional or is_general))


def _orders_for_a_purpose(sentence: Sentence, verb: int) -> bool:
    """In `We must not allow it to protect them`, the purpose still takes the old side."""
    around = pairwise([*sentence.tokens[:verb], *sentence.tokens[verb + 3 :]])
    return sentence[verb].word == "must" and any(
        a.word == "to" and b.tag == "VB" for a, b in around
    )


def _has_negative_quality(sentence: Sentence, verb: int) -> bool:
    """Few would write `is not unaffordable`, though `does not cause unfair delays` is usual."""
    copula = verb + 1 if sentence[verb + 1].word == "be" else verb
    if sentence[copula].word not in BE | {"be"}:
        return False
    prefixed = (
        _NEGATIVE_PREFIX.fullmatch(token.word)
        for token in sentence.tokens[copula + 1 : copula + 4]
        if token.tag == "JJ" or (token.tag == "VBN" and token.word.startswith("un"))
    )
    return any(found and {"ADJ", "VERB"} & lemmas(found[1]).keys() for found in prefixed)


def _require_own_stance(text: Passage, sentence: Sentence, verb: int) -> None:
    """Hashtags and reported events keep their stance when the sentence is negated."""
    layout = text.layout
    if not _REPORTING.isdisjoint(sentence.words[: verb + 1]):
        raise NotApplicable("a report, not a claim")
    topic = f"{text.target or ''} {_HASHTAG.sub('', layout.wording)}".lower()
    hashtags = _HASHTAG.findall(layout.text, sentence[verb].start, layout.tags_end)
    if any(len(name) < 3 or name.lower() not in topic.replace(" ", "") for name in hashtags):
        raise NotApplicable("hashtags carry a stance of their own")
    if (layout.is_post or sentence[sentence.subject].word == "i") and not sentence.states_opinion:
        raise NotApplicable("a report, not a claim")
    if layout.is_post and not _is_simple_claim(sentence, verb):
        raise NotApplicable("a post that is not one plain claim")


def _is_in_relative_clause(sentence: Sentence, verb: int) -> bool:
    """`can` in `The last step the state can take`."""
    subject = sentence.tokens[sentence.subject : verb]
    has_gerund = any(token.word.endswith("ing") for token in subject)
    restarts = (a.is_nominal and b.word in ("the", "a", "an") for a, b in pairwise(subject))
    return not has_gerund and any(restarts)


def _may_be_noun(sentence: Sentence, verb: int) -> bool:
    """`shows` in `Reality shows make stars`."""
    main = lemmas(sentence[verb].word)
    if sentence[verb].word in AUXILIARIES or "NOUN" not in main or main["VERB"] == "help":
        return False
    later = takewhile(lambda token: token.word not in _OPEN_CLAUSE, sentence.tokens[verb + 1 :])
    has_later_verb = any(
        "VBZ" in verb_forms(token.word) and after.word in ("a", "an", "the")
        for token, after in pairwise(later)
    )
    after = sentence[verb + 1].word
    helps = after == "help" and sentence[verb].word.endswith("s")
    return has_later_verb or helps or after in _SELDOM_NOUNS


def _is_simple_claim(sentence: Sentence, verb: int) -> bool:
    """Posts are often ironic, cut short or run together, so only the simplest are negated."""
    subject, main = sentence.tokens[:verb], sentence[verb].word
    if sentence.subject or verb > _LONGEST_SUBJECT or len(sentence.tokens) > _LONGEST_POST:
        return False
    if verb > 1 and any(token.word[0] == "#" for token in subject):
        return False
    if sentence.tokens[-1].tag in ("IN", "TO"):  # A link or a mention has been cut off.
        return False
    states_view = verb == 1 and not STANCE_VERBS.isdisjoint(sentence.words[1:4])
    if subject[0].word in _PRONOUN_OPENINGS and not (
        states_view or main in ("should", "must", "need")
    ):
        return False
    predicate = sentence.tokens[sentence.skip_adverbs(verb + 1) :]
    if (len(predicate) < 2 and main not in BE) or (predicate and predicate[0].tag == "VBG"):
        return False
    clauses = sum(token.word in _FINITE | SUBORDINATORS | WH_WORDS for token in predicate)
    if states_view:
        return clauses <= 1 and sentence[2].word not in _PRONOUN_OPENINGS
    return clauses == 0


def _is_well_formed(text: Passage, sentence: Sentence) -> bool:
    """Not cut short, nor two sentences with no stop between them."""
    if sentence.words[-1] in _UNFINISHED or ".." in sentence.closing or "…" in sentence.closing:
        return False
    if _STRAY_MARK.search(text.layout.wording) or sentence.words.count('"') % 2:
        return False
    restarts = (
        token.text.istitle() and token.word in _SENTENCE_STARTS for token in sentence.tokens[1:]
    )
    return text.layout.is_headline or not any(restarts)


def _has_polarity_word(sentence: Sentence, verb: int, negators: Sequence[int]) -> bool:
    """One that needs the negator which would go, or cannot stand with the one that would come."""
    if negators:
        later = sentence.words[negators[0] :]
        return (
            not _NEGATIVE_POLARITY.isdisjoint(later)
            or not _NEGATIVE_POLARITY_PAIRS.isdisjoint(pairwise(later))
            or sentence[verb - 1].word in ("simply", "just")
        )
    near = sentence.words[verb - 1 : verb + 4]
    return (
        not _POSITIVE_POLARITY.isdisjoint(near)
        or ("a", "lot") in pairwise(near)
        or sentence.words[-1] == "too"
        or not {"already", "only"}.isdisjoint(sentence.words[verb:])
        or any(phrase in " ".join(sentence.words) for phrase in _EMPHATIC_PHRASES)
    )


def _has_second_clause(sentence: Sentence, verb: int) -> bool:
    if _SECOND_CLAIM & set(sentence.words):
        return True
    if sentence[0].word == "as" and _clause_follows(sentence, 0):
        return True
    for index in range(verb + 1, len(sentence.tokens)):
        token, after = sentence[index], sentence[index + 1]
        if token.word == "which" and after.word in AUXILIARIES:  # A comment on the claim.
            return True
        if token.word == "," and not _is_list_comma(sentence, index):
            return True
        if token.word in ("as", "and", "&", "or", "for") and _clause_follows(sentence, index):
            return True
        if (token.word, after.word) in (("due", "to"), ("as", "well")) or (
            token.word == "by" and after.tag == "VBG" and sentence[index - 1].tag != "VBN"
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
        may_be_verb = form == "VBZ" and "VBZ" in forms and after.tag.startswith("NN")
        if (may_be_verb and not is_verb) or sentence[index + 1].word in ("still", "this", "then"):
            raise NotApplicable("several claims")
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
