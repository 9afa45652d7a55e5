import pytest

from robuststance.text.english.dictionary import conjugation, lemmas_of


@pytest.mark.parametrize(
    ("word", "lemmas"),
    [
        ("leaves", {"NOUN": "leave", "VERB": "leave"}),
        ("went", {"VERB": "go"}),
        ("Paris", {"NOUN": "paris"}),
        ("Went", {}),
        ("zzzz", {}),
        ("", {}),
    ],
)
def test_lemmas(word, lemmas):
    assert lemmas_of(word) == lemmas


def test_verb_forms():
    assert conjugation("go")["VBN"] == ["gone"]
    assert conjugation("be")["VBD"] == ["was", "were"]
    assert conjugation("can") == {"VB": ["can"], "VBD": ["could"]}
    assert conjugation("zzzz") == {}


def test_a_caller_may_change_the_forms():
    conjugation("go")["VBD"].clear()
    assert conjugation("go")["VBD"] == ["went"]
