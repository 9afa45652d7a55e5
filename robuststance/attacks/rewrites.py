"""Rules that reword a sentence from within. Each yields alternatives, as lists of edits."""

from __future__ import annotations

from collections.abc import Iterator

from robuststance.attacks.banks import Bank
from robuststance.attacks.clauses import (
    AUXILIARIES,
    CONJUNCTIONS,
    RELATIVES,
    SUBJECT_PRONOUNS,
    SUBORDINATORS,
    WH_WORDS,
    Sentence,
)
from robuststance.attacks.phrases import phrase_rewrites
from robuststance.attacks.reading import Reading
from robuststance.attacks.spans import is_negator, match_case
from robuststance.attacks.vocabulary import verb_forms, words
from robuststance.core import Edit

_CONTRACTS_WITH_NOT = words("is are was were has have had do does did could should would")
_IRREGULAR = {"ca": "cannot", "wo": "will not"}
_CLITICS = {"'re": "are", "'m": "am", "'ve": "have", "'ll": "will"}
_PRONOUN_CONTRACTIONS = {
    ("it", "is"): "'s", ("there", "is"): "'s", ("he", "is"): "'s", ("she", "is"): "'s",
    ("we", "are"): "'re", ("you", "are"): "'re", ("they", "are"): "'re", ("i", "am"): "'m",
}  # fmt: skip
_PERIPHRASES = {
    "must": ("has to", "have to"),
    "will": ("is going to", "are going to"),
    "can": ("has the potential to", "have the potential to"),
}
_ABSTRACT_PREDICATES = words(
    "violation breach infringement form threat danger risk barrier obstacle burden step attack "
    "waste solution alternative problem benefit failure source means investment"
)
_FOCUSING = words("only just even mainly mostly merely simply largely partly")
_POINT_BACK = words("then it its they them their he him his she her this that these those such so")
_SINGULAR_SUBJECTS = words("it he she this that everyone everybody")


def rewrites(text: Reading, bank: Bank) -> list[list[Edit]]:
    """Every rewrite that spares the protected spans. Rules of grammar count as `seen`."""
    found: list[list[Edit]] = []
    if text.layout.is_headline:
        return found
    for sentence in text.sentences:
        if sentence.is_too_long:
            continue
        found += phrase_rewrites(sentence, bank)
        if bank != "unseen":
            found += (
                [Edit(edit.start, edit.end, _styled(edit, text))]
                for rule in (_modals, _copula, _connectives, _contractions, _infinitives)
                for edit in rule(sentence)
            )
    if bank != "unseen":
        found += _moved_clause(text)
    return [edits for edits in found if all(map(text.layout.passage.accepts, edits))]


def _styled(edit: Edit, text: Reading) -> str:
    return match_case(text.layout.text[edit.start : edit.end].strip(), text.layout.styled(edit.new))


def _is_plural(sentence: Sentence, verb: int) -> bool | None:
    """The number of the main clause's subject, where its head is plain to see."""
    subject = sentence.tokens[sentence.subject : verb]
    if subject[0].word in ("we", "they", "you", "these") and len(subject) == 1:
        return True
    if subject[0].word in _SINGULAR_SUBJECTS and len(subject) == 1:
        return False
    if any(token.word in CONJUNCTIONS or token.word.endswith("ing") for token in subject):
        return None
    ends = [index for index, token in enumerate(subject) if token.tag in ("IN", "TO", "WP", "WDT")]
    head = subject[ends[0] - 1] if ends else subject[-1]
    if head.tag == "NNS":
        return True
    is_collective = head.word.endswith("s") or head.word in ("police", "majority", "lot", "number")
    return False if head.tag in ("NN", "NNP") and not is_collective else None


def _modals(sentence: Sentence) -> Iterator[Edit]:
    index = sentence.verb
    if index is None:
        return
    modal, following = sentence[index], sentence[index + 1]
    if modal.word == "should" and following.word in ("not", "n't"):
        yield Edit(modal.start, following.end, "ought not to")
    if "VB" not in verb_forms(following.word) or following.is_adverb:
        return
    if modal.word == "should":
        yield modal.to("ought to")
    elif modal.word in ("may", "might") and not sentence.is_personal:
        yield modal.to("may" if modal.word == "might" else "might")
    elif (
        modal.word == "could"
        and following.word not in ("have", "care")
        and not sentence.is_personal
    ):
        yield modal.to("could potentially")
    elif modal.word in _PERIPHRASES and (plural := _is_plural(sentence, index)) is not None:
        # `must have gone` is a guess, and `you can vote` a permission.
        is_permission = modal.word == "can" and sentence[index - 1].word in SUBJECT_PRONOUNS - {
            "it"
        }
        if following.word not in ("have", "go") and not is_permission:
            yield modal.to(_PERIPHRASES[modal.word][plural])


def _copula(sentence: Sentence) -> Iterator[Edit]:
    """`is a violation` and `constitutes a violation`."""
    index = sentence.verb
    if index is None or sentence[index].word not in ("is", "are"):
        return
    has_article = sentence[index + 1].word in ("a", "an") and sentence[index - 1].word != "there"
    noun = sentence[index + 3] if sentence[index + 2].tag == "JJ" else sentence[index + 2]
    if has_article and noun.word in _ABSTRACT_PREDICATES and sentence[index - 1].word != "it":
        for verb in ("constitute", "represent"):
            yield sentence[index].to(verb + ("s" if sentence[index].word == "is" else ""))


def _connectives(sentence: Sentence) -> Iterator[Edit]:
    is_negated = False
    for index, token in enumerate(sentence.tokens):
        is_negated = is_negated or is_negator(token.word)
        before, after = sentence[index - 1], sentence[index + 1]
        opens_clause = after.word in SUBJECT_PRONOUNS and (before.is_nominal or before.tag == "JJ")
        if token.word == "because" and opens_clause and not is_negated:
            yield token.to("since")
        elif token.word == "but" and before.word == "," and after.word in SUBJECT_PRONOUNS:
            yield token.to("yet")
        elif (token.word, after.word) == ("due", "to") and before.word not in AUXILIARIES | {"be"}:
            yield Edit(token.start, after.end, "owing to")


def _contractions(sentence: Sentence) -> Iterator[Edit]:
    if sentence.is_question:
        return
    for index, token in enumerate(sentence.tokens):
        after, next_word = sentence[index + 1], sentence[index + 2].word
        if after.word == "n't" and next_word not in SUBJECT_PRONOUNS:
            if token.word in _IRREGULAR or token.word in _CONTRACTS_WITH_NOT:
                yield Edit(token.start, after.end, _IRREGULAR.get(token.word, f"{token.word} not"))
        elif after.word == "not" and token.word in _CONTRACTS_WITH_NOT and next_word != "only":
            yield Edit(token.start, after.end, f"{token.word}n't")
        elif token.word == "cannot":
            yield token.to("can't")
        elif token.word in SUBJECT_PRONOUNS and sentence[index - 1].tag not in ("IN", "VBG", "TO"):
            clitic = _PRONOUN_CONTRACTIONS.get((token.word, after.word))
            if clitic and next_word.isalpha() and next_word != "not":
                yield Edit(token.end, after.end, clitic)
            elif after.word in _CLITICS:
                yield Edit(token.end, after.end, f" {_CLITICS[after.word]}")
            elif after.word == "'s" and sentence[index + 2].tag in ("DT", "JJ", "VBG"):
                yield Edit(token.end, after.end, " is")


def _infinitives(sentence: Sentence) -> Iterator[Edit]:
    """`helps to cut` and `helps cut`; `needs to` and `has to`."""
    obligations = {"need": "have", "needs": "has", "have": "need", "has": "needs"}
    for index, token in enumerate(sentence.tokens):
        is_verb = index == sentence.verb or sentence[index - 1].tag == "MD"
        after = sentence[index + 1]
        takes_to = after.word == "to" and "VB" in verb_forms(sentence[index + 2].word)
        if is_verb and token.word in ("help", "helps"):
            if takes_to:
                yield Edit(token.end, after.end, "")
            elif after.tag == "VB":
                yield Edit(token.end, token.end, " to")
        elif index == sentence.verb and takes_to and token.word in obligations:
            yield token.to(obligations[token.word])


def _moved_clause(text: Reading) -> Iterator[list[Edit]]:
    """`A if B` and `If B, A`, likewise with `because`, `when` and `unless`."""
    sentence, layout = text.statement, text.layout
    if sentence is None or sentence.verb is None or layout.is_tokenised:
        return
    marks = [token.word for token in sentence.tokens if not token.word.strip("'")[:1].isalnum()]
    links = [i for i, word in enumerate(sentence.words) if word in SUBORDINATORS | WH_WORDS]
    if len(links) != 1 or sentence[links[0]].word not in ("if", "because", "when", "unless"):
        return
    link = sentence[links[0]]
    if links == [0] and marks == [","] and _can_come_first(sentence):
        comma, main = sentence[sentence.subject - 1], sentence[sentence.subject]
        clause = link.word + layout.text[link.end : comma.start].rstrip()
        opening = [Edit(link.start, main.start, ""), *layout.capitalised(main.start)]
        yield [*opening, Edit(layout.stop, layout.stop, f" {clause}")]
    elif not marks and _modifies_main_clause(sentence, sentence.verb, links[0]):
        clause = link.word.capitalize() + layout.text[link.end : layout.stop]
        opening = [Edit(layout.start, layout.start, f"{clause}, "), *layout.lowered(layout.start)]
        yield [*opening, Edit(sentence[links[0] - 1].end, layout.stop, "")]


def _can_come_first(sentence: Sentence) -> bool:
    """Not a main clause that points back to the opening one, or whose negator would govern it."""
    main = sentence.words[sentence.subject :]
    is_negated = sentence[0].word == "because" and any(map(is_negator, main))
    return _POINT_BACK.isdisjoint(main) and main[-1] not in AUXILIARIES and not is_negated


def _modifies_main_clause(sentence: Sentence, verb: int, link: int) -> bool:
    """Not where a negator, a second clause or a word such as `even` or `ask` may govern it."""
    if link <= verb + 1 or sentence.subject or len(sentence.tokens) < link + 3:
        return False
    main = sentence.words[:link]
    if any(is_negator(word) or word in RELATIVES | CONJUNCTIONS | _FOCUSING for word in main):
        return False
    before = sentence[link - 1]
    return (before.is_nominal or before.tag == "JJ") and CONJUNCTIONS.isdisjoint(sentence.words)
