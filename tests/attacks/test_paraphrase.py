import pytest
from variants import declined, drawn, variants

from robuststance.attacks.banks import read_data
from robuststance.attacks.paraphrase import Paraphrase
from robuststance.attacks.vocabulary import inflect, verb_forms
from robuststance.core import Scope


@pytest.mark.parametrize(
    ("text", "reworded"),
    [
        ("Cities should ban cars.", "Cities ought to ban cars."),
        ("Cities shouldn't ban cars.", "Cities ought not to ban cars."),
        ("The owners of the mine must pay.", "The owners of the mine have to pay."),
        ("The owner of the mines must pay.", "The owner of the mines has to pay."),
        ("The levy isn't high.", "The levy is not high."),
        ("It is a fair levy.", "It's a fair levy."),
        ("it 's a fine film . ", "it is a fine film . "),
        ("The levy is a violation of trust.", "The levy constitutes a violation of trust."),
        ("Music helps to calm us.", "Music helps calm us."),
        ("The levy is good because it works.", "The levy is good since it works."),
        ("The levy is good because it works.", "Because it works, the levy is good."),
        ("If Spain agrees, trade will grow.", "Trade will grow if Spain agrees."),
        ("Smoking causes cancer.", "Smoking gives rise to cancer."),
        ("The rule is unfair.", "The rule is not fair."),
        ("Everyone pays the levy.", "Everybody pays the levy."),
    ],
)
def test_each_family_of_rewrites(text, reworded):
    assert reworded in variants(Paraphrase(), text)


@pytest.mark.parametrize(
    ("text", "mangled"),
    [
        ("Tolls cause drivers to move.", "give rise to"),
        ("The state provides us with water.", "offers"),
        ("The cause of the harm is known.", "do harm"),
        ("This is unfair treatment.", "not fair"),
        ("It is a huge cost.", "a enormous"),
        ("That is the very idea.", "the really"),
        ("I know where it is.", "it's."),
        ("Thy will be done on earth today.", "going to be"),
        ("Isn't it fair? It works.", "Is not it"),
        ("We do not pay because it works.", "Because"),
        ("Growth is only a problem because we waste food.", "Because"),
        ("If pupils work, they learn.", "They learn"),
        ("The United Nations is large.", "Countries"),
        ("Is it fair? We pay.", "that is it"),
    ],
)
def test_a_rewrite_is_not_made_where_it_would_mangle(text, mangled):
    found = variants(Paraphrase(), text)
    assert found
    assert not [variant for variant in found if mangled in variant]


def test_protected_words_are_not_reworded():
    found = variants(Paraphrase(), "Smoking causes cancer.", Scope(protect=("causes",)))
    assert found
    assert all("causes" in variant for variant in found)


def test_a_text_that_can_be_reworded_always_is():
    found = drawn(Paraphrase(), "Cities should ban cars because they cause pollution.")
    assert all("should ban cars because they cause" not in variant.text for variant in found)
    assert len({variant.text for variant in found}) > 10


def test_the_reserved_wordings_are_never_trained_on():
    text = "Cities should reduce costs, protect kids and rely on experts in order to help everyone."
    seen, unseen = (variants(Paraphrase(bank=bank), text) for bank in ("seen", "unseen"))
    assert not seen & unseen
    assert seen | unseen == variants(Paraphrase(), text)


@pytest.mark.parametrize("text", ["Wow.", "Medical concerns", "Who pays?"])
def test_a_text_with_no_claim_gets_no_frame(text):
    assert declined(Paraphrase(), text)


@pytest.mark.parametrize("section", ["transitive", "verbs"])
def test_every_verb_of_the_table_can_be_inflected(section):
    for phrase, options in read_data("phrases")[section].items():
        for verb in (words.split()[0] for words in [phrase, *options]):
            assert "VB" in verb_forms(verb), verb
            assert inflect(verb, "VBZ").endswith("s")
            assert inflect(verb, "VBG").endswith("ing")
