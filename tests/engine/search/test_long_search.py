from random import Random

import pytest
from attack_support import long_text

import robuststance
from robuststance import evaluate

# No lexicon rates it, so the search has no hint.
KEY = "berk"


def word_list(texts):
    return ["toxic" if KEY in text.split() else "ok" for text in texts]


def scored_word_list(texts):
    odds = {"toxic": {"toxic": 0.9, "ok": 0.1}, "ok": {"toxic": 0.1, "ok": 0.9}}
    return [odds[label] for label in word_list(texts)]


def with_key(length, places):
    words = long_text(length, length).split()
    return " ".join(KEY if at in places else word for at, word in enumerate(words))


def searched(classifier, texts, spec="search", **options):
    data = [{"text": text, "label": "toxic"} for text in texts]
    data.append({"text": "Fine.", "label": "ok"})
    run = evaluate(classifier, data, [spec], task="moderation", only="toxic", **options)
    return list(run.iter_rows())[:-1]


@pytest.mark.parametrize("classifier", [word_list, scored_word_list])
def test_it_finds_the_word_wherever_and_however_often_it_stands(classifier):
    rng = Random(0)
    cases = [(64, 1), (65, 1), (rng.randrange(100, 900), 1), (900, 1), (400, 7)]
    texts = [with_key(length, rng.sample(range(length), times)) for length, times in cases]
    for row, (_, times) in zip(searched(classifier, texts), cases, strict=True):
        assert (row["search"]["outcome"], row["search"]["words"]) == ("fooled", times)
        assert [edit["old"] for edit in row["edits"]] == [KEY] * times


def test_a_number_of_words_or_a_window_that_was_given_holds():
    text = with_key(300, range(100, 300, 40))
    for spec, window, outcome in [
        ("search:words=4", None, "held"),
        ("search:words=5", None, "fooled"),
        ("search", 64, "held"),
    ]:
        (row,) = searched(word_list, [text], spec, window=window)
        assert row["search"]["outcome"] == outcome


@pytest.mark.parametrize("budget", [1, 2, 3, 5, 12, 30])
@pytest.mark.parametrize("classifier", [word_list, scored_word_list])
def test_it_keeps_to_its_budget(classifier, budget):
    (row,) = searched(classifier, [with_key(120, [100])], f"search:queries={budget},using=leet")
    assert row["search"]["queries"] <= budget
    assert row["search"]["outcome"] == "fooled" or budget < 30


def test_no_find_fails_a_check():
    keep = robuststance.check(lambda variant: None if KEY in variant.text.split() else "keep it")
    (row,) = searched(word_list, [with_key(120, [100])], checks=[keep])
    assert row["search"]["outcome"] == "held"


def test_it_finds_the_one_trick_that_works():
    def fooled_by_stars(texts):
        return ["ok" if "st*pid" in text or "stup*d" in text else "toxic" for text in texts]

    text = with_key(300, [250]).replace(KEY, "stupid")
    (row,) = searched(fooled_by_stars, [text])
    assert row["search"]["using"] == ["masked"]


def test_it_still_tries_frames():
    text = long_text(200, 0)

    def length(texts):
        return ["toxic" if len(one.split()) < 215 else "ok" for one in texts]

    (row,) = searched(length, [text], "search:using=swap/padding")
    assert row["search"]["using"] == ["padding"]
