import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from robuststance.cli.main import main

SCRIPTS = Path(sys.executable).parent
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


def report_on_cpu(*command):
    """Two processes cannot share one GPU, and a GPU draws other dropout than a CPU."""
    environment = os.environ | ENVIRONMENT | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_same_model(one, other):
    models = [load_file(folder / "model.safetensors") for folder in (one, other)]
    torch.testing.assert_close(*models, atol=2e-4, rtol=0)


def test_scores_are_printed_beside_the_majority_baseline(tiny, rows, write, tmp_path):
    data = write("numbers.csv", [{**row, "label": int(row["label"] == "favor")} for row in rows()])
    out = tmp_path / "model"
    command = ["stance", data, "--dev", data, "--out", out, "--base", tiny(), "--epochs", 1]
    command += ["--labels", "1=favor,0=against"]
    result = train(*command)
    assert result.exit_code == 0, result.output
    assert "majority 50.00 33.33" in " ".join(result.stdout.split())
    assert json.loads((out / "config.json").read_text())["label2id"] == {"against": 0, "favor": 1}

    written = (out / "model.safetensors").stat().st_mtime_ns
    again = train(*command, "--json")
    assert json.loads(again.stdout) == json.loads((out / "training.json").read_text())
    other = train(*command, "--seed", 1)
    assert other.exit_code == 2 and "differs in: seed" in other.stderr
    assert (out / "model.safetensors").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("stance one.csv", "has one class, 'favor'"),
        ("stance two.csv --dev three.csv", "'none'"),
        ("stance two.csv --dev untargeted.csv", "--no-target"),
        ("stance two.csv --topic cars", "It has: 'taxes', 'zoos'"),
        ("stance untargeted.csv --topic zoos", "--topic-column"),
        ("stance two.csv --topic-column target", "needs --topic"),
        ("stance two.csv --labels favor", "DATA=MODEL"),
        ("stance two.csv --labels pro=yes", "--labels names 'pro'"),
        ("stance two.csv --epochs 0", "--epochs must be"),
        ("stance two.csv --learning-rate nan", "--learning-rate must be"),
        ("stance two.csv --dropout 1", "--dropout must be"),
        ("stance two.csv --contrastive-batch-size 2", "--contrastive-batch-size must be"),
        ("stance absent.csv", "absent.csv"),
        ("s3c two.csv", "robuststance pairs"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_loaded(
    rows, write, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write("one.csv", rows(labels=["favor"]))
    write("two.csv", rows())
    write("three.csv", rows(labels=["favor", "against", "none"]))
    write("untargeted.csv", [{"text": row["text"], "label": row["label"]} for row in rows()])
    (tmp_path / "empty").mkdir()
    result = train(*arguments.split(), "--base", "empty", "--out", "model")
    assert result.exit_code == 2 and message in result.stderr, result.output
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "mine", "holds something else"),
        ("checkpoint/notes.txt", "mine", "holds something else"),
        ("training.json", "[]", "holds something else"),
        ("training.json", '{"format": 2}', "newer robuststance"),
    ],
)
def test_a_folder_that_holds_something_else_is_left_alone(
    rows, write, tmp_path, name, content, message
):
    path = tmp_path / "model" / name
    path.parent.mkdir(parents=True)
    path.write_text(content)
    for out in tmp_path / "model", path:
        result = train("stance", write("train.csv", rows()), "--base", tmp_path, "--out", out)
        assert result.exit_code == 2
        assert (message if out.is_dir() else "holds something else") in result.stderr
    assert [file for file in (tmp_path / "model").rglob("*") if file.is_file()] == [path]
    assert path.read_text() == content


@pytest.mark.parametrize(
    ("kind", "head", "arguments", "message"),
    [
        ("bert", False, "--strategy hard", "no trained masked-language-model head"),
        ("xlnet", False, "--strategy hard", "as a masked language model"),
        ("bert", True, "--freeze-layers 3", "has 2"),
        ("albert", True, "--freeze-layers 1", "has 0"),
        ("roberta", True, "--max-length 160", "at most 159 tokens"),
    ],
)
def test_a_base_that_cannot_do_what_is_asked_is_refused(
    tiny, rows, write, tmp_path, kind, head, arguments, message
):
    data, out = write("train.csv", rows()), tmp_path / "model"
    result = train("stance", data, "--base", tiny(kind, head), "--out", out, *arguments.split())
    assert result.exit_code == 2 and message in result.stderr, result.output
    assert not out.exists()


def test_a_killed_run_resumes(tiny, rows, write, tmp_path):
    command = ["stance", write("train.csv", rows()), "--base", tiny(), "--epochs", "30"]
    command += ["--learning-rate", "1e-3", "--out"]
    killed = tmp_path / "killed"
    with subprocess.Popen(
        [SCRIPTS / "robuststance", "train", *command, killed], env=os.environ | ENVIRONMENT
    ) as process:
        while process.poll() is None and not (killed / "checkpoint" / "state.pt").exists():
            time.sleep(0.005)
        process.kill()
    assert "Resuming the fine-tuning stage" in train(*command, killed).stderr
    train(*command, tmp_path / "whole")
    assert_same_model(killed, tmp_path / "whole")


def test_two_processes_train_the_model_of_one_with_twice_the_batches(tiny, rows, write, tmp_path):
    command = ["stance", write("train.csv", rows(40)), "--dev", write("dev.csv", rows(70, seed=1))]
    command += ["--base", tiny(), "--strategy", "hard", "--contrastive-epochs", "2"]
    command += ["--epochs", "2", "--learning-rate", "2e-3", "--precision", "fp32", "--json"]
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])
    launch = [SCRIPTS / "torchrun", "--nproc-per-node", "2", "--master-addr", "127.0.0.1"]
    launch += ["--master-port", port, "--no-python"]
    command = [SCRIPTS / "robuststance", "train", *command]
    together = report_on_cpu(*launch, *command, "--accumulate", "2", "--out", tmp_path / "two")
    alone = report_on_cpu(*command, "--accumulate", "4", "--out", tmp_path / "one")
    assert together["job"]["processes"] == 2
    assert together["scores"] == alone["scores"]
    assert_same_model(tmp_path / "two", tmp_path / "one")
