import re
from random import Random

import pytest

from robuststance.attacks.rewriting.equivalents import Equivalents, marked
from robuststance.classifiers.reference import PARAPHRASER

TABLE = Equivalents("# A comment\nbuy: purchase | get\nharm: damage hurt\ncancel: | stop\n")


@pytest.mark.parametrize(
    ("text", "paraphrase"),
    [
        ("I bought a ticket.", "I purchased a ticket."),
        ("Tolls harm small shops.", "Small shops are hurt by tolls."),
        ("Cancel my order.", "I'd like to stop my order."),
    ],
)
def test_equivalents_in_any_form_and_order_account_for_a_paraphrase(text, paraphrase):
    assert TABLE.account_for(text, paraphrase)


@pytest.mark.parametrize(
    ("text", "paraphrase"),
    [
        ("Cancel my card payment.", "Stop my card."),
        ("Cancel my order.", "Stop my first order."),
        ("I bought a ticket.", "I sold a ticket."),
        ("Stop my order.", "Cancel my order."),
    ],
    ids=["lost", "added", "no equivalent", "only the other way"],
)
def test_a_word_that_comes_or_goes_without_an_equivalent_is_noticed(text, paraphrase):
    assert not TABLE.account_for(text, paraphrase)


def test_sure_words_are_always_marked_and_doubtful_ones_at_times():
    text = "Buy a ticket, then cancel it."
    prompts = {marked(text, TABLE.to_replace(text, Random(seed))) for seed in range(20)}
    assert prompts == {"* Buy a ticket, then cancel it.", "* Buy a ticket, then * cancel it."}


def test_the_shipped_table_has_one_well_formed_line_for_a_word():
    listing = (PARAPHRASER / "equivalents.txt").read_text(encoding="utf-8")
    lines = [line for line in listing.splitlines() if not line.startswith("#")]
    assert [one for one in lines if not re.fullmatch(r"\w+:( \w+)*( \|( \w+)+)?", one)] == []
    assert len({line.partition(":")[0] for line in lines}) == len(lines) > 4000
