import pytest
from attack_support import attack_of, objection, outcomes, variant_of

from robuststance.core import Scope

SENTENCE = "Public schools should teach children about climate change every single year"


@pytest.mark.parametrize(
    ("spec", "word", "typos"),
    [
        ("swap", "school", {"shcool", "scohol"}),
        ("swap", "form", set()),
        ("swap:rules=paper", "form", {"from"}),
        ("swap", "NASA", {"NSAA"}),
        ("swap", "eBay", set()),
        ("swap", "закон", {"зкаон", "заокн"}),
        ("swap", "pre\u0301t", {"pe\u0301rt"}),
        (
            "swap",
            "Taxation tax",
            {f"T{inner}n tax" for inner in "xaatio aaxtio axtaio axaito axatoi".split()},
        ),
        ("replace", "Lazy", {"Lszy", "Laxy"}),
        ("replace", "LAZY", {"LSZY", "LAXY"}),
        ("replace:keyboard=qwertz", "lazy", {"lszy", "laty", "lauy"}),
        ("replace:keyboard=azerty", "lazy", {"lzzy", "laay", "laey"}),
        ("replace:rules=paper", "papa", {"oapa", "pspa", "paoa", "paps"}),
        ("replace", "мама", {"мвма", "мпма", "маса", "маиа"}),
        ("replace", "καλά", {"κσλά", "κακά"}),
        ("replace", "ადამ", {"აგამ", "აეამ", "ადბმ"}),
        ("drop", "taxes", {"txes", "taes", "taxs"}),
        ("double", "vote", {"voote", "votte"}),
    ],
)
def test_all_the_typos_of_a_word(spec, word, typos):
    assert outcomes(spec, word) == typos


def test_spelling_makes_one_swap_and_one_replacement():
    attack = attack_of("spelling")
    for seed in range(20):
        variant = variant_of(attack, SENTENCE, seed)
        anagrams = [sorted(variant.old(edit)) == sorted(edit.new) for edit in variant.edits]
        assert sorted(anagrams) == [False, True]


@pytest.mark.parametrize(
    ("words", "changed"),
    [("1", 1), ("4", 4), ("99", 11), ("20%", 2), ("0.5", 6), ("1%", 1), ("100%", 11)],
)
@pytest.mark.parametrize("name", ["spelling", "replace", "uppercase", "invisible"])
def test_severity_is_a_count_or_a_share_of_the_words(name, words, changed):
    assert len(variant_of(attack_of(f"{name}:words={words}"), SENTENCE).edits) == changed


def test_all_outside_the_edit_is_untouched():
    assert outcomes("swap", "It's  v2.1 (really)!") == {
        f"It's  v2.1 ({typo})!" for typo in ("raelly", "relaly")
    }


@pytest.mark.parametrize(
    "text", ["no no no", "never nothing", "@someone #hashtag", "東京都知事選挙"]
)
def test_nothing_to_misspell(text):
    assert variant_of(attack_of("spelling"), text) is None


def test_edits_stay_in_the_window():
    variant = variant_of(attack_of("swap:words=100%"), "school " * 4000, scope=Scope(window=5))
    assert [edit.start for edit in variant.edits] == [0, 7, 14, 21, 28]


@pytest.mark.parametrize(
    ("side", "edited"),
    [("first", {"text"}), ("second", {"second"}), ("either", {"text", "second"})],
)
def test_one_side_of_a_pair_changes(side, edited):
    attack = attack_of(f"spelling:side={side}")
    variants = [variant_of(attack, SENTENCE, seed, second=SENTENCE) for seed in range(10)]
    sides = [{edit.side for edit in variant.edits} for variant in variants]
    assert all(len(one) == 1 for one in sides)
    assert set().union(*sides) == edited


def test_the_two_rules_reject_for_their_own_reasons():
    def reasons(spec):
        attack = attack_of(spec)
        return {objection(attack, variant_of(attack, SENTENCE, seed)) for seed in range(40)}

    assert reasons("spelling:rules=paper") == {None, "the reading grade changed"}
    assert reasons("spelling") == {None, "the reading grade rose"}
