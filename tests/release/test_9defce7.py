"""What users stored with the first release opens whole, and still gates, compares and replays."""

import json
from pathlib import Path

import pytest
from release.stored_files import VARIANT, command, lost, only, score_with_answers, stored

import robuststance
from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.data import read_dataset

pytestmark = pytest.mark.usefixtures("released")

RELEASE = "9defce7"
RUNS = ["steady", "fragile", "hardened/comparison/before", "hardened/comparison/after"]


@pytest.mark.parametrize("folder", RUNS)
def test_a_run_opens_whole_and_can_be_saved_again(folder):
    robuststance.load_run(folder).save("copy")
    for run in map(robuststance.load_run, (folder, "copy")):
        assert not lost(stored(f"{folder}/run.json"), run.summary())
        assert not lost(stored(f"{folder}/rows.jsonl"), list(run.iter_rows()))


def test_a_run_is_reported_in_every_form():
    command("report steady --gate gate.toml --html r.html --markdown r.md --junit r.xml")
    for name in ("r.html", "r.md", "r.xml"):
        assert "swap:words=2" in Path(name).read_text(encoding="utf-8")
    assert "swap:words=2" in command("report steady")


@pytest.mark.parametrize("gate", ["gate.toml", "starter.toml"])
def test_a_gate_file_passes_its_run_and_stops_a_worse_one(gate):
    assert robuststance.check_gate("steady", gate=gate).passed
    rules = Path(gate).read_text().replace("[audit]\nrelative.min = 90", "")
    Path(gate).write_text(rules)
    assert "tautology" in command(f"gate fragile --gate {gate}", exit_code=1)


def test_each_limit_of_a_gate_file_is_a_rule():
    assert {rule.name for rule in robuststance.check_gate("steady", gate="gate.toml").rules} >= {
        "clean.macro_f1 >= 55",
        "resilience.relative >= 90",
        "attacks.tautology.flip_rate <= 0.4",
        "attacks.swap:words=2.coverage >= 0.9",
        "attacks.search.success_rate <= 0.9",
        "attacks.search.accuracy_by_words.1 >= 5",
        "by.half.*.clean.accuracy >= 40",
        "audit.relative >= 90",
    }


def test_stored_runs_are_gated_against_each_other():
    command("gate steady --baseline fragile")
    assert "tautology" in command("gate fragile --baseline steady", exit_code=1)
    command("gate hardened/comparison/after --baseline hardened/comparison/before", exit_code=1)


@pytest.mark.parametrize(("model", "exit_code"), [("steady", 0), ("fragile", 1)])
def test_a_baseline_is_replayed_and_its_search_run_again(model, exit_code):
    command(f"attack mine.py:{model} reviews.csv --baseline steady --by half --out new", exit_code)
    old, new = (
        only((*VARIANT, "prediction"), [row for row in rows if row["attack"] != "search"])
        for rows in (stored(f"{model}/rows.jsonl"), stored("new/rows.jsonl"))
    )
    assert not lost(old, new)
    old, new = stored(f"{model}/run.json"), stored("new/run.json")
    assert new["attacks"]["search"]["search"]["success_rate"] > 0
    for summary in (old, new):
        del summary["attacks"]["search"]
    assert not lost(only(["clean", "attacks"], [old]), [new])
    assert len(robuststance.compare(["steady", "new"]).runs) == 2


def test_a_comparison_comes_out_the_same():
    new = json.loads(command("compare steady fragile --json --html c.html --latex c.tex"))
    corrected = ["warnings", "intervals", "interval", "ranked_by"]
    assert not lost(stored("comparison.json"), new, ignoring=corrected)
    assert "fragile" in Path("c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("keeps_verdicts", [True, False])
def test_an_audit_goes_on_and_its_sheet_is_read(keeps_verdicts):
    old = stored("steady/audit.json")
    if keeps_verdicts:
        Path("sheet.csv").write_text("".join(Path("sheet.csv").read_text().splitlines(True)[:2]))
    else:
        Path("steady/audit.json").unlink()
    command("audit steady --import sheet.csv")
    assert not lost(old, stored("steady/audit.json"), ignoring=["intervals"])
    assert not lost(old["attacks"], robuststance.load_run("steady").summary()["audit"]["attacks"])


def test_a_variant_file_is_replayed_and_scored():
    command("attack mine.py:steady reviews.csv --limit 12 --variants variants.jsonl --out new")
    figures = only(["clean", "attacks", "resilience"], [stored("variants.run.json")])
    assert not lost(only(VARIANT, stored("variants.jsonl")), stored("new/rows.jsonl"))
    assert not lost(figures, [stored("new/run.json")])

    assert not lost(figures, [score_with_answers("variants.jsonl", "new")])


def test_a_suite_file_and_its_plugins_make_the_same_variants():
    command("perturb reviews.csv --suite suite.toml --limit 12 --out new.jsonl")
    assert not lost(only(VARIANT, stored("variants.jsonl")), stored("new.jsonl"))


@pytest.mark.parametrize("name", ["trained", "hardened", "adapter"])
def test_a_trained_model_gives_the_same_answers(name):
    examples = read_dataset("stance.csv").examples[:4]
    model = robuststance.load_model(name, precision="fp32")
    predictions = model([(example.target, example.text) for example in examples])
    for old, new in zip(stored("answers.json")[name], predictions, strict=True):
        assert dict(new.probabilities) == pytest.approx(old, abs=1e-4)


def test_a_finished_training_is_recognised():
    weights = Path("trained/model.safetensors").stat().st_mtime_ns
    report = robuststance.train_stance(
        "stance.csv", base="base", out="trained", epochs=30, learning_rate=0.02, precision="fp32"
    )
    assert not lost(stored("trained/training.json"), report)
    assert Path("trained/model.safetensors").stat().st_mtime_ns == weights


@pytest.mark.parametrize("attacks", [["spelling", "negation"], None])
def test_a_finished_hardening_is_recognised(attacks):
    # The record names its base by a shortened path, which changed the base's fingerprint.
    report = stored("hardened/training.json")
    report["job"]["sources"]["model"] = find_checkpoint("trained", None, None).fingerprint
    Path("hardened/training.json").write_text(json.dumps(report))
    weights = Path("hardened/model.safetensors").stat().st_mtime_ns
    options = {"out": "hardened", "attacks": attacks, "precision": "fp32"}
    robuststance.harden("trained", "stance.csv", **options)
    assert Path("hardened/model.safetensors").stat().st_mtime_ns == weights
    with pytest.raises(robuststance.InputError, match=r"differs in: noisy\."):
        robuststance.harden("trained", "stance.csv", noisy=1, **options)


def test_a_hardening_report_agrees_with_its_runs():
    report = stored("hardened/comparison/hardening.json")
    folders = {when: f"hardened/comparison/{when}" for when in ("before", "after")}
    for when, folder in folders.items():
        summary = robuststance.load_run(folder).summary()
        assert summary["clean"]["score"] == report["changes"][0][when]
        assert set(summary["attacks"]) == set().union(*report["groups"].values())
    assert len(robuststance.compare(folders.values()).summary()["pairs"]) == 1
