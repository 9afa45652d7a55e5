import pytest
from attack_support import attack_of, objection, outcomes, variant_of

from robuststance.core import Scope

INFORMAL = attack_of("informal")


def texts(text, scope=Scope(), seeds=60):  # noqa: B008
    variants = [variant_of(INFORMAL, text, seed, scope) for seed in range(seeds)]
    assert not any(objection(INFORMAL, variant) for variant in variants)
    return [variant.text for variant in variants]


def test_several_habits_come_at_once():
    found = texts("I do not know why people like this, because it is boring.")
    assert "i don't know y ppl like this bc it's boring" in found
    assert len(set(found)) > 20


def test_more_than_a_stop_or_a_capital_changes():
    for text in texts("The parcel arrived damaged."):
        assert text.lower().rstrip(".") != "the parcel arrived damaged"


def test_a_question_keeps_its_mark_and_a_tag_its_case():
    for text in texts("Are you going to #BigFair with @Ann_B?"):
        assert "#BigFair" in text
        assert text.endswith("@Ann_B?")


def test_contractions_are_made_but_never_undone():
    assert not any("do not" in text for text in texts("I don't like the colour."))


@pytest.mark.parametrize(
    ("language", "text", "typed"),
    [
        ("de", "Vielleicht ist das Paket da.", "vllt is das paket da"),
        ("es", "¿Por qué no llega mañana?", "xq no llega mñn?"),
        ("fr", "Pourquoi le colis est toujours là ?", "pk le colis est tjs la ?"),
    ],
)
def test_each_language_has_its_own_habits(language, text, typed):
    assert typed in texts(text, Scope(language=language))


def test_a_contraction_goes_either_way_and_is_no_rewording():
    text = "It is cold and we don't mind."
    assert outcomes("contraction:to=short", text) == {"It's cold and we don't mind."}
    assert outcomes("contraction:to=long", text) == {"It is cold and we do not mind."}
    assert variant_of(attack_of("contraction"), text).text == "It's cold and we do not mind."
    assert attack_of("contraction").family == "style"
