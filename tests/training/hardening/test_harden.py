import csv
import json
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file
from support import subject

import robuststance
from robuststance import InputError
from robuststance.cli.main import main

QUICK = {"epochs": 1, "attacks": ["spelling", "negation"]}


def weights(folder):
    (path,) = Path(folder).glob("*.safetensors")
    return load_file(path)


def described(folder):
    return json.loads((folder / "robuststance.json").read_text())


def test_the_command_teaches_a_model_and_reports_the_groups_apart(classifier, claims, tmp_path):
    data, out = tmp_path / "claims.csv", tmp_path / "out"
    with data.open("w", newline="") as stream:
        csv.writer(stream).writerows([claims[0], *(row.values() for row in claims)])
    command = ["harden", classifier("favor", "against"), str(data), f"--dev={data}", f"--out={out}"]
    command += ["--dev-rows=24", "--epochs=12", "--learning-rate=5e-3", "--dropout=0"]
    shown = CliRunner().invoke(main, command)
    assert shown.exit_code == 0, shown.output
    for line in ("clean, score", "seen templates, sensitivity", "unseen attacks, flip rate"):
        assert line in shown.stdout

    again = CliRunner().invoke(main, [*command, "--json"])
    report = json.loads(again.stdout)
    assert "already holds this model" in again.stderr
    assert report == json.loads((out / "comparison" / "hardening.json").read_text())
    clean = report["changes"][0]
    assert clean["before"] < 70 and clean["after"] > 90 and clean["outcome"] == "better"
    before, after = (
        robuststance.load_run(out / "comparison" / name).summary() for name in ("before", "after")
    )
    assert before["fingerprints"]["variants"] == after["fingerprints"]["variants"]
    assert after["data"]["rows"] == 24
    assert described(out)["max_length"] == 96


def test_the_head_and_its_labels_are_kept_where_the_data_lacks_one(classifier, claims, tmp_path):
    model, out = classifier("PRO", "NONE", "CON"), tmp_path / "out"
    report = robuststance.harden(model, claims, out=out, learning_rate=1e-6, **QUICK)
    assert report["got_worse"] is None and "--dev" in report["verdict"]
    assert described(out)["labels"] == ["PRO", "NONE", "CON"]
    assert described(out)["shape"] == "text"
    old, new = weights(model)["classifier.weight"], weights(out)["classifier.weight"]
    assert torch.allclose(old, new, atol=1e-4) and not torch.equal(old, new)


def test_an_adapter_is_continued_with_its_shape(classifier, claims, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    model = classifier("favor", "against")
    robuststance.harden(model, claims, out=first, lora=True, target="target", **QUICK)
    robuststance.harden(first, claims, out=second, lora=True, learning_rate=1e-7, **QUICK)
    assert described(second) == described(first) and described(first)["shape"] == "target"
    for name, weight in weights(first).items():
        assert torch.allclose(weight, weights(second)[name], atol=2e-4)


def test_pairs_are_hardened_and_compared(classifier, claims, tmp_path):
    pairs = [
        {"argument1": a["text"], "argument2": b["text"], "label": a["label"] == b["label"]}
        for a, b in zip(claims[:8], claims[8:12] + claims[13:17], strict=True)
    ]
    model, out = classifier("different", "same"), tmp_path / "out"
    report = robuststance.harden(model, pairs, dev=pairs, out=out, keep="best", **QUICK)
    assert described(out)["shape"] == "pair"
    assert report["groups"]["other trained attacks"] == ["negation", "spelling"]


def test_an_interrupted_run_resumes_to_the_same_weights(classifier, claims, tmp_path):
    def interrupt(stage, done, total):
        if stage == "hardening" and done == 5:
            raise KeyboardInterrupt

    model, options = classifier("favor", "against"), {**QUICK, "epochs": 2}
    robuststance.harden(model, claims, out=tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        robuststance.harden(model, claims, out=tmp_path / "cut", progress=interrupt, **options)
    with pytest.raises(InputError, match="differs in: sources"):
        robuststance.harden(model, claims, out=tmp_path / "cut", **{**options, "attacks": "swap"})
    robuststance.harden(model, claims, out=tmp_path / "cut", **options)
    for name, weight in weights(tmp_path / "whole").items():
        assert torch.equal(weight, weights(tmp_path / "cut")[name])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attacks": "search"}, "cannot train on the search"),
        ({"attacks": "dialect"}, "No attack makes a valid variant"),
        ({"labels": "favor=yes"}, "yes"),
        ({"consistency": -1}, "--consistency is a weight"),
        ({"contrastive": float("nan")}, "--contrastive is a weight"),
        ({"positives": 0, "negatives": 0, "noisy": 0}, "no variant"),
        ({"character_noise": 1.5}, "--character-noise is a share"),
        ({"epoch_rows": 0}, "--epoch-rows"),
        ({"dev_rows": 5}, "needs --dev"),
        ({"keep": "best"}, "needs --dev"),
    ],
)
def test_bad_options_leave_no_folder(classifier, claims, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        robuststance.harden(classifier("favor", "against"), claims, out=tmp_path / "o", **options)
    assert not (tmp_path / "o").exists()


def test_what_cannot_be_continued_is_refused(classifier, claims, tmp_path):
    for model in (len, subject("anything"), classifier("favor")):
        with pytest.raises(InputError, match="perturb --augment"):
            robuststance.harden(model, claims, out=tmp_path / "out")


def test_the_model_itself_is_never_overwritten(classifier, claims):
    model = classifier("favor", "against")
    with pytest.raises(InputError, match="holds something else"):
        robuststance.harden(model, claims, out=model, **QUICK)
