import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from run_support import balanced, make_run, wrong_at
from support import ROOT

from robuststance.core import InputError
from robuststance.gate.checking import check_gate
from robuststance.results.run import load_run
from robuststance.results.spool import Spool
from robuststance.results.stats.confusion import cells

GOLD = balanced(20)


def run_breaking(*rows, **options):
    return make_run(GOLD, GOLD, {"swap": wrong_at(GOLD, rows)}, **options)


def test_a_saved_run_loads_as_it_was(tmp_path):
    texts = [f"{i} \u2028 \r\n \ud83d 🙂 \0 NA" for i in range(20)]
    run = run_breaking(1, columns={"text": texts})
    (tmp_path / "notes.txt").write_text("mine")
    run.save(tmp_path)
    loaded = load_run(tmp_path / "run.json")
    assert loaded.summary() == run.summary() == json.loads((tmp_path / "run.json").read_text())
    assert [row["text"] for row in loaded.iter_rows()] == texts
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "notes.txt",
        "rows.jsonl",
        "run.json",
    ]


def test_rows_and_repr():
    run = run_breaking(0, 1)
    assert run.rows.query("prediction != expected")["id"].tolist() == [0, 1]
    assert repr(run) == (
        "<Run of model on 20 rows of test.csv: flip rate 10.0%, clean macro F1 100.0 "
        "(majority 33.3), resilience 90.0>"
    )


def test_two_readers_of_a_large_spool_do_not_disturb_each_other():
    spool, lines = Spool(), [b"%d%s\n" % (i, b"x" * 100_000) for i in range(100)]
    for line in lines:
        spool.write(line)
    assert list(zip(spool.lines(), spool.lines(), strict=True)) == [(line, line) for line in lines]


def test_a_loaded_run_outlives_its_folder(tmp_path):
    run_breaking(1).save(tmp_path)
    old = load_run(tmp_path)
    run_breaking(2).save(tmp_path)
    assert [row["id"] for row in old.iter_rows() if row["prediction"] != row["label"]] == [1]


def test_a_checkout_with_crlf_still_loads(tmp_path):
    run = run_breaking(1)
    run.save(tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert list(load_run(tmp_path).iter_rows()) == list(run.iter_rows())


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("rows.jsonl", lambda text: "".join(text.splitlines(True)[:-1]), "truncated, edited"),
        ("rows.jsonl", lambda text: text.replace("con", "pro", 1), "truncated, edited"),
        ("rows.jsonl", None, "incomplete"),
        ("run.json", None, "not a saved run"),
        ("run.json", lambda text: text[:500], "truncated or damaged"),
        ("run.json", lambda text: text.replace('"format": 3', '"format": 4'), "newer.*Upgrade"),
        ("run.json", lambda text: '{"format": 1}', "lacks attacks"),
        ("run.json", lambda text: "[]", "no valid `format`"),
    ],
)
def test_a_damaged_run_is_refused(tmp_path, name, damage, message):
    run_breaking(1).save(tmp_path)
    path = tmp_path / name
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)


@pytest.mark.parametrize("stopped_at", ["rows.jsonl", "run.json"])
def test_an_interrupted_save_leaves_the_old_run_or_one_that_is_refused(
    tmp_path, monkeypatch, stopped_at
):
    old, replace = run_breaking(1), Path.replace
    old.save(tmp_path)

    def interrupt(draft, final):
        if final.name == stopped_at:
            raise KeyboardInterrupt
        replace(draft, final)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt)
        run_breaking(2).save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
    if stopped_at == "rows.jsonl":
        assert load_run(tmp_path).summary() == old.summary()
    else:
        with pytest.raises(InputError, match="another run"):
            load_run(tmp_path)
    old.save(tmp_path)
    assert load_run(tmp_path).summary() == old.summary()


@pytest.mark.parametrize("name", ["rows.jsonl", "run.json"])
def test_saving_never_overwrites_a_file_that_is_not_a_runs(tmp_path, name):
    (tmp_path / name).write_text('{"text": "my data", "label": "pro"}\n')
    for folder in tmp_path, tmp_path / name / "inside":
        with pytest.raises(InputError, match=name):
            run_breaking(1).save(folder)
    assert "my data" in (tmp_path / name).read_text()


def test_scoring_and_gating_import_nothing_heavy():
    script = (
        "import sys; from run_support import *; from robuststance import check_gate;"
        "run = make_run(balanced(20), balanced(20), {'swap': balanced(20)});"
        "assert check_gate(run, baseline=run).passed;"
        "assert not {'pandas', 'scipy', 'torch', 'jinja2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", check=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"broken": 1',
            '"broken": "one"',
            "'attacks.swap.broken' must be a whole number, not 'one'",
        ),
        ('"kind": "keep"', '"kind": "keeps"', "'attacks.swap.kind' must be one of keep, flip"),
        ('"seed"', '"sead"', "'settings' lacks seed"),
    ],
)
def test_a_value_of_the_wrong_type_is_named_with_its_place(tmp_path, old, new, message):
    run_breaking(1).save(tmp_path)
    path = tmp_path / "run.json"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"run.json is damaged: {message}.* repeat the run"):
        load_run(tmp_path)


def test_further_settings_are_kept(tmp_path):
    run_breaking(1).save(tmp_path)
    path = tmp_path / "run.json"
    path.write_text(path.read_text().replace('"seed"', '"from_a_later_version": {"a": 1}, "seed"'))
    load_run(tmp_path).save(tmp_path)
    assert load_run(tmp_path).summary()["settings"]["from_a_later_version"] == {"a": 1}


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("resilience.drop", 0),
        ("resilience.drop", None),
        ("resilience.drop", float("nan")),
        ("resilience.flip_rate", 0.01),
        ("attacks.swap.broken", 0),
        ("clean.majority_score", 1),
        ("clean.confusion.counts", [[20, 0], [0, 0]]),
        ("data.rows", 2000),
        ("data.positive_label", "neither"),
        ("breakdowns.label.groups.0.resilience.flip_rate", 0),
        ("settings.attacks.swap.kind", "flip"),
        ("settings.attacks.swap.search", {"queries": 1, "words": 1}),
        ("settings.attacks", {}),
        ("fingerprints.variants.swap", "0"),
        ("audit", {"attacks": {}, "resilience": {"drop": 0}, "intervals": {}}),
    ],
)
def test_stored_figures_must_follow_from_the_stored_rows(tmp_path, place, value):
    run = run_breaking(*range(20))
    run.save(tmp_path)
    part = summary = run.summary()
    *parents, key = place.split(".")
    for parent in parents:
        part = part[int(parent) if parent.isdecimal() else parent]
    part[key] = value
    (tmp_path / "run.json").write_text(json.dumps(summary))
    with pytest.raises(InputError, match=r"run\.json.*repeat the run"):
        check_gate(tmp_path, min_resilience=95)


@pytest.mark.parametrize("name", ["intervals", "groups", "confusion", "attacks"])
def test_an_attack_or_a_label_may_be_named_like_a_key(tmp_path, name):
    gold = [name, "other"] * 10
    run = make_run(gold, gold, {name: gold}, by=[name], columns={"meta": [{name: name}] * 20})
    run.save(tmp_path)
    assert load_run(tmp_path).summary() == run.summary()


def test_threads_that_save_into_one_folder_leave_one_whole_run(tmp_path):
    runs = [run_breaking(row) for row in range(4)]

    def save_and_load(run):
        run.save(tmp_path)
        return load_run(tmp_path).summary()

    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(save_and_load, runs * 4))
    assert all(summary in [run.summary() for run in runs] for summary in loaded)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_size_of_a_run_follows_its_rows_and_not_its_labels_squared(tmp_path):
    def size(labels):
        gold = [f"class {i % labels}" for i in range(2 * labels)]
        make_run(gold, gold, {"swap": [gold[1], *gold[1:]]}).save(tmp_path)
        summary = load_run(tmp_path).summary()
        found = list(cells(summary["attacks"]["swap"]["confusion"]))
        assert len(found) == labels + 1
        assert ("class 0", "class 1", 1) in found
        return (tmp_path / "run.json").stat().st_size

    assert size(400) < 1.5 * size(100)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("by", {"a": 1}, "'settings.by' must be a list"),
        ("task", {"a": 1}, "'settings.task' must be one of"),
        ("only", ["pro", 1], "'settings.only.1' must be a string"),
    ],
)
def test_a_setting_of_another_type_is_named(tmp_path, key, value, message):
    run_breaking(1).save(tmp_path)
    stored = json.loads((tmp_path / "run.json").read_text())
    stored["settings"][key] = value
    (tmp_path / "run.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)
