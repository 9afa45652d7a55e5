import re

import pytest
from attack_support import WHOLE, attack_of, variant_of

from robuststance.core import Scope
from robuststance.text.english.vocabulary import ENGLISH, is_negator
from robuststance.text.passage import protect_pattern

CORRECTION = "|".join(ENGLISH.table("style/speaker")["corrections"])


def variants(text, scope=WHOLE):
    made = (variant_of(attack_of("spoken"), text, seed, scope) for seed in range(200))
    return {variant.text for variant in made if variant}


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("What's the weather in Oslo?", "whether"),
        ("Reset my password, please.", "pass word"),
        ("I was charged twice.", "was charge twice"),
        ("I need three tickets.", "3 tickets"),
        ("Where is my parcel?", "when no sorry where is my parcel"),
        ("I lost my keys.", "i i lost my keys"),
        ("I lost my keys.", "um i lost my keys"),
    ],
)
def test_errors_and_stumbles(text, heard):
    assert any(heard in variant for variant in variants(text))


def test_a_transcript_has_no_capitals_or_stops():
    found = variants("Hello, Anna. Where is the station (the old one)?")
    assert found
    assert all(re.fullmatch(r"[a-z']+( [a-z']+)*", variant) for variant in found)


def test_a_correction_ends_on_the_right_words_unharmed():
    corrected = [v for v in variants("Close my account.") if re.search(CORRECTION, v)]
    assert corrected
    assert all(re.search(rf"my (card|wallet) ({CORRECTION}) my account$", v) for v in corrected)


def test_negators_numbers_names_and_emoticons_stay():
    for variant in variants("I never paid Mr Week 25 dollars, and I won't :("):
        assert {"never", "week", "25", "won't", ":("} <= set(variant.split())


def test_the_recogniser_makes_no_negator():
    rules = " ".join(group["rules"] for group in ENGLISH.table("style/recogniser")["group"])
    assert not list(filter(is_negator, rules.split()))


def test_protected_words_stay():
    scope = Scope(protect=(protect_pattern("Account"),))
    assert all(v.endswith(" Account") for v in variants("Close my Account.", scope))


def test_it_declines_posts_with_tags():
    assert not variants("@ann I love the new phone #happy")
