"""Adds or removes the negation of a statement's main clause."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from random import Random
from typing import ClassVar

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.frames import are_posts
from robuststance.attacks.meaning.sentiment import agrees_with_label, opinion_flips
from robuststance.checks.negation import polarity_words_fit, reverses_polarity
from robuststance.checks.template_fit import clean_joins
from robuststance.core import Check, Edit, Example, Kind, NotApplicable, Scope, Variant
from robuststance.text.english.clauses import Sentence
from robuststance.text.english.negatable import Claim, single_claim
from robuststance.text.english.vocabulary import BE, DO, HAVE, MODALS, inflect, lemmas, verb_forms
from robuststance.text.language import ANALYSER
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
_NO_SUBJECTS = {"nobody": "everybody", "nothing": "everything"}
_TAKES_ARTICLE = words(
    "right need reason place point way duty obligation link basis role threat effect impact "
    "influence correlation connection benefit"
)
_TAKES_NO_ARTICLE = words("evidence proof harm value justification authority control room hope")


@dataclass(kw_only=True)
class Negation(EditAttack):
    """Negates a claim (Körner et al., 2021), or turns a review's opinion into its opposite."""

    name: ClassVar[str] = "negation"
    family = "reversal"
    kind: ClassVar[Kind] = "flip"
    needs = (ANALYSER,)
    tasks = ("stance", "same-side", "sentiment")

    _of_reviews: bool = field(default=False, init=False, repr=False, compare=False)
    _among_posts: bool = field(default=False, init=False, repr=False, compare=False)

    @property
    def checks(self) -> Sequence[Check]:
        return self._reverses, clean_joins

    def prepare(self, examples: Sequence[Example], scope: Scope) -> None:
        self._of_reviews = scope.task == "sentiment"
        self._among_posts = are_posts(examples)

    def _reverses(self, variant: Variant) -> str | None:
        if self._of_reviews:
            return agrees_with_label(variant)
        return reverses_polarity(variant) or polarity_words_fit(variant)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        return rng.choice(self.moves(text, rng))

    def moves(self, text: Passage, rng: Random) -> list[list[Edit]]:
        if self._of_reviews and self._among_posts:
            raise NotApplicable("a post, whose praise may be a greeting or a joke")
        return negations(text)


@lru_cache(maxsize=256)  # Two attacks ask, and again for each rejected variant.
def negations(text: Passage) -> list[list[Edit]]:
    """Each way to reverse the text, such as with `is not` and with `isn't`."""
    if text.scope.task == "sentiment":
        return opinion_flips(text)
    shape = text.layout
    claim = single_claim(text.analysis, text.target)
    if claim.negator is not None:
        return [_affirmed(claim, claim.negator)]
    found = _negated(claim, shape)
    if shape.is_headline:
        return [
            [replace(edit, new=edit.new.replace(" not", " Not")) for edit in way] for way in found
        ]
    return found


def _negated(claim: Claim, shape: TextLayout) -> list[list[Edit]]:
    sentence, verb = claim.sentence, claim.sentence[claim.verb]
    joined = [edit for index in claim.joined_verbs for edit in _joined(sentence, index)]
    for index in (claim.verb - 1, claim.verb + 1):
        if sentence[index].word == "always":
            if claim.joined_verbs:
                raise NotApplicable("several claims")
            return [[sentence[index].to(match_case(sentence[index].text, "never"))]]
    if sentence[claim.verb - 1].word == "there" and verb.word in BE:
        return [_negated_existence(sentence, claim.verb)]
    if not _is_operator(sentence, claim.verb):
        return _with_do_support(claim, shape, joined)
    if sentence[claim.verb + 1].word in _BEFORE_NOT and verb.word != "can":
        end = sentence[claim.verb + 1].end
        return [[Edit(end, end, " NOT" if verb.text.isupper() else " not"), *joined]]
    found = []
    is_risk = verb.word == "can" and sentence[claim.verb + 1].word in _RISKS
    for form in _negative_forms("will" if is_risk else verb.word):
        new = match_case(verb.text, shape.styled(form).lstrip())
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


def _negative_forms(operator: str) -> list[str]:
    if operator in _IRREGULAR_NEGATIVES:
        return _IRREGULAR_NEGATIVES[operator]
    return [f"{operator} not", *([f"{operator}n't"] if operator in _CONTRACTS else [])]


def _is_operator(sentence: Sentence, index: int) -> bool:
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


def _with_do_support(claim: Claim, shape: TextLayout, joined: list[Edit]) -> list[list[Edit]]:
    sentence, verb = claim.sentence, claim.sentence[claim.verb]
    forms = verb_forms(verb.word)
    if not forms or ({"VBD", "VBP"} <= forms and sentence[claim.verb - 1].tag in ("NN", "NNP")):
        raise NotApplicable("the verb's tense is unclear")
    operator = "does" if "VBZ" in forms else "do" if "VBP" in forms else "did"
    first = claim.verb
    while sentence[first - 1].word.endswith("ly") and sentence[first - 1].is_adverb:
        if sentence[first - 1].word in _BEFORE_NOT:
            break
        first -= 1
    base = match_case(verb.text, lemmas(verb.word)["VERB"])
    start = sentence[first].start
    changed = [] if base == verb.text else [verb.to(base)]
    return [
        [Edit(start, start, match_case(verb.text, shape.styled(form)) + " "), *changed, *joined]
        for form in _negative_forms(operator)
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


def _without_do_support(sentence: Sentence, operator: int, negator: int) -> list[Edit]:
    verb = sentence[sentence.skip_adverbs(negator + 1)]
    if "VB" not in verb_forms(verb.word):
        raise NotApplicable("no main verb")
    if negator != operator + 1 or "and" in sentence.words[negator:]:
        return [Edit(sentence[negator - 1].end, sentence[negator].end, "")]
    form = {"do": "VB", "does": "VBZ", "did": "VBD"}[sentence[operator].word]
    removal = Edit(sentence[operator].start, sentence[negator + 1].start, "")
    if form == "VB":
        return [removal]
    return [removal, verb.to(match_case(verb.text, inflect(verb.word, form)))]


def _affirmed_subject(sentence: Sentence, index: int, verb: int) -> list[Edit]:
    negator = sentence[index]
    if negator.word in _NO_SUBJECTS:
        return [negator.to(match_case(negator.text, _NO_SUBJECTS[negator.word]))]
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
