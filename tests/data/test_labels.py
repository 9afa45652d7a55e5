import pytest

from robuststance.core import NO_ANSWER, Dataset, Example, InputError, ModelError
from robuststance.data.assignment import better_assignment
from robuststance.data.labels import find_opposites, match_labels


def labelled(labels):
    rows = [Example(n, "text", label, line=n + 2) for n, label in enumerate(labels.split())]
    return Dataset("test.csv", rows)


def matched(data, model, **overrides):
    return match_labels(labelled(data), model and model.split(), overrides)


DATA = ["favor against", "pro con", "1 0", "1 -1", "TRUE FALSE"]
MODELS = ["favor against", "same different", "POSITIVE NEGATIVE", "LABEL_1 LABEL_0"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("data", DATA)
def test_aliases_match_whatever_the_models_order(data, model, step):
    labels = match_labels(labelled(data), model.split()[::step], {})
    assert labels.to_model == dict(zip(data.split(), model.split(), strict=True))


@pytest.mark.parametrize("model", [*MODELS[:3], "1 0"])
@pytest.mark.parametrize("data", DATA)
def test_undeclared_answers_are_matched_by_the_same_rules(data, model):
    assert list(map(matched(data, None).to_data, model.split())) == data.split()


@pytest.mark.parametrize(
    ("data", "model", "overrides", "expected"),
    [
        ("Spam ham", "HAM SPAM", {}, "SPAM HAM"),
        ("0 1", "ham spam", {}, "ham spam"),
        ("0 1 2", "negative neutral positive", {}, "negative neutral positive"),
        ("0 1", "negative neutral positive", {}, "negative positive"),
        ("0 1 2", "LABEL_0 LABEL_1 LABEL_2", {}, "LABEL_0 LABEL_1 LABEL_2"),
        ("pro con NONE", "against favor none", {}, "favor against none"),
        ("0 1", "NEG POS", {"0": "pos", "1.0": "NEG"}, "POS NEG"),
        ("pro con NONE", "neg neutral pos", {"none": "neutral"}, "pos neg neutral"),
    ],
)
def test_labels_match_by_flag_name_alias_and_index(data, model, overrides, expected):
    labels = matched(data, model, **overrides)
    assert [labels.to_model[label] for label in data.split()] == expected.split()
    assert list(map(labels.to_data, expected.split())) == data.split()


@pytest.mark.parametrize(
    ("data", "model", "line"),
    [
        ("0 1 0 1 -1", "NEGATIVE POSITIVE", 6),
        ("0 1 -1", "NEGATIVE POSITIVE", 4),
        ("0 1 0 1 -1", "LABEL_0 LABEL_1", 6),
        ("0 1 0 1 -1", "negative neutral positive", 6),
        ("0 1 0 1 2", "NEGATIVE POSITIVE", 6),
        ("1 2", "LABEL_0 LABEL_1", 3),
        ("favor NONE against NONE", "favor against", 3),
        ("favor against", "LABEL_0 LABEL_1 LABEL_2", 2),
        ("yes no", "agree support no", 2),
    ],
)
def test_an_unknown_label_names_the_line_both_lists_and_the_flag(data, model, line):
    with pytest.raises(InputError, match=rf"test\.csv, line {line}:.*--labels") as caught:
        matched(data, model)
    assert all(repr(label) in str(caught.value) for label in f"{data} {model}".split())


def test_a_stray_label_is_refused_even_if_the_model_declares_none():
    with pytest.raises(InputError, match="line 6: the label '-1'"):
        matched("0 1 0 1 -1", None)
    for stray in ("3", "n/a"):
        with pytest.raises(InputError, match=f"line 8: the label '{stray}'"):
            matched("0 1 " * 3 + stray, None)
    with pytest.raises(InputError, match="line 22: the label 'favro'"):
        matched("favor against " * 10 + "favro", None)
    assert matched("0 1 0 1 -1", None, **{"-1": "bad"}).to_data("bad") == "-1"
    assert matched("favor against " * 10 + "NONE", None).to_data("none") == "NONE"
    assert matched("-1 0 1 " * 2, None).to_data("-1") == "-1"


def test_unnamed_positions_fit_only_data_labelled_by_position():
    assert matched("0 1 2", None).to_data("LABEL_2") == "2"
    assert matched("pro con", None, pro="LABEL_0").to_data("LABEL_0") == "pro"
    with pytest.raises(ModelError, match="--classes"):
        matched("pro con", None).to_data("LABEL_1")


def test_bad_overrides_are_refused():
    with pytest.raises(InputError, match="no label 'good'"):
        matched("a b", "x y", a="good")
    with pytest.raises(InputError, match="two of the data's labels"):
        matched("a b", "x y", a="x", b="x")


def test_an_answer_that_the_data_lacks_is_never_taken_for_one_of_its_labels():
    labels = matched("0 1", "negative neutral positive")
    assert (labels.to_data("neutral"), labels.to_data(NO_ANSWER)) == ("neutral", NO_ANSWER)
    assert matched("1", "0 1", **{"1": "0"}).to_data("1") != "1"
    assert matched("favor", None).to_data("against") == "against"


@pytest.mark.parametrize(
    ("data", "answers"),
    [("pro con", "maybe"), ("0 1 2", "positive"), ("pro con NONE", "0"), ("pro con", "-1 0")],
)
def test_an_undeclared_answer_without_one_match_is_the_models_fault(data, answers):
    with pytest.raises(ModelError, match="--labels"):
        list(map(matched(data, None).to_data, answers.split()))


@pytest.mark.parametrize(
    "names",
    [
        "FAVOR AGAINST",
        "pro con",
        "agree disagree",
        "support undermine",
        "positive negative",
        "same different",
    ],
)
def test_the_usual_opposites_are_known(names):
    one, other = names.split()
    assert find_opposites([other, "neutral", one], None, []) == {one: other, other: one}


@pytest.mark.parametrize(
    ("data", "model", "pairs", "expected"),
    [
        ("0 1", "LABEL_0 LABEL_1", [], {}),
        ("0 1", None, [], {}),
        ("spam ham", "spam ham", [], {}),
        ("0 1", "NEGATIVE POSITIVE", [], {"0": "1", "1": "0"}),
        ("0 1 2", "negative neutral positive", [], {"0": "2", "2": "0"}),
        ("pro", "favor against", [], {"pro": "against", "against": "pro"}),
        ("0 1", None, [("0", "1.0")], {"0": "1", "1": "0"}),
        ("0 1", "ham spam", [("HAM", "spam")], {"0": "1", "1": "0"}),
    ],
)
def test_opposites_come_from_either_sides_names_or_the_flag(data, model, pairs, expected):
    assert find_opposites(data.split(), matched(data, model), pairs) == expected


@pytest.mark.parametrize("pairs", [[("a", "x")], [("a", "a")], [("a", "b"), ("a", "c")]])
def test_bad_opposites_are_refused(pairs):
    with pytest.raises(InputError, match="--opposite"):
        find_opposites(["a", "b", "c"], None, pairs)


def suggestion(matrix, model):
    counts = {(str(g), str(p)): n for g, row in enumerate(matrix) for p, n in enumerate(row)}
    return better_assignment(counts, matched(" ".join(map(str, range(len(matrix)))), model))


def test_swapped_labels_are_noticed_with_the_mapping_that_fits():
    assert suggestion([[4, 46], [45, 5]], "NEG POS") == "0=POS,1=NEG"
    assert suggestion([[0, 4], [4, 0]], None) == "0=1,1=0"
    assert suggestion([[30, 0, 0], [1, 2, 27], [0, 28, 2]], "a b c") == "0=a,1=c,2=b"
    shifted = [[9 * (p == (g + 1) % 8) for p in range(8)] for g in range(8)]
    assert suggestion(shifted, "a b c d e f g h") == "0=b,1=c,2=d,3=e,4=f,5=g,6=h,7=a"


@pytest.mark.parametrize(
    "matrix",
    [
        [[46, 4], [5, 45]],
        [[0, 2], [2, 0]],
        [[0, 900], [0, 100]],
        [[450, 550], [550, 450]],
        [[5, 10], [9, 6]],
    ],
    ids=["good", "too few rows", "one answer", "a little under chance", "chance"],
)
def test_no_other_mapping_is_suggested_without_cause(matrix):
    assert suggestion(matrix, "NEG POS") is None


def with_labels(*labels, **fields):
    return Dataset("test.csv", [Example(n, "text", x) for n, x in enumerate(labels)], **fields)


def test_a_class_outside_the_chosen_rows_is_known_and_need_not_match():
    dataset = with_labels("0", "1", other_labels=("2",))
    assert match_labels(dataset, None).to_data("2") == "2"
    assert match_labels(dataset, ["negative", "neutral", "positive"]).to_data("neutral") == "1"
    assert match_labels(dataset, ["negative", "positive"]).to_data("positive") == "1"


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("model", ["OTHER gripe", "0 1", "False True", "NOT_GRIPE GRIPE"])
def test_whatever_is_not_the_one_label_is_its_negation(model, declared):
    labels = match_labels(with_labels("GRIPE", "not GRIPE"), model.split() if declared else None)
    assert list(map(labels.to_data, model.split())) == ["not GRIPE", "GRIPE"]


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("model", ["LABEL_0 LABEL_1", "0 1", "POS NEG"])
def test_named_classes_keep_their_numbers_for_a_model_without_names(model, declared):
    dataset = with_labels("positive", "negative", label_numbers={"positive": 0, "negative": 1})
    labels = match_labels(dataset, sorted(model.split()) if declared else None)
    assert list(map(labels.to_data, model.split())) == ["positive", "negative"]
    assert match_labels(dataset, ["x", "y"], {"0": "y", "1": "x"}).to_data("y") == "positive"


def test_a_multi_label_models_other_labels_are_named_in_a_notice(caplog):
    caplog.set_level("INFO", "robuststance")
    dataset = with_labels(("insult", "threat"), ())
    for declared in (["Threat", "obscene", "insult"], None):
        caplog.clear()
        labels = match_labels(dataset, declared)
        assert labels.to_data("Threat") == "threat"
        assert labels.to_data("obscene") not in labels.data_labels
        assert "'obscene'" in caplog.text
    assert match_labels(with_labels(("0", "2")), ["a", "b", "c"]).to_model == {"0": "a", "2": "c"}
    with pytest.raises(InputError, match=r"'threat' matches none.*--drop-label=threat"):
        match_labels(dataset, ["insult", "obscene"])


def test_one_class_of_single_label_data_may_be_a_multi_label_models_silence():
    heads = ["toxic", "insult"]
    labels = match_labels(with_labels("hate", "fine"), heads, {"hate": "toxic"}, multi_label=True)
    assert (labels.to_model, labels.unmatched) == ({"hate": "toxic"}, "fine")
    named = with_labels("0", "1", columns={"label": "Insult"})
    assert match_labels(named, heads, multi_label=True).to_model == {"1": "insult"}
    with pytest.raises(InputError, match="--labels"):
        match_labels(with_labels("0", "1"), heads, multi_label=True)


def test_without_labels_every_answer_stands():
    assert match_labels(with_labels("", ""), ["a", "b"]).to_data("b") == "b"
    assert match_labels(with_labels("", ""), None).to_data("LABEL_7") == "LABEL_7"
