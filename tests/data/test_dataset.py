import logging
import pickle

import pytest

from robuststance.core import InputError, SkippedRow
from robuststance.data import read_dataset
from robuststance.data.pairs.overlap import count_seen, mark_seen

N = 12
VALUES = {
    "prose": [f"Here is remark number {n} on the matter." for n in range(N)],
    "more": [f"And this is reply {n} to it all." for n in range(N)],
    "claims": ["School days should be longer", "Uniforms should be required"] * (N // 2),
    "long claims": [f"We should all {x} the use of uniforms in all our schools" for x in "ab"] * 6,
    "names": ["Atheism", "Hillary Clinton"] * (N // 2),
    "stances": ["favor", "against", "favor"] * (N // 3),
    "bits": ["1", "0", "1"] * (N // 3),
    "other bits": ["1", "1", "0"] * (N // 3),
    "kinds": ["spam", "ham"] * (N // 2),
    "ids": [str(n) for n in range(N)],
    "codes": [f"arg_{n}_x" for n in range(N)],
    "scores": [f"0.{n + 11}" for n in range(N)],
}


@pytest.fixture
def table(tmp_path):
    """`table("a=prose,b=bits")` has a header; `table("prose,bits")` has none."""

    def write(layout):
        columns = [column.rpartition("=") for column in layout.split(",")]
        rows = list(zip(*(VALUES[kind] for *_, kind in columns), strict=True))
        header = [[name for name, *_ in columns]] if "=" in layout else []
        path = tmp_path / "data.csv"
        path.write_text("".join(",".join(row) + "\n" for row in [*header, *rows]))
        return path

    return write


@pytest.mark.parametrize(
    ("layout", "roles"),
    [
        ("Tweet=prose,Stance=stances,Sentiment=bits", "text=Tweet label=Stance"),
        ("claim=claims,text=prose,label=bits", "text=text target=claim label=label"),
        ("claim=prose,label=bits", "text=claim label=label"),
        ("claim=more,evidence=prose,label=bits", "text=evidence target=claim label=label"),
        ("topic=long claims,view=prose,label=bits", "text=view target=topic label=label"),
        (
            "motion=claims,topic=names,text=prose,y=bits",
            "text=text target=motion label=y topic=topic",
        ),
        ("text=prose,target=bits", "text=text label=target"),
        ("text=prose,target=kinds", "text=text label=target"),
        ("text=prose,target=names,verdict=kinds", "text=text target=target label=verdict"),
        ("text=prose,comment=more,label=bits", "text=text label=label"),
        ("sentence=ids,words=prose,label=bits", "text=words label=label"),
        ("tweet_id=ids,tweet_text=prose,my_label=kinds", "text=tweet_text label=my_label"),
        ("text=prose,label=bits,label_text=stances", "text=text label=label"),
        ("text=prose,label=bits,stance=stances", "text=text label=stance"),
        ("text=prose,truth=kinds,prediction=stances", "text=text label=truth"),
        ("a=codes,b=prose,c=scores,d=kinds", "text=b label=d"),
        ("hypothesis=more,premise=prose,label=bits", "text=premise second=hypothesis label=label"),
        ("Text A=prose,Text B=more,label=bits", "text=Text_A second=Text_B label=label"),
        (
            "argument1=prose,argument1_id=codes,argument2=more,is_same_side=bits,topic=names",
            "text=argument1 second=argument2 label=is_same_side topic=topic",
        ),
        (
            "debate_id=names,argument=prose,stance=kinds",
            "text=argument label=stance debate=debate_id",
        ),
        ("ids,prose,bits", "text=2 label=3"),
        ("names,prose,stances", "text=2 target=1 label=3"),
        ("names,prose,bits", "text=2 target=1 label=3"),
        ("bits,claims,prose", "text=3 target=2 label=1"),
    ],
)
def test_columns_are_found_by_name_and_content(table, layout, roles):
    dataset = read_dataset(table(layout))
    found = (f"{role}={name.replace(' ', '_')}" for role, name in dataset.columns.items())
    assert (" ".join(found), len(dataset.examples), dataset.target_named) == (roles, N, False)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("a=prose,b=more,label=bits", "column 1, 'a'.*column 2, 'b'.*--text"),
        ("prose,more,bits", "column 1.*column 2.*--text"),
        ("long claims,prose,bits", "column 1.*column 2.*--text"),
        ("text=prose,tweet=more,label=bits", "'text'.*'tweet'.*--text"),
        ("text=prose,text=more,label=bits", "column 1.*column 2.*--text"),
        ("text=prose,label=bits,label=other bits", "column 2.*column 3.*--label"),
        ("text=prose,label=other bits,stance=stances", "'label'.*'stance'.*--label"),
        ("text=prose,ann=bits,bob=other bits", "'ann'.*'bob'.*--label"),
        ("text=prose,target=names", "no label column.*--label"),
        ("text=prose,topic=kinds,prediction=bits", "no label column.*--label"),
        ("id=ids,target=claims,label=bits", "no text column.*--text"),
        ("text=prose,label=scores", "scores or free text.*--label"),
    ],
)
def test_where_columns_are_unclear_the_candidates_and_the_flag_are_named(table, layout, message):
    with pytest.raises(InputError, match=message):
        read_dataset(table(layout))


def test_columns_are_given_by_name_or_position(table, caplog):
    caplog.set_level(logging.INFO)
    path = table("Left =prose,right=more,Odd Name=kinds,site=names")
    dataset = read_dataset(path, text=" left", second=2, label="odd name", keep=["SITE", "3"])
    row = dataset.examples[1]
    assert (row.text, row.second, row.label) == (VALUES["prose"][1], VALUES["more"][1], "ham")
    assert row.meta == {"SITE": "Hillary Clinton", "3": "ham"}
    assert "text = Left, second = right, label = Odd Name" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "txet"}, "--text: there is no column 'txet'.*'text', 'label', 'x'"),
        ({"keep": ["0"]}, "--by: there is no column '0'"),
        ({"keep": ["x"]}, "column 3.*column 4.*--by POSITION"),
        ({"text": "text", "label": 1}, "--text and --label both"),
        ({"target": 3, "target_text": "Tea"}, "not both"),
        ({"limit": 0}, "at least 1"),
    ],
)
def test_bad_options_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(table("text=prose,label=bits,x=names,x=kinds"), **options)


def test_a_target_that_the_user_names_is_marked(table):
    path = table("topic=names,text=prose,label=bits")
    assert read_dataset(path, target="topic").target_named
    dataset = read_dataset(path, target_text="Tea")
    row = dataset.examples[0]
    assert (dataset.target_named, row.target, row.meta) == (True, "Tea", {"topic": "Atheism"})


def test_one_column_of_a_pair_can_be_the_target(table):
    dataset = read_dataset(table("premise=prose,hypothesis=more,label=bits"), target="hypothesis")
    assert (dataset.shape, dataset.columns["text"]) == ("target", "premise")


def test_empty_texts_are_skipped_counted_and_named_and_keep_their_ids(tmp_path, caplog):
    path = tmp_path / "data.csv"
    path.write_text("text,label\none,a\n ,a\n\n\u200b,b\nfour,b\nfive,b\n", encoding="utf-8")
    dataset = read_dataset(path, limit=2)
    assert [(row.id, row.line) for row in dataset.examples] == [(0, 2), (3, 6)]
    assert dataset.skipped == [SkippedRow(1, 3, "empty text"), SkippedRow(2, 5, "empty text")]
    assert "2 rows skipped for an empty text: lines 3, 5" in caplog.text


def test_spellings_of_a_label_are_unified_and_words_for_nothing_are_labels():
    labels = ["favor.", "Favor ", "Favor", "1.0", "1", "+1", "1.0e+00", "−1", "NONE", "NA", "null"]
    dataset = read_dataset([{"text": "null", "label": label} for label in labels], keep_label="-1")
    assert dataset.labels == {"Favor": 3, "1": 4, "-1": 1, "NONE": 1, "NA": 1, "null": 1}


def test_labels_may_be_absent_when_none_are_needed(table):
    assert read_dataset(table("text=prose,id=ids"), labelled=False).labels == {"": N}
    assert read_dataset(table("prose,bits"), labelled=False).labels == {"0": 4, "1": 8}


def test_rows_share_what_they_have_in_common_and_can_be_pickled(table):
    dataset = read_dataset(table("target=claims,text=prose,label=stances"))
    one, _, other, *_ = dataset.examples
    assert one.label is other.label and one.target is other.target and one.meta is other.meta
    assert pickle.loads(pickle.dumps(dataset)) == dataset
    assert read_dataset(dataset) is dataset


def test_overlap_ignores_case_spacing_and_the_side_of_a_pair():
    def pairs(*rows):
        return read_dataset([{"text1": a, "text2": b, "label": 1} for a, b in rows])

    train = pairs(("Tea is good", "milk is bad"), ("so it goes", "on and on"))
    test = pairs(("on  and on", "TEA is good "), ("so it goes", "new"), ("new", "newer"))
    verdicts = [row.meta["seen"] for row in mark_seen(test, train).examples]
    assert verdicts == ["seen", "partly seen", "unseen"]
    assert count_seen(test, train) == 1
    assert test.examples[0].meta == {}
