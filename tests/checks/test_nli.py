import pytest

from robuststance.checks.nli import NliJudge
from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.core import Edit, Example, InputError, Variant

LABELS = ("CONTRADICTION", "NEUTRAL", "ENTAILMENT")


def judge_of(function, labels=LABELS):
    return NliJudge(load_classifier(function, ModelOptions(labels=labels)))


def prefixed(words, kind, side="text"):
    example = Example(0, "Taxes help. They pay for schools.", "", second="Cars pollute.")
    return Variant.of(example, [Edit(0, 0, words, side)], kind)


def test_the_judge_asks_once_about_what_changed():
    batches = []

    def model(pairs):
        batches.append(pairs)
        answers = {"Yes.": "ENTAILMENT", "No.": "CONTRADICTION", "Hm.": "NEUTRAL"}
        return [answers[premise.split()[0]] for premise, _ in pairs]

    variants = [
        prefixed(words, kind) for kind in ("keep", "flip") for words in ("Yes. ", "No. ", "Hm. ")
    ]
    keep, flip = "the judge found no entailment", "the judge found no contradiction"
    reasons = judge_of(model).reasons([*variants, prefixed("Yes. ", "keep", "second")])
    assert reasons == [None, keep, keep, flip, None, flip, None]
    (asked,) = batches
    assert sorted(asked) == [
        ("Hm. Taxes help. ", "Taxes help. "),
        ("No. Taxes help. ", "Taxes help. "),
        ("Yes. Cars pollute.", "Cars pollute."),
        ("Yes. Taxes help. ", "Taxes help. "),
    ]


@pytest.mark.parametrize(
    ("last_words", "accepted"),
    [("yes", True), ("hm", True), ("no", False), ("hm hm", True), ("hm hm hm", False)],
)
def test_a_long_text_is_judged_to_its_end(last_words, accepted):
    def model(pairs):
        assert all(len(premise.split()) == 60 for premise, _ in pairs)
        answers = {"yes": "ENTAILMENT", "no": "CONTRADICTION", "hm": "NEUTRAL"}
        return [answers[premise.split()[0]] for premise, _ in pairs]

    sentence = f"{'word ' * 59}end. "
    words = (["yes"] * 10 + last_words.split())[-10:]
    edits = [Edit(at * len(sentence), at * len(sentence) + 4, new) for at, new in enumerate(words)]
    (reason,) = judge_of(model).reasons([Variant.of(Example(0, sentence * 10, ""), edits)])
    assert (reason is None) == accepted


def test_exchanging_a_pair_needs_no_judge():
    pair = Example(0, "one", "", second="two")
    swapped = Variant.of(pair, [Edit(0, 3, "two"), Edit(0, 3, "one", "second")])
    assert judge_of(lambda pairs: ["NEUTRAL"] * len(pairs)).reasons([swapped]) == [None]


@pytest.mark.parametrize(
    "labels", [("NEGATIVE", "POSITIVE"), ("entailment", "not_entailment"), None]
)
def test_a_model_without_the_labels_is_refused(labels):
    with pytest.raises(InputError, match="needs the labels entailment and contradiction"):
        judge_of(lambda pairs: [], labels)
