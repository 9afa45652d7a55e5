import json
from math import comb

import pytest
from click.testing import CliRunner
from support import shared_data

from robuststance.cli.pairs import command
from robuststance.core import InputError
from robuststance.data import read_dataset
from robuststance.data.pairs.arguments import Argument, is_argument_table, read_arguments
from robuststance.data.pairs.making import make_pairs
from robuststance.data.pairs.overlap import text_keys
from robuststance.data.pairs.splits import SPLITS


def arguments(debates=20, size=6, topics=4):
    return [
        {
            "debate": f"d{debate}",
            "topic": f"t{debate % topics}",
            "text": f"{('pro', 'con')[2 * n >= size]} point {n} of debate {debate}",
            "stance": ("pro", "con")[2 * n >= size],
        }
        for debate in range(debates)
        for n in range(size)
    ]


def leaky():
    """Each debate shares a text with the next, in another case, and one is filed twice."""
    rows = arguments()
    rows += [{**rows[n], "text": rows[n - 6]["text"].upper()} for n in range(0, len(rows), 6)]
    return rows + [{**row, "debate": "copy", "topic": "t3"} for row in rows[:6]]


def unordered(part):
    return [frozenset((row.text.lower(), row.second.lower())) for row in part.examples]


def values(part, key):
    return {row.meta[key] for row in part.examples}


@pytest.mark.parametrize("split", SPLITS)
def test_pairs_are_labelled_by_side_and_never_come_twice(split):
    parts = make_pairs(leaky(), split).parts.values()
    pairs = [pair for part in parts for pair in unordered(part)]
    assert len(pairs) == len(set(pairs)) and all(len(pair) == 2 for pair in pairs)
    for row in (row for part in parts for row in part.examples):
        assert row.label == str(row.text[:3].lower() == row.second[:3].lower())


@pytest.mark.parametrize("split", SPLITS)
def test_without_a_cap_or_a_leak_every_pair_is_used(split):
    statistics = make_pairs(arguments(), split).statistics()
    assert sum(part["cases"] for part in statistics.values()) == 20 * comb(6, 2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("split", ["disjoint-within", "disjoint-cross"])
def test_disjoint_parts_share_no_text(split, seed):
    pairs = make_pairs(leaky(), split, seed=seed)
    parts = pairs.parts.values()
    key = "topic" if split == "disjoint-cross" else "debate"
    for sets in ([text_keys(part) for part in parts], [values(part, key) for part in parts]):
        assert sum(map(len, sets)) == len(set.union(*sets))
    if split == "disjoint-within":
        assert values(pairs.test, "topic") <= values(pairs.train, "topic")


def test_single_holds_out_the_first_argument_and_dev_the_second():
    pairs = make_pairs(arguments(), "single")
    assert {row.text[:11] for row in pairs.test.examples} == {"pro point 0"}
    assert {row.text[:11] for row in pairs.dev.examples} == {"pro point 1"}
    leaking = make_pairs(leaky(), "single").statistics()
    assert (leaking["dev"]["overlap"], leaking["test"]["overlap"]) == (0, 0)


def test_statistics_show_the_leak_of_a_random_split():
    assert make_pairs(arguments(), "random").statistics()["test"]["overlap"] > 0.9
    test = make_pairs(arguments(topics=1), "disjoint-within").statistics()["test"]
    assert test == {
        "cases": 30,
        "same_side": 0.4,
        "unique_arguments": 12,
        "debates": 2,
        "topics": 1,
        "overlap": 0,
    }


def test_a_huge_debate_is_sampled_evenly():
    train = make_pairs(arguments(debates=1, size=20_000), "random", max_pairs=1000).train
    assert len(train.examples) == 800
    assert 350 < train.labels["True"] < 450
    assert 350 < sum(row.text.startswith("pro") for row in train.examples) < 450


def test_the_seed_decides_the_split():
    one, again, other = (make_pairs(leaky(), seed=seed).test.fingerprint for seed in (1, 1, 2))
    assert one == again != other


@pytest.mark.parametrize(("suffix", "start"), [("csv", "a=1+1\t;"), ("jsonl", "=1+1\t;")])
def test_saved_pairs_read_back_identically(tmp_path, suffix, start):
    odd = ['"', "a,True\nb,False", " x\r\ny\r", start, "\ufeff\\", "'NA'\0", "🙂\u2028"]
    rows = [{**row, "text": odd[n % 7] + row["text"] + odd[n % 5]} for n, row in enumerate(leaky())]
    pairs = make_pairs(rows, "random")
    if suffix == "jsonl":
        with pytest.raises(InputError, match=r"as a formula.*--format jsonl"):
            pairs.save(tmp_path)
        assert not list(tmp_path.iterdir())
    pairs.save(tmp_path, suffix)
    for name, part in pairs.parts.items():
        saved = read_dataset(tmp_path / f"{name}.{suffix}")
        assert saved.fingerprint == part.fingerprint
        assert [row.meta for row in saved.examples] == [row.meta for row in part.examples]


@pytest.mark.parametrize("split", SPLITS)
def test_ready_pairs_are_divided_anew_and_none_is_invented(split):
    source = make_pairs(arguments(), "random").train
    rows = [
        {"argument1": x.text, "argument2": x.second, "is_same_side": x.label == "True"}
        | {"topic": x.meta["topic"]}
        for x in source.examples
    ]
    pairs = make_pairs(rows, split)
    divided = {(x.text, x.second, x.label) for part in pairs.parts.values() for x in part.examples}
    assert divided == {(x.text, x.second, x.label) for x in source.examples}
    assert split == "random" or pairs.statistics()["test"]["overlap"] == 0


def test_arguments_without_one_side_are_left_out_with_a_warning(caplog):
    rows = arguments()
    rows += [{**rows[0], "stance": "con"}, {**rows[1], "text": "no view", "stance": "NONE"}]
    texts = text_keys(make_pairs(rows, "random").train)
    assert not texts & {rows[0]["text"], "no view"}
    assert "both sides" in caplog.text and "take no side" in caplog.text


@pytest.mark.parametrize(
    ("rows", "split", "message"),
    [
        (arguments(topics=2), "disjoint-cross", "at least 3 topics"),
        (arguments(debates=2), "disjoint-within", "at least 3 debates"),
        (arguments(size=3), "single", "no pair for train"),
        (arguments(size=1), "random", "no debate has two"),
        (arguments(), "cross", "'disjoint-cross'"),
        ([{"text": "some words", "label": 1}], "random", "--debate"),
        ([*arguments(), {"debate": "", "text": "a", "stance": "pro"}], "random", "row 121"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(rows, split, message):
    with pytest.raises(InputError, match=message):
        make_pairs(rows, split)


def test_arguments_are_told_from_pairs_and_plain_texts():
    assert is_argument_table(arguments())
    assert not is_argument_table([{"text": "some words", "label": 1}])
    assert not is_argument_table([{"argument1": "a", "argument2": "b", "topic": "t", "label": 1}])
    rows = [{"topic": "Tea", "argument": "It is warm", "stance": -1}]
    assert read_arguments(rows) == [Argument("Tea", "Tea", "It is warm", "-1")]
    assert read_arguments(read_arguments(rows)) == read_arguments(rows)


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("perspectrum/arguments.csv.gz", (11805, 907, 19)),
        ("idebate/arguments.csv.gz", (13532, 918, 15)),
        ("ukpconvarg1/arguments.csv", (1052, 16, 16)),
        ("argkp/arguments_train.csv", (5583, 24, 24)),
    ],
)
def test_the_public_argument_tables_need_no_flag(path, counts):
    found = read_arguments(shared_data(f"s3c/{path}"))
    assert (len(found), len({x.debate for x in found}), len({x.topic for x in found})) == counts


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("debate_id,debate_title,topic,argument_id", "d1,Is tea good,food,a1", ("d1", "food")),
        ("debate_id,argument_id", "tea-or-milk,a1", ("tea-or-milk", "tea-or-milk")),
        ("arg_id,topic", "arg_0_0,Tea should be free", ("Tea should be free",) * 2),
    ],
)
def test_the_layouts_of_those_tables_need_no_flag(tmp_path, header, row, expected):
    path = tmp_path / "arguments.csv"
    path.write_text(f"{header},argument,stance\n{row},It is warm,pro\n{row},It is bitter,con\n")
    assert read_arguments(path) == [
        Argument(*expected, "It is warm", "pro"),
        Argument(*expected, "It is bitter", "con"),
    ]


def test_the_command_writes_three_files_and_prints_their_statistics(tmp_path):
    source = tmp_path / "arguments.json"
    source.write_text(json.dumps(arguments()))
    call = [str(source), "--split", "single", "--out", str(tmp_path / "out")]
    shown = CliRunner().invoke(command, call).stdout
    assert shown.splitlines()[-2].split() == ["test", "100", "40.0%", "120", "20", "4", "0.0%"]
    statistics = json.loads(CliRunner().invoke(command, [*call, "--json"]).stdout)
    for name, part in statistics.items():
        assert len(read_dataset(tmp_path / "out" / f"{name}.csv").examples) == part["cases"]


def test_the_command_never_overwrites_its_input(tmp_path):
    source = tmp_path / "train.csv"
    source.write_text("precious")
    result = CliRunner().invoke(command, [str(source), "--out", str(tmp_path)])
    assert (result.exit_code, source.read_text()) == (2, "precious")
