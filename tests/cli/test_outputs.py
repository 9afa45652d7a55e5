"""What a command writes, and what its exit code means."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from robuststance.cli.main import main

MODELS = """
import asyncio, ctypes, os, sys

def steady(texts):
    return ["late" if int(text.split()[0]) % 2 else "early" for text in texts]

def fragile(texts):
    return [a if "parcel shipped" in text else "early" for text, a in zip(texts, steady(texts))]

def noisy(texts):
    os.write(1, b"from a descriptor\\n")
    ctypes.CDLL(None).printf(b"from C\\n")
    return steady(texts)

def cancelled(texts):
    raise asyncio.CancelledError

def leaves(texts):
    sys.exit(0)

def gives_up(texts):
    sys.exit(1)

def unused(texts):
    open("called", "w").close()
    return steady(texts)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes and modes")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("orders.py").write_text(MODELS)
    rows = (f"{i} parcel shipped,{('early', 'late')[i % 2]}\n" for i in range(40))
    Path("orders.csv").write_text("text,label\n" + "".join(rows))
    Path("limits.toml").write_text("attacks.swap.flip_rate.max = 0.1")


def run(line):
    return CliRunner().invoke(main, line.split())


def attack(model, flags=""):
    return run(f"attack orders.py:{model} orders.csv -a swap {flags}")


def process(model, flags, **streams):
    line = f"-m robuststance attack orders.py:{model} orders.csv -a swap {flags}"
    return subprocess.run([sys.executable, *line.split()], check=False, **streams)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*.*") if path.suffix != ".pyc"}


def test_only_a_passing_run_replaces_its_baseline():
    attack("steady", "--out base")
    before = contents()
    for out in "base", "./base/../base":
        result = attack("fragile", f"--baseline base/run.json --out {out}")
        assert (result.exit_code, contents()) == (1, before)
        assert "not saved" in result.stderr
    assert attack("fragile", "--baseline base --out failed").exit_code == 1
    assert Path("failed/run.json").exists()
    assert attack("unused", "--baseline base --out base").exit_code == 0
    assert "unused" in Path("base/run.json").read_text()


@pytest.mark.parametrize(
    "line",
    [
        "{attack} --html orders.csv",
        "{attack} --html link.html",
        "{attack} --markdown orders.py",
        "{attack} --gate limits.toml --junit limits.toml",
        "{attack} --train other.csv --junit other.csv",
        "{attack} --html same.txt --markdown ./same.txt",
        "{attack} --variants base --out base",
        "score base/rows.jsonl --out base",
        "report base --html base/audit.json",
        "gate base --gate limits.toml --markdown limits.toml",
        "compare base base --latex base/audit.json",
        "perturb orders.csv --augment --train other.csv --out other.csv",
    ],
)
def test_no_output_replaces_an_input_or_another_output(line):
    attack("steady", "--out base")
    Path("link.html").symlink_to("orders.csv")
    Path("other.csv").write_text("text,label\nhello,late\n")
    Path("base/audit.json").write_text("{}")
    before = contents()
    result = run(line.format(attack="attack orders.py:unused orders.csv"))
    assert (result.exit_code, contents()) == (2, before)
    assert "would overwrite" in result.stderr
    assert not Path("called").exists()


def test_a_report_may_be_written_again_beside_its_run():
    for _ in range(2):
        assert attack("steady", "--out . --markdown summary.txt").exit_code == 0
        assert run("report . --markdown summary.md").exit_code == 0


@pytest.mark.parametrize("flag", ["--out", "--markdown"])
@pytest.mark.parametrize("place", ["orders.csv/inside", "x" * 300, "locked/new"])
def test_a_place_that_cannot_be_written_is_refused_before_the_model_runs(flag, place):
    Path("locked").mkdir(0o555)
    if place.startswith("locked") and os.access("locked", os.W_OK):
        pytest.skip("this user may write anywhere")
    assert attack("unused", f"{flag} {place}").exit_code == 2
    assert not Path("called").exists()


@posix
def test_a_pipe_is_written_into_and_modes_are_kept():
    attack("steady", "--out base --junit gate.xml")
    private = [Path("gate.xml"), *Path("base").iterdir()]
    for path in private:
        path.chmod(0o600)
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(Path("pipe").read_text)
        result = attack("fragile", "--out base --junit gate.xml --markdown pipe")
        os.close(os.open("pipe", os.O_RDWR))  # Frees the reader if nothing was written.
    assert (result.exit_code, Path("pipe").is_fifo()) == (0, True)
    assert "swap" in received.result()
    assert {stat.S_IMODE(path.stat().st_mode) for path in private} == {0o600}


@posix
def test_a_gate_file_from_a_pipe_keeps_its_limits():
    source, sink = os.pipe()
    os.write(sink, Path("limits.toml").read_bytes())
    os.close(sink)
    assert attack("fragile", f"--gate /dev/fd/{source} --min-resilience 0").exit_code == 1
    os.close(source)


@posix
@pytest.mark.parametrize(("model", "flags", "code"), [("steady", "", 0), ("fragile", "--json", 1)])
def test_a_closed_pipe_changes_neither_the_verdict_nor_the_reports(model, flags, code):
    source, sink = os.pipe()
    os.close(source)
    done = process(model, f"{flags} --max-flip-rate 5% --junit gate.xml", stdout=sink, stderr=sink)
    os.close(sink)
    assert (done.returncode, Path("gate.xml").exists()) == (code, True)


@posix
def test_what_a_model_prints_below_python_goes_to_stderr():
    done = process("noisy", "--json", capture_output=True, text=True)
    assert json.loads(done.stdout)["data"]["rows"] == 40
    assert "from a descriptor" in done.stderr
    assert "from C" in done.stderr


@pytest.mark.parametrize("model", ["cancelled", "leaves", "gives_up"])
def test_a_model_cannot_choose_the_exit_code(model):
    result = attack(model, "--max-flip-rate 5%")
    assert (result.exit_code, "Traceback" in result.stderr) == (3, False)
