import math
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyphen import Pyphen
from support import ROOT

from robuststance.checks.noise import same_letters, same_negators
from robuststance.checks.readability import count, grade_not_higher, same_grade
from robuststance.checks.typos import not_another_word, one_edit_a_word
from robuststance.core import Edit, Example, Variant
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.language import load_language

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)
pieces = (
    "We don't government's 'quoted' it’s well-known U.S. 3.5% #NoTax wonderful . ! ? é _".split()
)
prose = st.lists(st.sampled_from([*pieces, *"    \n"]), max_size=40).map("".join)


def changed(text, *edits):
    return Variant.of(Example(0, text, ""), edits)


def rewritten(old, new):
    return changed(old, Edit(0, len(old), new))


@seeded
@given(prose | st.text())
def test_the_counts_are_textstats_and_pyphens(text):
    from textstat import lexicon_count, sentence_count
    from textstat.backend.selections import list_words

    hyphenator = Pyphen(lang="en_US")
    syllables = sum(len(hyphenator.positions(w)) + 1 for w in list_words(text, lowercase=True))
    assert count(text) == (lexicon_count(text), sentence_count(text), syllables)


@pytest.mark.parametrize("code", ["en", "de", "es", "fr"])
def test_the_syllables_of_words_and_typos_are_pyphens(code):
    language = load_language(code)
    hyphenator = Pyphen(lang=language.settings.get("hyphenation", "en_US"))
    for word in filter(str.isalpha, sorted(language.words)[::150]):
        for spelling in word, word[::-1]:
            assert count(spelling, code).syllables == len(hyphenator.positions(spelling)) + 1


def test_a_known_grade():
    counts = count("The government should help people. It has the money for it.")
    assert counts == (11, 2, 15)
    assert counts.grade == pytest.approx(0.39 * 11 / 2 + 11.8 * 15 / 11 - 15.59)


@seeded
@given(prose, st.text("aeitsdw", min_size=1, max_size=9), prose, st.booleans())
def test_the_grade_checks_agree_with_grading_both_texts(before, new, after, as_second):
    text = f"{before}tale{after}"
    edit = Edit(len(before), len(before) + 4, new, "second" if as_second else "text")
    variant = Variant.of(Example(0, text, "", second=text), [edit])
    change = math.floor(count(variant.side(edit.side)).grade) - math.floor(count(text).grade)
    assert (same_grade(variant) is None) == (change == 0)
    assert (grade_not_higher(variant) is None) == (change <= 0)


OFFLINE_RUN = """
import sys

attempts = []

def refuse_sockets(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        attempts.append(arguments)
        raise OSError("no network")

sys.addaudithook(refuse_sockets)

import robuststance.checks.readability, robuststance.text.english.analysis
libraries = {"nltk", "textstat", "lemminflect"}
assert libraries.isdisjoint(sys.modules), "imported before use"

import nltk
nltk.data.path.clear()
model = lambda texts: ["positive"] * len(texts)
run = robuststance.evaluate(model, sys.argv[1], ["spelling"], suite="default")
valid = {row["attack"] for row in run.iter_rows() if row["status"] == "valid"}
assert {"typos", "spelling", "synonym", "paraphrase"} <= valid and libraries <= sys.modules.keys()
assert not attempts, attempts
"""


def test_a_default_run_needs_no_network_and_no_nltk_data(tmp_path):
    """NLTK swallows a failed download, so the attempts are counted too."""
    command = [sys.executable, "-c", OFFLINE_RUN, ROOT / "examples" / "reviews.csv"]
    subprocess.run(command, check=True, env=os.environ | {"HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("check", "old", "new", "passes"),
    [
        *(
            (one_edit_a_word, "school", new, True)
            for new in ("shcool", "scjool", "schol", "schoool")
        ),
        *((one_edit_a_word, "school", new, False) for new in ("shcoll", "shocol", "scol", "")),
        (not_another_word, "form", "From", False),
        (not_another_word, "form", "fomr", True),
        (not_another_word, "good", "g0od", True),
        (not_another_word, "a part", "apart", False),
        (same_letters, "Don't go.", "DONT g\u200bo", True),
        (same_letters, "go", "no", False),
        (same_negators, "I don't", "I dont", True),
        (same_negators, "I don't", "I do", False),
        (same_negators, "notable", "not able", False),
        (same_grade, "We agree.", "We wholeheartedly agree.", False),
        (grade_not_higher, "We wholeheartedly agree.", "We agree.", True),
    ],
)
def test_checks(check, old, new, passes):
    assert (check(rewritten(old, new)) is None) is passes


def test_edits_of_single_letters_are_judged_as_whole_words():
    assert not_another_word(changed("the form", Edit(5, 7, "ro")))
    assert one_edit_a_word(changed("the school", Edit(5, 6, "x"), Edit(8, 9, "p")))
    assert not one_edit_a_word(changed("the school", Edit(1, 2, "j"), Edit(8, 9, "p")))


def test_real_words_include_inflections_and_function_words():
    assert all(map(ENGLISH.is_word, "Their which studies stopped voting geese happier".split()))
    assert not any(map(ENGLISH.is_word, "teh recieve stoped goverment".split()))
