from random import Random

import pytest
from variants import declined

from robuststance.attacks.meaning.same_side import same_side_cases
from robuststance.attacks.meaning.swap_order import SwapOrder, exchanges_texts
from robuststance.core import Edit, Example, InputError, Scope, Variant
from robuststance.data.pairs.arguments import Argument

ARGUMENTS = [
    Argument("tolls", "roads", "Tolls are fair.", "pro"),
    Argument("tolls", "roads", "Tolls will cut traffic.", "pro"),
    Argument("tolls", "roads", "Tolls hurt the poor.", "con"),
    Argument("zoos", "animals", "Zoos are useful.", "pro"),
]


def cases(arguments=ARGUMENTS, **options):
    return same_side_cases(arguments, seed=0, scope=Scope(), **options).examples


def test_an_argument_gives_the_papers_seven_types():
    found = {case.meta["type"]: case for case in cases() if case.text == "Tolls are fair."}
    assert {name: case.label for name, case in found.items()} == {
        "negation": "different",
        "paraphrase": "same",
        "paraphrase-negation": "different",
        "argument": "same",
        "argument-negation": "different",
        "citation": "same",
        "citation-negation": "different",
    }
    assert {case.meta["debate"] for case in found.values()} == {"tolls"}
    assert found["negation"].second in ("Tolls are not fair.", "Tolls aren't fair.")
    assert found["argument"].second == "Tolls will cut traffic."
    assert found["argument-negation"].second in (
        "Tolls will not cut traffic.",
        "Tolls won't cut traffic.",
    )


def test_an_argument_alone_on_its_side_is_not_paired_across_sides_or_debates():
    allied = {case.text for case in cases() if case.meta["type"].startswith("argument")}
    assert allied == {"Tolls are fair.", "Tolls will cut traffic."}


def test_order_and_repeats_change_nothing_and_a_limit_takes_a_part():
    assert cases(ARGUMENTS[::-1] * 2) == cases()
    assert cases(limit=9) == cases()[:9]
    assert [case.id for case in cases(limit=9)] == list(range(9))


def test_arguments_that_give_no_case_are_refused():
    with pytest.raises(InputError, match="No same-side case"):
        cases([Argument("d", "t", "Wow.", "pro")])


def test_swap_order_exchanges_the_texts_whole():
    example = Example(0, "See @ann_b. " * 40, "same", second="Ja, 3.5%")
    variant = Variant.of(example, SwapOrder().propose(example, Scope(), Random(0)))
    assert (variant.text, variant.second) == (example.second, example.text)
    assert exchanges_texts(variant) is None
    assert exchanges_texts(Variant.of(example, [Edit(0, 3, "Ask")]))


def test_swap_order_needs_two_different_texts():
    assert declined(SwapOrder(), "Tolls are fair.") == "not a pair"
    assert not SwapOrder().candidates(Example(0, "Yes", "same", second="Yes"), Scope(), Random(0))
