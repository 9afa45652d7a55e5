import os
import pickle
import subprocess
import sys
from random import Random

import pytest
from attack_support import objection as first_objection
from support import ROOT, shared_data

from robuststance.api import perturb
from robuststance.attacks.synonyms.lexicon import lexicon
from robuststance.attacks.synonyms.synonym import Synonym
from robuststance.core import Edit, Example, InputError, NotApplicable, Scope, Variant
from robuststance.text.english.vocabulary import ENGLISH, article_for, is_negator

SCOPE = Scope()
REVIEWS = ROOT / "examples" / "reviews.csv"


def variants(text, target=None, scope=SCOPE, rules="paper"):
    """Every valid variant with one word replaced, from this tier and the wide one."""
    attack, example = Synonym(rules=rules), Example(0, text, "x", target)
    found = (Variant.of(example, move) for move in attack.candidates(example, scope, Random(0)))
    return {variant.text for variant in found if not first_objection(attack, variant)}


def objection(text, old, new):
    start = text.index(old)
    edit = Edit(start, start + len(old), new)
    return first_objection(Synonym(rules="paper"), Variant.of(Example(0, text, "x"), [edit]))


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        ("The children laughed.", "The kids laughed."),
        ("She bought a hat.", "She purchased a hat."),
        ("They are buying a hat.", "They are purchasing a hat."),
        ("Movies are fun.", "Films are fun."),
        ("THIS MOVIE IS OLD", "THIS FILM IS OLD"),
        ("It was a huge cake.", "It was an enormous cake."),
        ("An enormous cake was there.", "A huge cake was there."),
        ("WHAT A HUGE CAKE", "WHAT AN ENORMOUS CAKE"),
        ("It’s  a (movie)!\tv2.1 🙂", "It’s  a (film)!\tv2.1 🙂"),
        ("Our country's roads are old.", "Our nation's roads are old."),
        ("We need to vote.", "We have to vote."),
        ("Stop lying to us.", "Quit lying to us."),
    ],
)
def test_inflection_case_and_article_are_kept(text, variant):
    assert variant in variants(text)


@pytest.mark.parametrize(
    "text",
    [
        "Let us do it in a day",
        "We saw Big Sur and the Movie Channel.",  # names
        "It is no big deal.",  # a fixed expression
        "She met a movie star.",  # a compound
        "The children's toys are here.",
        "They bought up all of it.",  # a phrasal verb
        "It is the money they need to live.",
        "Think about it.",
        "The word movie has five letters.",
        "a movie-goer, a movie/book",
        "#movie @movie movie@a.org https://a.org/movie",
        "never no not",
        ">>>> 🙂 <<<<",
        "这部电影很好",
        "Der film ist nicht sehr gut und die movie auch nicht",
    ],
)
@pytest.mark.parametrize("rules", ["paper", "everyday"])
def test_nothing_is_safe_to_replace(text, rules):
    assert variants(text, rules=rules) == set()
    with pytest.raises(NotApplicable):
        Synonym(rules=rules).propose(Example(0, text, "x"), SCOPE, Random(0))


def test_an_adjective_that_cannot_be_graded_follows_no_degree_word():
    assert "It was a terrible idea." in variants("It was a bad idea.")
    assert "It was a very terrible idea." not in variants("It was a very bad idea.")


def test_words_that_name_the_target_stay():
    text = "Nobody should have guns."
    assert variants(text, "Schools") == {"Nobody should have firearms."}
    assert variants(text, "Gun control") == set()


def test_the_window_and_protected_words_are_spared():
    text = "We saw it, and it was a movie."
    assert "We saw it, and it was a film." in variants(text)
    assert variants(text, scope=Scope(window=5)) == set()
    assert variants(text, scope=Scope(protect=("movie",))) == set()


@pytest.mark.parametrize(
    ("text", "old", "new", "reason"),
    [
        ("It is legal.", "legal", "lawful", None),
        ("It is legal.", "legal", "illegal", "antonym"),
        ("It is legal.", "legal", "sound", "not a synonym"),
        ("The children laughed.", "children", "kid", "same form"),
        ("It is really old.", "really", "not", "negator"),
        ("Movies are fun.", "Movies", "films", "case"),
        ("It was a huge cake.", "huge", "enormous", "a or an"),
        ("They gave the allow list.", "allow", "permit", "part of speech"),
    ],
)
def test_checks(text, old, new, reason):
    found = objection(text, old, new)
    assert found is None if reason is None else reason in found


@pytest.mark.parametrize(
    "phrase",
    "an hour,an honest,a huge,a useful,a unique,an unimportant,an uninformed,an unusual,a usual,"
    "an utter,a utilized,a European,an odd,an urgent,a usage,an usher".split(","),
)
def test_articles_follow_the_sound(phrase):
    article, word = phrase.split()
    assert article_for(word) == article


def replaced(texts, spec):
    rows = perturb([{"text": text, "label": "x"} for text in texts], [spec])
    return {row["text"]: [edit["old"] for edit in row["edits"]] for row in rows}


def test_only_the_most_frequent_replaceable_words_change():
    texts = ["We saw a movie.", "They saw two movies.", "The doctor left."]
    # More frequent, but never where it can be replaced.
    texts += [f"It is no big deal to {whom}." for whom in ("me", "us", "him")]
    changed = {old for olds in replaced(texts, "synonym:vocabulary=1").values() for old in olds}
    assert changed == {"movie", "movies"}
    assert replaced(texts, "synonym:vocabulary=all,words=2")["The doctor left."] == ["doctor"]


@pytest.mark.parametrize(("spec", "count"), [("", 1), (":words=2", 2), (":words=100%", 3)])
def test_words_sets_how_many_are_replaced(spec, count):
    text = "The doctor and the lawyer saw a movie."
    assert len(replaced([text], f"synonym{spec}")[text]) == count


def test_a_search_may_use_the_whole_lexicon():
    attack = Synonym(vocabulary=1)
    attack.prepare([Example(0, "We saw a movie.", "x")], SCOPE)
    attack = pickle.loads(pickle.dumps(attack))
    example = Example(1, "The doctor left.", "x")
    with pytest.raises(NotApplicable):
        attack.propose(example, SCOPE, Random(0))
    assert attack.candidates(example, SCOPE, Random(0)) == [(Edit(4, 10, "physician"),)]


@pytest.mark.parametrize(
    ("text", "variant"),
    [
        ("the plot is banal .", "the plot is hackneyed ."),
        ("It was a clumsy speech.", "It was an ungainly speech."),
        ("They squandered the money.", "They misspent the money."),
        ("It is too tedious to read.", "It is too tiresome to read."),
        ("a parable about a king", "a fable about a king"),
    ],
)
def test_only_a_search_uses_the_wide_tier(text, variant):
    assert variant in variants(text)
    rows = [{"text": text, "label": "x"}]
    drawn = (perturb(rows, ["synonym:vocabulary=all,words=1"], seed=seed) for seed in range(20))
    assert variant not in {row["variant"] for (row,) in drawn}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("He was boring a hole.", "boring"),  # a verb
        ("They won by boring holes.", "boring"),
        ("It is the root of evil.", "evil"),  # a noun
        ("It is a vicious circle.", "vicious"),  # a fixed expression
        ("We read Bleak House.", "Bleak"),  # a name
    ],
)
def test_the_wide_tier_spares_other_uses_of_a_word(text, word):
    assert all(word in variant for variant in variants(text))


def test_a_word_with_other_senses_is_only_put_in():
    assert lexicon("wide").are_synonyms("prosaic", "pedestrian")
    assert "pedestrian" not in lexicon("wide").swaps


def test_two_words_never_become_the_same_word():
    edits = [Edit(6, 10, "tedious"), Edit(15, 21, "tedious")]
    variant = Variant.of(Example(0, "It is dull and boring.", "x"), edits)
    assert "same word" in first_objection(Synonym(), variant)


def test_an_empty_vocabulary_is_refused():
    with pytest.raises(InputError, match="vocabulary"):
        Synonym(vocabulary=0)


def test_variants_depend_on_neither_row_order_nor_hash_seed():
    program = (
        "import csv, sys; from robuststance.api import perturb\n"
        "rows = list(csv.DictReader(open(sys.argv[1], encoding='utf-8')))[:: int(sys.argv[2])]\n"
        "print(ascii(sorted(row['variant'] or '' for row in perturb(rows, ['synonym']))))\n"
        "assert not {'lemminflect', 'torch'} & set(sys.modules)"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program, REVIEWS, step],
            env={**os.environ, "PYTHONHASHSEED": seed},
        )
        for seed, step in (("1", "1"), ("2", "-1"))
    )
    assert first == second
    assert len(first) > 1000


@pytest.mark.parametrize("tier", ["everyday", "paper", "wide"])
def test_the_lexicon_holds_no_negator_antonym_or_obscenity(tier):
    offensive = set("ass bastard bitch cock crap damn dick fag piss prick queer retarded".split())
    offensive |= set("shit slut sob whore".split())
    for old, swaps in lexicon(tier).swaps.items():
        for swap in swaps:
            assert swap.new != old
            assert swap.new_lemma not in offensive
            assert not is_negator(old) and not is_negator(swap.new)
            assert not lexicon(tier).are_antonyms(swap.lemma, swap.new_lemma)


def test_the_lexicon_and_tagger_are_small_and_credited():
    folder = ENGLISH.folder
    names = ("synonyms/everyday", "synonyms/paper", "synonyms/wide", "tagger")
    assert sum(len((folder / f"{name}.json.gz").read_bytes()) for name in names) < 6e6
    assert (
        "Copyright 2006 by Princeton University" in (folder / "synonyms/lexicon.NOTICE").read_text()
    )
    assert "American National Corpus" in (folder / "tagger.NOTICE").read_text()


@pytest.mark.parametrize("name", ["semeval2016", "perspectrum"])
@pytest.mark.parametrize("spec", ["synonym", "synonym:rules=paper,vocabulary=15,words=2"])
def test_each_form_covers_a_fifth_of_the_stance_test_sets(name, spec):
    rows = perturb(shared_data(f"stance/{name}/test.csv"), spec)
    statuses = [row["status"] for row in rows]
    assert statuses.count("valid") / len(statuses) >= 0.2
