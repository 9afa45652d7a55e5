"""However a run is ended, it leaves no process and no file."""

import os
import signal
import subprocess
import sys

import pytest

from robuststance import load_run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's signals")

MODEL = """
import time
def predict(texts):
    if any("_298 " in text for text in texts):
        print("stuck", flush=True)
        time.sleep(600)
    return ["pos" if "pos_" in text else "neg" for text in texts]
class Slow:
    def __del__(self):
        predict(["_298 "])
def in_a_finalizer(texts):
    if any("_298 " in text for text in texts):
        Slow()
        time.sleep(600)
    return predict(texts)
swallowed = []
def with_a_bare_except(texts):
    try:
        return ["neg"] * len(texts) if swallowed else predict(texts)
    except BaseException:
        swallowed.append(1)
        return ["neg"] * len(texts)
def attack(text):
    predict([text])
    return text + " Thanks."
"""
WITH_A_HELPER = """
import loky
from robuststance.cli.main import main
from robuststance.engine import ahead
loky.cpu_count, ahead._FEWEST_VARIANTS = lambda: 2, 0
if __name__ == "__main__":
    main()
"""
ATTACK = "attack", "m.py:predict", "rows.csv", "-a", "tautology", "--out", "out"


def ended(folder, arguments, number, send=os.kill):
    """The exit code, once every process has let go of the pipe."""
    (folder / "m.py").write_text(MODEL)
    (folder / "main.py").write_text(WITH_A_HELPER)
    rows = (f"{x}_{n} arrived today,{x}\n" for n, x in enumerate(["pos", "neg"] * 150))
    (folder / "rows.csv").write_text("text,label\n" + "".join(rows))
    (folder / "tmp").mkdir()
    with subprocess.Popen(
        [sys.executable, "main.py", *arguments],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as run:
        assert b"stuck\n" in run.stdout
        send(run.pid, number)
        try:
            run.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            raise
    assert not [*(folder / "tmp").iterdir(), *folder.rglob(".robuststance*")]
    return run.returncode


@pytest.mark.parametrize(
    ("model", "name", "send"),
    [
        ("predict", "SIGTERM", "kill"),
        ("predict", "SIGHUP", "killpg"),
        ("in_a_finalizer", "SIGTERM", "kill"),
        ("with_a_bare_except", "SIGTERM", "kill"),
    ],
)
def test_a_request_to_end_saves_what_ctrl_c_saves(tmp_path, model, name, send):
    arguments = "attack", f"m.py:{model}", *ATTACK[2:]
    assert ended(tmp_path, arguments, getattr(signal, name), getattr(os, send)) == 130
    assert load_run(tmp_path / "out").summary()["data"]["rows"] == 200


@pytest.mark.parametrize(
    "arguments",
    [
        ATTACK,
        (*ATTACK, "--workers", "1"),
        ("perturb", "rows.csv", "-a", "m.py:attack", "--out", "out.jsonl"),
    ],
)
def test_nothing_outlives_a_run_that_is_killed(tmp_path, arguments):
    assert ended(tmp_path, arguments, signal.SIGKILL) == -signal.SIGKILL


def test_sigterm_ends_workers_in_the_middle_of_a_shard(tmp_path):
    assert ended(tmp_path, (*ATTACK, "--workers", "1"), signal.SIGTERM) == 130
