import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from functools import partial

import click
import pytest
from click.testing import CliRunner
from tiny_models import TEXTS, save, tiny

from robuststance.classifiers import ModelOptions, load_classifier
from robuststance.classifiers.cache import store
from robuststance.classifiers.huggingface import subjects
from robuststance.classifiers.huggingface.runtime.precision import Decider
from robuststance.cli.cache import command
from robuststance.cli.options import flags
from robuststance.core import InputError

KEYED = ModelOptions(cache_key="v1")


class Counting:
    def __init__(self):
        self.asked = []

    def __call__(self, texts):
        self.asked += texts
        return [{"even": 1 - len(text) % 2, "odd": len(text) % 2} for text in texts]


def misses(texts, options=KEYED, mode="usual"):
    """What a new run had to ask; its answers are checked against an uncached run's."""
    function = Counting()
    predictions = load_classifier(function, options).predict(texts, mode)
    assert predictions == load_classifier(Counting()).predict(texts)
    return function.asked


def test_only_new_inputs_are_asked():
    assert misses(["a", "bb"]) == ["a", "bb"]
    assert misses(["ccc", "bb", "a\ud800", "a"]) == ["ccc", "a\ud800"]
    assert misses([("a", "bb"), ("ab", "b")]) == [("a", "bb"), ("ab", "b")]


def test_each_mode_and_key_has_its_own_answers():
    misses(["a"])
    assert misses(["a"], mode="again") == misses(["a"], mode="exact") == ["a"]
    assert misses(["a"], mode="again") == []
    assert misses(["a"], ModelOptions(cache_key="v2")) == ["a"]


@pytest.mark.parametrize("options", [ModelOptions(), replace(KEYED, cache=False)])
def test_without_a_key_or_with_no_cache_nothing_is_written(options):
    assert misses(["a"], options) == misses(["a"], options) == ["a"]
    assert not store.cache_path().parent.exists()


def saying(label):
    return lambda texts: [label] * len(texts)


class Saying:
    def __init__(self, label):
        self.labels = {label}

    def __call__(self, texts):
        return [*self.labels] * len(texts)


def fitted(label):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    labels = ["a", "b"] if label == "a" else ["b", "a"]
    return make_pipeline(CountVectorizer(), MultinomialNB()).fit(["text", "other"], labels)


@pytest.mark.parametrize(
    "make",
    [
        saying,
        Saying,
        fitted,
        lambda label: Saying(label).__call__,
        lambda label: partial(lambda x, texts: [x] * len(texts), label),
        {"a": lambda texts: ["a"], "b": lambda texts: ["b"]}.get,
    ],
)
def test_two_objects_under_one_key_keep_their_own_answers(make):
    assert [load_classifier(make(x), KEYED)("text").label for x in "abab"] == [*"abab"]
    assert store.count_entries() == 2


def test_two_loaded_networks_under_one_key_keep_their_own_answers(folder):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    for bias, label in (9, "entailment"), (-9, "other"):
        network = AutoModelForSequenceClassification.from_pretrained(folder)
        network.classifier.bias.data[0] = bias
        model = load_classifier((network, AutoTokenizer.from_pretrained(folder)), KEYED)
        assert model(TEXTS[2]).label == label


def test_the_file_its_contents_and_the_name_in_it_are_part_of_the_key(tmp_path):
    code = "a = lambda texts: ['a']\nb = lambda texts: [__file__[-4:] + LAST]\nLAST = '1'"
    for name in "cd":
        (tmp_path / f"{name}.py").write_text(code)

    def answer(source):
        return load_classifier(f"{tmp_path}/{source}", KEYED)("text").label

    assert list(map(answer, ["c.py:a", "c.py:b", "d.py:b"])) == ["a", "c.py1", "d.py1"]
    (tmp_path / "c.py").write_text(code.replace("'1'", "'22'"))
    assert answer("c.py:b") == "c.py22"


def test_another_process_finds_the_answers_of_the_same_object():
    script = (
        "import logging, robuststance\n"
        "def make(words, log):\n"
        "    return lambda texts: print('asked') or [str(x in words or log) for x in texts]\n"
        "robuststance.load_model(make(set('abcdef'), logging.root), cache_key='v1')('a')"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", script]).strip() for _ in range(2)]
    assert outputs == [b"asked", b""]


def test_no_text_is_stored():
    misses(["a private sentence"])
    assert b"private" not in store.cache_path().read_bytes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save(tiny(id2label={0: "entailment", 1: "other"}), tmp_path_factory.mktemp("model"))


def test_whatever_changes_a_prediction_changes_its_key(folder):
    zero_shot = ModelOptions(zero_shot="It is {label}.", labels=("a", "b"))
    choices = [
        ModelOptions(),
        ModelOptions(precision="fp32"),
        ModelOptions(max_length=4),
        ModelOptions(labels=("a", "b")),
        zero_shot,
        replace(zero_shot, zero_shot="It was {label}."),
        replace(zero_shot, labels=("a", "c")),
    ]
    for count, options in enumerate(choices, start=1):
        first = load_classifier(folder, options)(TEXTS[2])
        assert load_classifier(folder, options)(TEXTS[2]) == first
        assert store.count_entries() == count


def test_answers_are_written_as_they_come(folder, monkeypatch):
    monkeypatch.setattr(subjects, "_CHARACTERS_A_ROUND", 1)
    predict, entries = Decider.predict, []

    def watched(*arguments):
        entries.append(store.count_entries())
        return predict(*arguments)

    monkeypatch.setattr(Decider, "predict", watched)
    load_classifier(folder)(TEXTS)
    assert entries == [0, 1, 2, 3, 4]


def test_a_run_killed_in_the_middle_of_a_write_keeps_its_earlier_answers(caplog):
    misses(["a"])
    script = (
        "import os; from robuststance.classifiers.cache import store\n"
        "store._drop_oldest = lambda *_: os.kill(os.getpid(), 9)\n"
        "store.Store().write((os.urandom(16), bytes(1000)) for _ in range(5000))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode != 0
    assert misses(["a", "bb"]) == ["bb"]
    assert (store.count_entries(), caplog.text) == (2, "")


def test_runs_share_the_cache(caplog):
    def run(start):
        for number in range(start, start + 30):
            misses([str(number)])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [0, 10, 20, 30]))
    assert (store.count_entries(), caplog.text) == (60, "")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"not a database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:200] + b"\xff" * (len(content) - 200),
        lambda content: content.replace(b'["odd"', b'["bad"'),
    ],
)
def test_a_damaged_cache_gives_a_warning_and_right_answers(damage, caplog):
    texts = [str(number) for number in range(300)]
    misses(texts)
    store.cache_path().write_bytes(damage(store.cache_path().read_bytes()))
    assert misses(texts)
    assert ["damaged" in message for message in caplog.messages] == [True]
    assert misses(texts) == []


def test_a_full_disk_gives_a_warning_and_right_answers(monkeypatch, caplog):
    misses(["a"])
    connect = sqlite3.connect

    def cramped(*arguments, **settings):
        database = connect(*arguments, **settings)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", cramped)
    assert len(misses([str(number) for number in range(500)])) == 500
    assert ["disk is full" in message for message in caplog.messages] == [True]
    assert misses(["a"]) == []


def test_a_cache_folder_that_cannot_be_made(caplog):
    store.cache_path().parent.write_text("a file")
    assert misses(["a"]) == ["a"]
    assert ["cannot be used" in message for message in caplog.messages] == [True]


def test_a_newer_format_is_left_alone(caplog):
    misses(["a"])
    database = sqlite3.connect(store.cache_path())
    database.execute("PRAGMA user_version = 2")
    database.close()
    before = store.cache_path().read_bytes()
    assert misses(["a"]) == ["a"]
    assert "newer robuststance" in caplog.text
    assert store.cache_path().read_bytes() == before


def test_the_oldest_answers_make_room(monkeypatch):
    monkeypatch.setenv(store.LIMIT_VARIABLE, "0.1")
    for start in range(0, 4000, 500):
        misses([str(number) for number in range(start, start + 500)])
        assert store.cache_path().stat().st_size <= 100_000
    assert misses(["0", "3999"]) == ["0"]
    monkeypatch.setenv(store.LIMIT_VARIABLE, "lots")
    with pytest.raises(InputError, match="megabytes"):
        misses(["a"])


def test_the_command_shows_and_clears():
    def entries():
        return CliRunner().invoke(command, ["info"]).output.splitlines()[1].split()[-1]

    assert entries() == "0"
    misses(["a", "bb"])
    assert entries() == "2"
    assert CliRunner().invoke(command, ["clear"]).exit_code == 0
    assert (entries(), misses(["a"])) == ("0", ["a"])


def test_the_flags_are_the_options():
    show = click.command()(flags(ModelOptions)(lambda **options: options))
    given = show.main([], standalone_mode=False)
    assert set(given) == {field.name for field in fields(ModelOptions) if field.metadata}
    assert ModelOptions(**given) == ModelOptions()
    typed = ["--classes", "a, b", "--no-cache", "--request-body", '{"seed": 1}']
    assert ModelOptions(**show.main(typed, standalone_mode=False)) == ModelOptions(
        labels=("a", "b"), cache=False, request_body={"seed": 1}
    )
