"""The tier that `synonym` uses by default."""

from itertools import permutations
from random import Random

import pytest
from support import REVIEWS, STANCE

from robuststance import perturb
from robuststance.attacks.synonyms.lexicon import lexicon
from robuststance.attacks.synonyms.synonym import Synonym
from robuststance.core import Example, Scope, Variant
from robuststance.text.english.vocabulary import ENGLISH


def drawn(text, spec="synonym", **options):
    rows = perturb([{"text": text}], [spec], **{"task": "other", "draws": 8, **options})
    return {row["variant"] for row in rows if row["status"] == "valid"}


def searched(text):
    example = Example(0, text, "x")
    moves = Synonym().candidates(example, Scope(task="other"), Random(0))
    return {Variant.of(example, move).text for move in moves}


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        ("Can I use my card abroad?", "Can I use my card overseas?"),
        ("I want to withdraw cash", "I want to take out cash"),
        ("She requested a refund.", "She asked for a refund."),
        ("The inoculation came too late.", "The vaccination came too late."),
        ('"It is late," said Maria.', '"It is late," stated Maria.'),
    ],
)
def test_swaps(text, variant):
    assert variant in searched(text)


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("help me get a copy of my tax form", "receive"),
        ("Can I use my card abroad?", "utilize"),
        ("They should try harder next time.", "difficult"),
        ("They should try harder next time.", "tougher"),
        ("How is the exchange rate set?", "pace"),
        ("It is a form of theft.", "shape"),
        ("They will not defeat him.", "loss"),
        ("a charming and often affecting journey .", "influencing"),
    ],
)
def test_a_wrong_sense_register_or_class_is_never_put_in(text, wrong):
    found = drawn(text) | drawn(text, "synonym:words=100%") | searched(text)
    assert not [variant for variant in found if wrong in variant]


def test_a_verb_that_is_spelt_alike_in_two_forms_gets_the_right_one():
    assert drawn("She started to sing.") == {"She began to sing."}
    assert drawn("She has started to sing.") == {"She has begun to sing."}


@pytest.mark.parametrize(
    ("text", "task", "formal"),
    [
        ("The doctor left.", "other", True),
        ("the doctor left .", "sentiment", True),
        ("The doctor left.", "intent", False),
        ("@sam The doctor left.", "other", False),
        ("the doctor left lol", "other", False),
        ("Has my doctor left?", "other", False),
    ],
)
def test_a_bookish_word_goes_only_into_edited_prose(text, task, formal):
    assert (
        any("physician" in variant for variant in drawn(text, "synonym:words=2", task=task))
        == formal
    )


def test_a_text_among_posts_gets_no_bookish_word():
    data = [{"text": "The doctor left."}, {"text": "@sam yes"}]
    rows = perturb(data, ["synonym:words=2"], task="other", draws=8)
    assert not [row for row in rows if "physician" in (row["variant"] or "")]


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("@sam I must go pick them up", "choose"),
        ("@sam they don't believe anything he says", "think"),
        ("@sam just finished my pint of ale", "completed"),
        ("@sam I thought it was on Friday", "believed"),
        ("@sam I want a pony", "would like"),
        ("@sam the reason they believe her is plain", "think"),
        ("@sam have fun at the movies", "films"),
    ],
)
def test_a_post_keeps_its_plain_verbs(text, wrong):
    assert not [variant for variant in drawn(text, "synonym:words=100%") if wrong in variant]


def test_protecting_words_leaves_the_register_as_it_is():
    text = "I am told that the doctor left, " + "and that it was so, " * 5 + "and so it is."
    assert any("physician" in variant for variant in drawn(text, protect=r"and.*"))


def test_a_short_text_gets_only_the_surest_swaps():
    text = "The inoculation came too late"
    assert not drawn(f"{text}.")
    assert drawn(f"{text}, " + "and that was that, " * 5 + "and so it is.")


def test_a_sense_is_taken_on_trust_only_for_further_words():
    text = "The situation is new."
    assert "The circumstance is new." in drawn(text, "synonym:words=2")
    assert not any("circumstance" in variant for variant in drawn(text) | searched(text))


@pytest.mark.parametrize("path", [STANCE, REVIEWS], ids=["stance", "reviews"])
def test_it_reaches_further_than_the_paper(path):
    def covered(**how):
        rows = [row for row in perturb(path, **how) if row["attack"] == "synonym"]
        return sum(row["status"] == "valid" for row in rows) / len(rows)

    assert 0.15 <= covered(suite="paper") < covered(attacks=["synonym"])


@pytest.mark.parametrize("marks", ['""', "''", "“”", "‘’", ("''", "''"), ("`` ", " ''")])
def test_a_quotation_keeps_its_words(marks):
    text = "The sign read {}we sell a huge cake{} in red."
    assert any("enormous" in variant for variant in drawn(text.format("", "")))
    quoted = text.format(*marks)
    found = drawn(quoted, "synonym:words=100%") | searched(quoted)
    assert all("we sell a huge cake" in variant for variant in found)


@pytest.mark.parametrize("task", ["other", "intent"])
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The state has mandatory managed care.", "mandatory"),
        ("I need a table for a group of 4", "group"),
        ("please start the dishwasher", "start"),
        ("My car is in the shop.", "shop"),
        ("She was in STRANGE PLANET last year.", "STRANGE"),
        ("If you ever watched the Dukes, stay away.", "watched"),
        ("I am a great admirer of hers.", "great"),
        ("It gets a 9 from me.", "gets"),
        ("I planned on being bored.", "planned"),
    ],
)
def test_a_term_a_title_or_another_sense_is_kept(text, kept, task):
    assert all(kept in variant for variant in drawn(text, task=task))


def test_a_long_text_gets_only_interchangeable_words():
    short = "She requested a refund."
    assert drawn(short) == {"She asked for a refund."}
    text = f"{short} The film was terrible, " + "and that was that, " * 15 + "and so it is."
    found = drawn(text)
    assert found
    assert all(one.startswith(f"{short} The movie was") and "terrible" not in one for one in found)


def test_each_interchangeable_word_has_a_partner_in_the_lexicon():
    known = lexicon("everyday")
    for group in ENGLISH.table("synonyms/preference")["interchangeable"].split(","):
        pairs = [pair for pair in permutations(group.split(), 2) if known.are_synonyms(*pair)]
        assert {word for pair in pairs for word in pair} == set(group.split())


def test_a_request_changes_in_the_words_that_carry_its_label():
    assert drawn("I think I need to get a taxi", task="intent") == {"I think I need to get a cab"}
    assert drawn("I need to go now", task="intent") == set()
    assert drawn("I need to go now") == {"I have to go now"}
