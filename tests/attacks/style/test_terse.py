import pytest
from attack_support import attack_of, variant_of

from robuststance.core import Scope
from robuststance.text.passage import protect_pattern

REQUESTS = Scope(task="intent")


def variants(text, scope=REQUESTS):
    made = (variant_of(attack_of("terse"), text, seed, scope) for seed in range(30))
    return {variant.text for variant in made if variant}


@pytest.mark.parametrize(
    ("text", "keywords"),
    [
        ("i would like to leave broxbourne on tuesday", "leave broxbourne tuesday"),
        ("How do I reset my PIN?", "reset pin"),
        ("Why was my parcel returned?", "why parcel returned"),
        ("How long does it take to get a refund?", "how long to get refund"),
        ("I don't want the insurance.", "don't want insurance"),
        ("My order is still not here.", "order is still not here"),
        ("What's my balance?", "balance"),
        ("I need a bus from Leeds to York at 9:15 please.", "bus from leeds to york at 9:15"),
    ],
)
def test_keywords_are_left(text, keywords):
    assert keywords in variants(text)


@pytest.mark.parametrize(
    ("text", "always"),
    [
        ("Is the light on?", "is light on?"),
        ("The door is locked?", "?"),
        ("Can I freeze the bread?", "?"),
        ("How much is the fee?", "how much"),
        ("Tell me your name and the time", "your name"),
        ("I paid a few dollars for the seat", "a few"),
        ("I'll take the blue one", "i'll"),
        ("Send the card to the US", "to US"),
    ],
)
def test_what_tells_intents_apart_stays(text, always):
    found = variants(text)
    assert found
    assert all(always in variant for variant in found)


def test_protected_words_stay():
    scope = Scope(task="intent", protect=(protect_pattern("my PIN"),))
    assert variants("How do I reset my PIN?", scope) == {"reset my PIN"}


def test_it_declines_keywords_and_statements_of_other_tasks():
    assert not variants("exchange rates")
    assert not variants("The plot is a mess.", Scope(task="sentiment"))
