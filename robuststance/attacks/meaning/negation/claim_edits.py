"""Adds or removes the negation of a statement's main clause."""

from __future__ import annotations

from dataclasses import replace

from robuststance.attacks.meaning.negation.claims import Claim, single_claim
from robuststance.core import Edit, NotApplicable
from robuststance.text.english.clauses import Sentence
from robuststance.text.english.vocabulary import BE, DO, HAVE, MODALS, inflect, lemmas, verb_forms
from robuststance.text.layout import TextLayout
from robuststance.text.passage import Passage
from robuststance.text.words import match_case, words

_FULL_FORMS = {"ca": "can", "wo": "will", "cannot": "can"}
_CONTRACTS = words("is are was were has have had do does did could should would")
_IRREGULAR_NEGATIVES = {"can": ["cannot", "can't"], "will": ["will not", "won't"]}
# `It cannot cause harm` claims more than anyone does, so a risk is denied with `will not`.
_RISKS = words(
    "cause lead result create produce have harm hurt damage backfire undermine encourage make "
    "become affect destroy put give disrupt distract threaten sway"
)
# `should absolutely not`, but `should not automatically`.
_BEFORE_NOT = words(
    "absolutely actually basically certainly clearly definitely essentially generally honestly "
    "obviously simply surely ultimately usually typically"
)
_AMOUNTS = words(
    "lot lots few little many much more less plenty several number enough numerous sufficient ample"
)
_AFFIRMED_SUBJECTS = {"nobody": "everybody", "nothing": "everything"}
_TAKES_ARTICLE = words(
    "right need reason place point way duty obligation link basis role threat effect impact "
    "influence correlation connection benefit"
)
_TAKES_NO_ARTICLE = words("evidence proof harm value justification authority control room hope")


def claim_flips(text: Passage) -> list[list[Edit]]:
    """Each way to reverse the claim, such as with `is not` and with `isn't`."""
    claim = single_claim(text)
    if claim.negator is not None:
        return [_affirmed(claim, claim.negator)]
    found = _negated(claim, text.layout)
    if text.layout.is_headline:
        return [
            [replace(edit, new=edit.new.replace(" not", " Not")) for edit in way] for way in found
        ]
    return found


def _negated(claim: Claim, layout: TextLayout) -> list[list[Edit]]:
    sentence, verb = claim.sentence, claim.sentence[claim.verb]
    joined = [edit for index in claim.joined_verbs for edit in _joined(sentence, index)]
    for index in (claim.verb - 1, claim.verb + 1):
        if sentence[index].word == "always":
            if claim.joined_verbs:
                raise NotApplicable("several claims")
            return [[sentence[index].to(match_case(sentence[index].text, "never"))]]
    if sentence[claim.verb - 1].word == "there" and verb.word in BE:
        return [_negated_existence(sentence, claim.verb)]
    if not _takes_not(sentence, claim.verb):
        return _with_do_support(claim, layout, joined)
    if sentence[claim.verb + 1].word in _BEFORE_NOT and verb.word != "can":
        end = sentence[claim.verb + 1].end
        return [[Edit(end, end, " NOT" if verb.text.isupper() else " not"), *joined]]
    found = []
    is_risk = verb.word == "can" and sentence[claim.verb + 1].word in _RISKS
    for form in _negative_forms("will" if is_risk else verb.word):
        new = match_case(verb.text, layout.styled(form).lstrip())
        kept = len(verb.text) if new.startswith(verb.text) else 0
        found.append([Edit(verb.start + kept, verb.end, new[kept:]), *joined])
    return found


def _negated_existence(sentence: Sentence, verb: int) -> list[Edit]:
    """`there is a risk` and `there are risks` take `no`."""
    following = sentence[verb + 1]
    no = "NO" if sentence[verb].text.isupper() else "no"
    if following.word in ("a", "an") and sentence[verb + 2].word not in _AMOUNTS:
        return [following.to(no)]
    if following.tag.startswith(("NN", "JJ")) and following.word not in _AMOUNTS:
        return [Edit(following.start, following.start, f"{no} ")]
    raise NotApplicable("a hedged or quantified claim")


def _negative_forms(auxiliary: str) -> list[str]:
    if auxiliary in _IRREGULAR_NEGATIVES:
        return _IRREGULAR_NEGATIVES[auxiliary]
    if auxiliary in _CONTRACTS:
        return [f"{auxiliary} not", f"{auxiliary}n't"]
    return [f"{auxiliary} not"]


def _takes_not(sentence: Sentence, index: int) -> bool:
    """Whether `not` can follow the verb: `has not gone`, but `does not have friends`."""
    word, following = sentence[index].word, sentence[sentence.skip_adverbs(index + 1)]
    forms = verb_forms(following.word)
    if word in HAVE:
        is_participle = following.tag in ("VBN", "VBD") or "ADJ" not in lemmas(following.word)
        return following.word == "been" or (
            "VBN" in forms and is_participle and following.tag != "NN"
        )
    if word in DO:
        return "VB" in forms and following.word not in ("harm", "damage", "good", "well", "better")
    return word in BE or word in MODALS


def _with_do_support(claim: Claim, layout: TextLayout, joined: list[Edit]) -> list[list[Edit]]:
    sentence, verb = claim.sentence, claim.sentence[claim.verb]
    forms = verb_forms(verb.word)
    if not forms or ({"VBD", "VBP"} <= forms and sentence[claim.verb - 1].tag in ("NN", "NNP")):
        raise NotApplicable("the verb's tense is unclear")
    auxiliary = "does" if "VBZ" in forms else "do" if "VBP" in forms else "did"
    first = claim.verb
    while sentence[first - 1].word.endswith("ly") and sentence[first - 1].is_adverb:
        if sentence[first - 1].word in _BEFORE_NOT:
            break
        first -= 1
    base = match_case(verb.text, lemmas(verb.word)["VERB"])
    start = sentence[first].start
    changed = [] if base == verb.text else [verb.to(base)]
    return [
        [Edit(start, start, match_case(verb.text, layout.styled(form)) + " "), *changed, *joined]
        for form in _negative_forms(auxiliary)
    ]


def _joined(sentence: Sentence, index: int) -> list[Edit]:
    """`and saves` becomes `or save`, so that the one negator covers both verbs."""
    conjunction, verb = sentence[sentence.skip_adverbs(index - 1, -1)], sentence[index]
    edits = [conjunction.to(match_case(conjunction.text, "or"))]
    if "VBZ" in verb_forms(verb.word):
        edits.append(verb.to(match_case(verb.text, lemmas(verb.word)["VERB"])))
    return edits


def _affirmed(claim: Claim, index: int) -> list[Edit]:
    sentence = claim.sentence
    negator, verb = sentence[index], sentence[claim.verb]
    if index == sentence.subject:
        return _affirmed_subject(sentence, index, claim.verb)
    if negator.word == "cannot":
        return [negator.to(negator.text[:3])]
    removal = Edit(sentence[index - 1].end, negator.end, "")
    if negator.word == "no":
        return _without_no(sentence, index)
    if not _governs_verb(sentence, claim.verb, index):
        raise NotApplicable("the negation is not the main clause's")
    if negator.word == "never":
        always = verb.word not in MODALS
        return [negator.to(match_case(negator.text, "always")) if always else removal]
    if verb.word in _FULL_FORMS:
        return [Edit(verb.start, negator.end, match_case(verb.text, _FULL_FORMS[verb.word]))]
    if verb.word == "need":
        raise NotApplicable("the negation is not the main clause's")
    return _without_do_support(sentence, claim.verb, index) if verb.word in DO else [removal]


def _governs_verb(sentence: Sentence, verb: int, negator: int) -> bool:
    between = sentence.tokens[min(verb, negator) + 1 : max(verb, negator)]
    return sentence[negator].word in ("not", "n't", "never") and all(
        token.is_adverb for token in between
    )


def _without_do_support(sentence: Sentence, auxiliary: int, negator: int) -> list[Edit]:
    verb = sentence[sentence.skip_adverbs(negator + 1)]
    if "VB" not in verb_forms(verb.word):
        raise NotApplicable("no main verb")
    if negator != auxiliary + 1 or "and" in sentence.words[negator:]:
        return [Edit(sentence[negator - 1].end, sentence[negator].end, "")]
    form = {"do": "VB", "does": "VBZ", "did": "VBD"}[sentence[auxiliary].word]
    removal = Edit(sentence[auxiliary].start, sentence[negator + 1].start, "")
    if form == "VB":
        return [removal]
    return [removal, verb.to(match_case(verb.text, inflect(verb.word, form)))]


def _affirmed_subject(sentence: Sentence, index: int, verb: int) -> list[Edit]:
    negator = sentence[index]
    if negator.word in _AFFIRMED_SUBJECTS:
        return [negator.to(match_case(negator.text, _AFFIRMED_SUBJECTS[negator.word]))]
    if negator.word == "no" and sentence[index + 1].word == "one":
        return [Edit(negator.start, sentence[index + 1].end, match_case(negator.text, "everyone"))]
    if negator.word == "no" and verb == index + 2 and sentence[verb].word in MODALS | {"has"}:
        every = "all" if sentence[index + 1].tag == "NNS" else "every"
        return [negator.to(match_case(negator.text, every))]
    raise NotApplicable("a negative subject")


def _without_no(sentence: Sentence, index: int) -> list[Edit]:
    """`has no right` becomes `has a right`, and `is no evidence` becomes `is evidence`."""
    no, following = sentence[index], sentence[index + 1]
    if sentence[index - 1].word not in BE | HAVE | {"be"}:
        raise NotApplicable("the negation is not the main clause's")
    if following.word == "longer":
        return [Edit(no.start, following.end, match_case(no.text, "still"))]
    noun = (
        sentence[index + 2]
        if following.tag == "JJ" and sentence[index + 2].is_nominal
        else following
    )
    if noun.word in _TAKES_ARTICLE:
        return [no.to(match_case(no.text, "an" if following.word[0] in "aeio" else "a"))]
    if noun.word in _TAKES_NO_ARTICLE or noun.tag == "NNS":
        return [Edit(no.start, following.start, "")]
    raise NotApplicable("the noun's article is unclear")
