from itertools import combinations

import pytest
from subjects import keyword_odds, keywords
from support import REVIEWS

import robuststance
from robuststance import evaluate
from robuststance.core import Edit, apply_edits
from robuststance.data import read_dataset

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
    run = evaluate(classifier, REVIEWS, ["search:using=swap/replace,queries=30"], limit=40)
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


def test_a_find_names_the_attacks_that_it_used():
    def knows_no_digits(texts):
        return ["negative" if any(map(str.isdigit, text)) else "positive" for text in texts]

    assert search(knows_no_digits, THREE_PRAISES, "search:using=swap/leet")["search"]["using"] == [
        "leet"
    ]


def test_only_a_moderation_search_disguises_words_unasked():
    def plain_letters_only(texts):
        return ["positive" if text.isascii() else "negative" for text in texts]

    outcomes = {
        task: search(plain_letters_only, THREE_PRAISES, "search", task=task)["search"]["outcome"]
        for task in ("moderation", "sentiment")
    }
    assert outcomes == {"moderation": "fooled", "sentiment": "held"}


def test_a_spaced_word_is_a_word_and_not_a_frame():
    row = search(keyword_odds, THREE_PRAISES, "search:using=spaced")
    assert row["search"]["words"] == 3


def test_loaded_words_are_tried_before_longer_plain_ones():
    text = "The documentary about transportation infrastructure in Pennsylvania was superb."
    row = search(keyword_odds, text, "search:using=swap,words=1")
    assert row["search"]["found_at"] == 2


FILLER = (
    "Yesterday morning several people walked along the river towards the station, carrying "
    "boxes, letters, apples, chairs and maps, while other visitors waited inside the building."
)


@pytest.mark.parametrize("scores", [False, True])
def test_labels_alone_find_three_plain_words_among_many(scores):
    """Four words drawn at random hold these three once in 400 draws."""

    def model(texts):
        kept = (any(word in text for word in ("river", "chairs", "waited")) for text in texts)
        labels = ["positive" if one else "negative" for one in kept]
        return (
            [{"positive": 0.0, "negative": 0.0, one: 1.0} for one in labels] if scores else labels
        )

    found = [search(model, FILLER, seed=seed)["search"]["words"] for seed in range(5)]
    assert found.count(3) >= 4


def test_a_row_gets_the_same_result_in_any_order_and_company():
    def results(rows):
        found = evaluate(keyword_odds, rows, ["search:queries=20"], task="sentiment").iter_rows()
        return {row["text"]: (row["variant"], row["search"]) for row in found}

    rows = [{"text": row.text, "label": row.label} for row in read_dataset(REVIEWS).examples[:24]]
    assert results(rows[::-1]) == results(rows) == results(rows[:9]) | results(rows[9:])
