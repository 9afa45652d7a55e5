from itertools import combinations

import pytest
from subjects import keyword_odds, keywords
from support import REVIEWS

import robuststance
from robuststance import evaluate
from robuststance.core import Edit, apply_edits

THREE_PRAISES = "People found this a superb story, with clever writing and beautiful pictures."


def search(classifier, text, spec="search:using=swap", **options):
    (row,) = evaluate(
        classifier, [{"text": text, "label": "positive"}], [spec], **options
    ).iter_rows()
    return row


@pytest.mark.parametrize("classifier", [keyword_odds, keywords])
def test_it_finds_exactly_the_words_that_matter(classifier):
    row = search(classifier, THREE_PRAISES)
    kept = set(row["variant"].split())
    assert [word for word in THREE_PRAISES.split() if word not in kept] == [
        "superb",
        "clever",
        "beautiful",
    ]
    assert (row["search"]["outcome"], row["search"]["words"]) == ("fooled", 3)
    assert row["prediction"] == "negative"


def test_the_model_holds_where_the_words_do_not_suffice():
    row = search(keyword_odds, THREE_PRAISES, "search:using=swap,words=2")
    assert (row["search"]["outcome"], row["variant"]) == ("held", None)


@pytest.mark.parametrize("budget", [1, 2, 5, 12, 30])
@pytest.mark.parametrize("classifier", [keyword_odds, keywords])
def test_no_row_gets_more_queries_than_its_budget_and_all_are_counted(classifier, budget):
    asked = []

    def counting(texts):
        asked.extend(texts)
        return classifier(texts)

    row = search(counting, THREE_PRAISES, f"search:queries={budget}")
    assert len(asked) <= row["search"]["queries"] <= budget


@pytest.mark.parametrize("classifier", [keyword_odds, keywords])
def test_no_smaller_set_of_edits_fools_the_model(classifier):
    run = evaluate(classifier, REVIEWS, ["search:using=swap/replace"])
    found = [row for row in run.iter_rows() if row["variant"]]
    assert len(found) > 5
    for row in found:
        edits = [Edit(edit["start"], edit["end"], edit["new"]) for edit in row["edits"]]
        assert keywords([row["variant"]]) == [row["prediction"]] != [row["label"]]
        for fewer in (part for size in range(len(edits)) for part in combinations(edits, size)):
            assert keywords([apply_edits(row["text"], fewer)]) == [row["label"]]


def test_rows_already_wrong_or_without_moves_are_counted_apart():
    assert search(keywords, "A tedious film.")["search"]["outcome"] == "already_wrong"
    assert search(keywords, "warm", protect="warm")["search"]["outcome"] == "no_moves"


def test_every_result_passes_the_checks():
    spare = robuststance.check(lambda variant: None if "clever" in variant.text else "keep it")
    assert search(keyword_odds, THREE_PRAISES, checks=[spare])["search"]["outcome"] == "held"


def test_the_typo_nearest_the_start_of_a_word_is_tried_first():
    def first_piece(texts):
        return ["positive" if text.startswith("wo") else "negative" for text in texts]

    row = search(first_piece, "wonderfully", "search:using=swap,queries=3")
    assert row["variant"] == "wnoderfully"


def test_a_template_counts_as_one_word():
    def length(texts):
        return ["positive" if len(text) < 25 else "negative" for text in texts]

    row = search(length, "The film is good.", "search:using=citation,words=1")
    assert (row["search"]["outcome"], row["search"]["words"]) == ("fooled", 1)


def test_rounds_pool_all_examples_into_one_call():
    calls = []

    def counting(texts):
        calls.append(len(texts))
        return keyword_odds(texts)

    evaluate(counting, REVIEWS, ["search:queries=20"])
    assert len(calls) <= 2 * 20
    assert sum(calls) > 500
