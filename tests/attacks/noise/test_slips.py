from collections import Counter
from statistics import mean

import pytest
from attack_support import attack_of, long_text, objection, variant_of
from rapidfuzz.distance import OSA

from robuststance import perturb

TYPOS = attack_of("typos")


def drawn(text, attack=TYPOS, seeds=300):
    return [variant_of(attack, text, seed) for seed in range(seeds)]


@pytest.mark.parametrize(("words", "slips"), [(5, 1.2), (12, 1.5), (100, 5.0)])
def test_the_number_of_slips_follows_the_length(words, slips):
    counts = [len(variant.edits) for variant in drawn(long_text(words, 1))]
    assert min(counts) >= 1
    assert mean(counts) == pytest.approx(slips, rel=0.12)


def test_a_given_number_is_kept():
    variants = drawn(long_text(40, 1), attack_of("typos:words=3"), 30)
    assert {len(variant.edits) for variant in variants} == {3}


def test_letters_are_most_often_lost_and_long_words_suffer_most():
    edits = [
        (v.old(e), e.new) for v in drawn("it is the old wheelbarrow", seeds=600) for e in v.edits
    ]
    words = Counter(old for old, _ in edits)
    assert words["wheelbarrow"] > 2.5 * words["the"] > 0
    slips = [(old, new) for old, new in edits if old == "wheelbarrow"]
    growth = Counter(len(new) - len(old) for old, new in slips)
    assert growth[-1] > growth[0] > growth[1] > 0
    assert {OSA.distance(old, new) for old, new in slips} == {1}


def test_a_short_word_that_stands_alone_is_spared():
    assert variant_of(TYPOS, "bad .") is None


def test_common_misspellings_are_among_them():
    assert "definately" in {variant.text for variant in drawn("definitely", seeds=20)}


def test_no_slip_makes_another_word_or_touches_a_negator():
    for variant in drawn("I never thought the plane would not start"):
        assert objection(TYPOS, variant) is None
        assert {"never", "not"} <= set(variant.text.split())
        assert {"though", "plan", "lane", "star"}.isdisjoint(variant.text.split())


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Ich möchte meine Bestellung stornieren, weil das Paket nicht angekommen ist."),
        ("es", "Quiero cancelar mi pedido porque el paquete no ha llegado todavía."),
        ("fr", "Je voudrais annuler ma commande parce que le colis n'est pas arrivé."),
    ],
)
def test_the_default_suite_has_the_habits_of_people_in_other_languages(language, text):
    rows = perturb([{"text": text}], task="intent", language=language)
    variants = {row["attack"]: row["variant"] for row in rows if row["status"] == "valid"}
    assert {"typos", "informal", "context"} <= variants.keys()
    assert text[:-1] in variants["context"]
