"""The Python interface as a user's program meets it: typed figures, keywords and the gate."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import robuststance
from robuststance import GateFailed, InputError, evaluate, load_run
from robuststance.cli.attack import command
from robuststance.keywords import EvaluateKeywords

ROWS = [
    {"text": f"The {word} film number {n} ended", "label": label}
    for n in range(40)
    for word, label in (("splendid", "pos"), ("dreadful", "neg"))
]


def fragile(texts):
    return ["pos" if "splendid" in text else "neg" for text in texts]


def steady(texts):
    return ["pos" if "p" in text else "neg" for text in texts]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_typed_figures_are_those_of_the_summary():
    run = evaluate(fragile, ROWS, ["swap:words=3", "search:queries=20"], positive="pos")
    summary = run.summary()
    overall, intervals = summary["resilience"], summary["intervals"]
    for name in "flip_rate", "any_flip_rate", "evasion_rate", "overblock_rate", "robust_accuracy":
        figure = getattr(run, name)
        assert (figure.value, list(figure.interval)) == (
            overall[name],
            intervals["resilience"][name],
        )
    assert 0 < run.flip_rate.interval[0] < run.flip_rate.value < run.flip_rate.interval[1]
    assert (run.resilience.value, run.clean_score.value) == (overall["relative"], 100)
    assert run.sensitivity == run.rewording_flip_rate == robuststance.Figure(None, None)
    swap, search = run.attacks.values()
    assert (swap.family, swap.flip_rate, swap.tested_rows) == ("typo", run.flip_rate, 80)
    assert (search.family, search.success_rate.value) == ("search", 0.5)
    assert search.success_rate.interval[0] < 0.5
    assert run.worst_attack == "swap:words=3"


def test_every_flag_is_a_keyword():
    flags = {parameter.name for parameter in command.params}
    assert flags - {"model", "data", "attacks", "as_json"} == set(EvaluateKeywords.__annotations__)


def test_the_typed_keywords_are_what_the_options_say():
    script = runpy.run_path(str(ROOT / "scripts" / "write_keywords.py"))
    assert script["FILE"].read_text() == script["keywords"](), "Run `make generate`."


def test_mypy_checks_a_users_program():
    lines = [
        "import robuststance",
        "run = robuststance.evaluate(str, 'a.csv', seed=1, labels={0: 'a'}, max_flip_rate='5%')",
        "rate: float | None = run.attacks['swap'].flip_rate.value",
        "text: str = next(robuststance.perturb('a.csv', only='a'))['text']",
        "robuststance.evaluate(str, 'a.csv', sede=1)",
        "robuststance.evaluate(str, 'a.csv', task='spam')",
        "run.flip_rate.intervals",
        "robuststance.evalute",
    ]
    Path("program.py").write_text("\n".join(lines))
    Path("robuststance").symlink_to(ROOT / "robuststance")
    checking = [sys.executable, "-m", "mypy", "--config-file", ROOT / "pyproject.toml"]
    found = subprocess.run(
        [*checking, "--follow-imports=silent", "program.py"], capture_output=True, text=True
    )
    faults = [line.split(":")[1] for line in found.stdout.splitlines() if ": error:" in line]
    assert faults == ["5", "6", "7", "8"], found.stdout


def test_a_limit_that_is_not_met_raises_once_all_is_written():
    outputs = {"out": "run", "html": "r.html", "markdown": "r.md", "junit": "r.xml"}
    with pytest.raises(GateFailed, match="flip_rate") as failed:
        evaluate(fragile, ROWS, "swap:words=3", max_flip_rate="1%", **outputs)
    assert not failed.value.run.gate.passed
    assert load_run("run").spec == failed.value.run.spec
    assert all("flip_rate" in Path(name).read_text() for name in ("r.html", "r.md", "r.xml"))
    assert evaluate(steady, ROWS, "swap:words=3", max_flip_rate="1%").gate.passed


def test_a_baseline_alone_gives_its_verdict_and_is_replaced_only_by_a_pass():
    evaluate(steady, ROWS, "swap:words=3", out="base", name="first")
    assert not evaluate(fragile, ROWS, baseline="base", out="base").gate.passed
    assert load_run("base").spec.model == "first"
    assert evaluate(steady, ROWS, baseline="base", out="base", name="second").gate.passed
    assert load_run("base").spec.model == "second"


def test_an_output_never_replaces_an_input():
    Path("test.csv").write_text(content := "text,label\nA splendid film,pos\nA bad film,neg\n")
    with pytest.raises(InputError, match="would overwrite DATA"):
        evaluate(fragile, Path("test.csv"), html="test.csv")
    assert Path("test.csv").read_text() == content
