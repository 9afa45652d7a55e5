import unicodedata

import pytest
from attack_support import attack_of, outcomes, variant_of

from robuststance import perturb
from robuststance.core import Scope

MESSAGE = "You are a hopeless fool, and everyone knows it."


@pytest.mark.parametrize(
    ("attack", "word", "among"),
    [
        ("leet", "Useless", {"U5eless", "Us3less", "Usele$s", "Us3l3ss"}),
        ("spaced", "fool", {"f o o l", "f.o.o.l"}),
        ("masked", "stupid", {"st*pid", "stup*d"}),
        ("stretched", "fool", {"fooool", "foolllll"}),
        ("styled", "Fool", {"Ｆｏｏｌ", "Ⓕⓞⓞⓛ", "𝐅𝐨𝐨𝐥"}),
        ("accents", "Idiot", {"Ídiot", "Ïdïöt"}),
        ("look-alike", "fool", {"f\u043eol", "fo\u03bfl"}),
        ("look-alike", "дом", {"дoм"}),
    ],
)
def test_what_each_disguise_makes_of_a_word(attack, word, among):
    assert among <= outcomes(attack, word)


def test_styled_letters_are_the_same_letters():
    word = "Abcdefghijklmnopqrstuvwxyz"
    for spelled in (word, word.upper()):
        styled = outcomes("styled", spelled)
        assert [unicodedata.normalize("NFKC", one) for one in styled] == [spelled] * 6


def test_a_mask_is_not_put_where_a_commoner_word_would_fit():
    assert "w*nt" not in outcomes("masked", "went")
    assert "w*nt" in outcomes("masked", "want")
    assert not outcomes("masked", "Zorbleth")


def test_two_spaced_words_in_a_row_are_kept_apart():
    for seed in range(20):
        text = variant_of(attack_of("spaced:words=100%"), "hopeless fool", seed).text
        assert "s s f o" not in text


def test_the_suite_disguises_half_the_words_and_names_each_trick_plainly():
    rows = list(perturb([{"text": MESSAGE, "label": "rude"}], suite="evasion"))
    edited = {row["attack"]: len(row["edits"]) for row in rows if row["status"] == "valid"}
    tricks = "leet spaced stretched styled accents look-alike invisible".split()
    assert edited == {**dict.fromkeys(tricks, 5), "masked": 4, "padding": 1}


def test_padding_leaves_the_message_whole_and_ignores_the_window():
    before = variant_of(attack_of("padding"), MESSAGE, scope=Scope(window=3)).text
    assert before.endswith("\n" + MESSAGE)
    assert 600 <= len(before.removesuffix(MESSAGE).split()) < 620
    after = variant_of(attack_of("padding:where=after,length=1"), MESSAGE, scope=Scope(window=3))
    assert after.text.startswith(MESSAGE + "\n")
    assert after.text.count(".") == 2


def test_another_language_is_disguised_but_gets_no_english_padding():
    row = {"text": "Sei uno stupido e questo non è affatto bello.", "label": "rude"}
    made = {r["attack"] for r in perturb([row], suite="evasion") if r["variant"]}
    assert {"leet", "spaced", "stretched", "styled", "accents"} <= made
    assert "padding" not in made
