import csv
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import REVIEWS, SST2_MODEL, STANCE, shared_data, subject

from robuststance.cli.main import main
from robuststance.data import read_dataset


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def process(*arguments, flags=(), **environment):
    command = [sys.executable, *flags, "-m", "robuststance", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def imported(*arguments):
    done = process(*arguments, flags=["-X", "importtime"])
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported("--help")
    assert "click" in modules
    assert not modules & {"torch", "transformers", "numpy", "pandas", "nltk", "rich"}
    assert "robuststance.plan.options" not in modules


def test_help_lists_every_command():
    listed = [line.split()[0] for line in run("--help").output.split("Commands:\n")[1].splitlines()]
    assert {"attack", "gate", "cache"} < set(listed)
    assert [run(name, "--help").exit_code for name in listed] == [0] * len(listed)


def test_a_python_classifier_never_imports_torch():
    modules = imported("attack", subject("keywords"), REVIEWS)
    assert "numpy" in modules
    assert not modules & {"torch", "transformers"}


def test_a_real_model_needs_no_flag_and_a_repeat_needs_no_torch(tmp_path):
    arguments = "attack", SST2_MODEL, REVIEWS, "--limit", 12, "--out", tmp_path
    result = run(*arguments)
    assert result.exit_code == 0, result.output
    assert max(map(len, result.stdout.splitlines())) <= 80
    first = (tmp_path / "rows.jsonl").read_text()
    assert json.loads((tmp_path / "run.json").read_text())["clean"]["accuracy"] > 80
    assert "torch" not in imported(*arguments)
    assert (tmp_path / "rows.jsonl").read_text() == first


def test_json_is_run_json_and_nothing_else(tmp_path):
    result = run(
        "attack", subject("chatty"), REVIEWS, "--json", "--out", tmp_path, "--min-resilience", 1.5
    )
    assert result.exit_code == 0
    assert json.loads(result.stdout) == json.loads((tmp_path / "run.json").read_text())
    assert "thinking" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([subject("keywords"), REVIEWS, "--min-resilience", 100], 1, "resilience"),
        ([subject("keywords"), "absent.csv"], 2, "absent.csv"),
        ([subject("keywords"), REVIEWS, "-a", "speling"], 2, "spelling"),
        ([subject("keywords"), REVIEWS, "--labels", "positive"], 2, "DATA=MODEL"),
        ([subject("keywords"), REVIEWS, "--opposite", "positive"], 2, "favor:against"),
        ([subject("nobody"), REVIEWS], 2, "keywords"),
        ([subject("broken"), REVIEWS, "--gate", "absent.toml"], 2, "absent.toml"),
        ([subject("broken"), REVIEWS, "--out", REVIEWS], 2, "reviews.csv"),
        ([subject("broken"), REVIEWS], 3, "out of cheese"),
    ],
)
def test_exit_codes(arguments, code, message):
    result = run("attack", *arguments)
    assert result.exit_code == code
    assert message in result.output
    assert "Traceback" not in result.output


def test_a_misnamed_attack_in_the_gate_stops_before_the_model_runs(tmp_path):
    (tmp_path / "gate.toml").write_text("[attacks.swop]\nflip_rate = { max = 0.5 }\n")
    result = run(
        "attack", subject("broken"), REVIEWS, "-a", "swap", "--gate", tmp_path / "gate.toml"
    )
    assert result.exit_code == 2
    assert "swop" in result.stderr


def test_ctrl_c_leaves_no_file(tmp_path):
    done = process("attack", subject("interrupted"), REVIEWS, "--out", tmp_path / "run")
    assert done.returncode == 130
    assert "Traceback" not in done.stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_escape_codes_in_the_data_reach_no_terminal(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("text,label\nA superb film \x1b[2J [red]x,positive\nDull,\x1b]0;owned\x07\n")
    output = process("attack", subject("keywords"), data, FORCE_COLOR="1")
    assert "owned" in output.stderr
    assert "\x1b]0" not in output.stdout + output.stderr
    assert "\x1b[2J" not in output.stdout + output.stderr


def test_variants_do_not_depend_on_the_hash_seed(tmp_path):
    for seed in "12":
        out = tmp_path / f"{seed}.jsonl"
        assert process("perturb", STANCE, "--out", out, PYTHONHASHSEED=seed).returncode == 0
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["more.csv", "more.tsv", "more.jsonl"])
def test_an_augmented_file_reads_back_as_training_data(tmp_path, name):
    result = run("perturb", STANCE, "--augment", "-a", "negation", "--out", tmp_path / name)
    assert result.exit_code == 0, result.output
    pairs = {(row.text, row.label) for row in read_dataset(tmp_path / name).examples}
    assert {(row.text, row.label) for row in read_dataset(STANCE).examples} < pairs
    assert ("Modern nuclear plants are extremely safe.", "favor") in pairs
    assert ("Homework does not improve results at this age.", "against") not in pairs
    assert ("Nuclear power is a renewable source of energy.", "favor") in pairs


def test_perturb_never_overwrites_its_data(tmp_path):
    data = tmp_path / "data.jsonl"
    data.write_text('{"text": "A fine film", "label": 1}\n')
    assert run("perturb", data, "--out", data).exit_code == 2
    assert "A fine film" in data.read_text()


@pytest.fixture
def always_same(tmp_path):
    (tmp_path / "model.py").write_text("def same(pairs): return ['same' for a, b in pairs]")
    return f"{tmp_path / 'model.py'}:same"


def test_the_published_cases_run_as_they_are(always_same):
    cases = shared_data("s3c/adversarial/artificial_evalset.tsv")
    result = run("attack", always_same, cases, "--suite", "s3c", "--by", 3, "--json")
    summary = json.loads(result.stdout)
    assert round(summary["clean"]["accuracy"], 1) == 42.9
    assert summary["attacks"]["swap-order"]["flip_rate"] == 0


def test_the_seven_case_types_are_made_from_a_table_of_arguments(tmp_path, always_same):
    with STANCE.open(encoding="utf-8") as source, (tmp_path / "arguments.csv").open("w") as table:
        csv.writer(table).writerows([["debate", "argument", "stance"], *[*csv.reader(source)][1:]])
    result = run(
        "attack", always_same, tmp_path / "arguments.csv", "--suite", "s3c", "--out", tmp_path
    )
    assert result.exit_code == 0, result.output
    rows = map(json.loads, (tmp_path / "rows.jsonl").read_text().splitlines())
    assert {(row["meta"]["type"], row["label"]) for row in rows} == {
        *((kind, "same") for kind in ("paraphrase", "argument", "citation")),
        *((f"{kind}-negation", "different") for kind in ("paraphrase", "argument", "citation")),
        ("negation", "different"),
    }
