import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from junitparser import JUnitXml
from report_support import plain_run
from run_support import balanced, make_run
from support import ROOT

from robuststance.cli.main import main

CI = ROOT / "examples" / "ci"
MODELS = """
import csv
known = {row["text"]: row["label"] for row in csv.DictReader(open("test.csv", encoding="utf-8"))}
def by_heart(texts):
    return [known.get(text, "negative") for text in texts]
def steady(texts):
    return [next((known[k] for k in known if k[1:] in text), "negative") for text in texts]
"""


def run(*arguments):
    return CliRunner().invoke(main, arguments)


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain_run(model="old", broken=40).save("old")
    plain_run(model="new").save("new")


def cases(path):
    [suite] = JUnitXml.fromfile(path)
    return {case.name: case.is_passed for case in suite}


def test_report_alone_prints_the_run():
    result = run("report", "old")
    assert result.exit_code == 0
    assert "Not robust" in result.stdout


def test_report_writes_every_file_even_when_the_gate_fails():
    files = "--html", "out/r.html", "--markdown", "r.md", "--junit", "r.xml"
    assert run("report", "old", "--min-resilience", "95", *files).exit_code == 1
    assert "Gate failed" in Path("out/r.html").read_text("utf-8")
    assert "Gate failed" in Path("r.md").read_text("utf-8")
    assert cases("r.xml")["resilience.relative >= 95"] is False


def test_junit_without_a_gate_holds_the_basic_rules():
    make_run(balanced(20), ["pro"] * 20, {"typo": ["pro"] * 20}).save("constant")
    result = run("report", "constant", "--junit", "r.xml")
    assert (result.exit_code, result.stdout) == (0, "")
    assert cases("r.xml") == {
        "beats the majority class": False,
        "some attack changed rows": True,
        "enough rows were tested": True,
    }


def test_compare_prints_json_alone_and_writes_its_files():
    files = "--html", "c.html", "--markdown", "c.md", "--latex", "c.tex"
    result = run("compare", "old", "new", "--json", *files)
    assert [model["name"] for model in json.loads(result.stdout)["models"]] == ["new", "old"]
    assert "new breaks least often" in Path("c.html").read_text("utf-8")
    assert "new breaks least often" in Path("c.md").read_text("utf-8")
    assert "Dataset & new & old" in Path("c.tex").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "nowhere"],
        ["report", "old", "--html", "new"],
        ["report", "old", "--markdown", "old/run.json/r.md"],
        ["report", "old", "--markdown", "old/run.json"],
        ["report", "old", "--markdown", ""],
        ["compare", "old"],
    ],
)
def test_bad_usage_is_refused_and_harms_no_run(arguments):
    result = run(*arguments)
    assert result.exit_code == 2
    assert "Error" in result.stderr
    assert run("report", "old").exit_code == 0


def test_only_a_page_imports_the_chart_library_and_nothing_imports_torch():
    script = (
        "import sys; from robuststance.cli.main import main\n"
        "for flags in [], ['--markdown', 'r.md', '--junit', 'r.xml'], ['--html', 'r.html']:\n"
        "    main(['report', 'old', *flags], standalone_mode=False)\n"
        "    print('loaded', [m for m in ('matplotlib', 'torch', 'pandas') if m in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    loaded = [line for line in output.splitlines() if line.startswith("loaded")]
    assert loaded == ["loaded []", "loaded []", "loaded ['matplotlib']"]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint():
    linted = subprocess.run(["actionlint", CI / "github-actions.yml"], capture_output=True)
    assert linted.returncode == 0, linted.stdout


def github_job():
    workflow = yaml.safe_load((CI / "github-actions.yml").read_text())
    _install, *steps = (s["run"] for s in workflow["jobs"]["robustness"]["steps"] if "run" in s)
    return workflow["env"], steps


def gitlab_job():
    job = yaml.safe_load((CI / "gitlab-ci.yml").read_text())["robustness"]
    return job["variables"], job["script"]


@pytest.mark.parametrize(
    ("job", "model", "codes"), [(github_job, "by_heart", [1, 0]), (gitlab_job, "steady", [0])]
)
def test_the_example_jobs_run(job, model, codes):
    variables, steps = job()
    shutil.copy(ROOT / "examples" / "reviews.csv", "test.csv")
    Path("models.py").write_text(MODELS)
    baseline = "models.py:steady", "test.csv", "-a", "tautology", "--out", variables["BASELINE"]
    assert run("attack", *baseline).exit_code == 0
    environment = os.environ | variables | {"MODEL": f"models.py:{model}", "DATA": "test.csv"}
    environment["GITHUB_STEP_SUMMARY"] = "step.md"
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert [subprocess.run(step, shell=True, env=environment).returncode for step in steps] == codes
    assert all(cases("results/junit.xml").values()) == (model == "steady")
    assert Path("results/report.html").exists()
    if job is github_job:
        assert "no regression in attacks.tautology" in Path("step.md").read_text("utf-8")
