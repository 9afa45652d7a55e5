import pytest
from attack_support import attack_of, long_text, objection, variant_of


def variants(text):
    made = (variant_of(attack_of("learner"), text, seed) for seed in range(100))
    return {variant.text for variant in made if variant}


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("The room has a view.", "Room has"),
        ("It depends on the price.", "depends of"),
        ("My phone doesn't work.", "phone don't"),
        ("I need information.", "informations"),
        ("We saw many birds.", "many bird."),
        ("I didn't receive it.", "didn't received"),
        ("Why is my order delayed?", "Why my order is"),
        ("Why did I get a fine?", "Why I got"),
        ("This one is cheaper.", "more cheap"),
        ("A wonderful evening.", "onderfull"),
    ],
)
def test_kinds_of_error(text, error):
    assert any(error in variant for variant in variants(text))


def test_errors_grow_with_the_text():
    learner = attack_of("learner")
    short, long = (len(variant_of(learner, long_text(words, 0)).edits) for words in (12, 100))
    assert 2 <= short <= 4
    assert 16 <= long <= 26


def test_the_past_stays_past():
    for variant in variants("I cancelled the order and they charged me."):
        assert not {"cancel", "cancels", "charge", "charges"} & set(variant.split())


def test_negators_numbers_names_and_quotations_stay():
    text = 'Philippa never received the 25 tickets for "the beautiful people" in Mississippi.'
    kept = "Philippa never ", " 25 ", '"the beautiful people"', " Mississippi."
    learner = attack_of("learner")
    for variant in (variant_of(learner, text, seed) for seed in range(50)):
        assert all(part in variant.text for part in kept)
        assert objection(learner, variant) is None
