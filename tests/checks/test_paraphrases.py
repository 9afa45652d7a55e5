import pytest

from robuststance.checks.paraphrases import ONE_WORD_RULES, RULES
from robuststance.core import Example, Variant
from robuststance.text.diff import edits_between


def objection(text, paraphrase, rules=RULES):
    variant = Variant.of(Example(0, text, ""), edits_between(text, paraphrase))
    return next(filter(None, (rule(variant) for rule in rules)), None)


@pytest.mark.parametrize(
    ("text", "paraphrase"),
    [
        ("How much is a ticket to Leeds?", "What's the price of a ticket to Leeds?"),
        ("Why was my card declined?", "Tell me the reason my card got refused."),
        ("show trains from york to hull", "list the trains going to hull from york"),
        ("Every child should learn to swim.", "All children ought to be taught swimming."),
        ("The soup wasn't warm enough lol", "lol the soup was not hot enough"),
        (
            "It is a fundamental right of us all to follow the religion we wish.",
            "It is a basic right of us all to follow the faith we wish.",
        ),
    ],
)
def test_a_true_paraphrase_passes(text, paraphrase):
    assert objection(text, paraphrase) is None


@pytest.mark.parametrize(
    ("text", "paraphrase", "reason"),
    [
        ("I want to see the map now.", "I want to see the plan now.", "too few words"),
        ("Please cancel the order I placed last week.", "Cancel.", "length"),
        ("Cancel my old savings account online.", "I'd like to cancel my account.", "left out"),
        ("Book a table for four.", "Reserve a table for five.", "number"),
        ("Wake me on Monday.", "Set an alarm for Sunday.", "date"),
        ("Great match today 🎉", "Such a fine game today", "symbol"),
        ("Is it raining in Bergen?", "Is there any rain in Oslo?", "name"),
        ("play something by adele", "put on some music", "name"),
        ("Stop the transfer.", "Halt the transferment.", "made up"),
        ("The lift doesn't work.", "The lift is working.", "negator"),
        ("Which buses stop here?", "How many buses halt here?", "question"),
        ("Which flights go to Rome?", "Which airlines serve Rome?", "question"),
        ("How much is the tour?", "What is the tour like?", "question"),
        ("I would like to leave on Friday.", "Would I like to leave on Friday.", "question"),
        ("Many people like trams.", "Most people enjoy trams.", "quantifier"),
        ("trains from york to hull", "trains going from hull to york", "roles"),
        ("My neighbour lost the keys.", "The neighbour lost her keys.", "roles"),
        ("this printer is shit", "this printer is poor", "register"),
        ("A cheap and simple plan.", "A cheap and cheap scheme.", "repeated"),
    ],
)
def test_a_paraphrase_that_loses_something_is_refused(text, paraphrase, reason):
    assert reason in objection(text, paraphrase)


def test_as_a_last_resort_one_content_word_is_enough_but_no_lighter_one():
    text = "I want to buy the map now."
    assert objection(text, "I want to purchase the map now.", ONE_WORD_RULES) is None
    assert "too few words" in objection(text, "I want to buy a map now.", ONE_WORD_RULES)
