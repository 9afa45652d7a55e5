"""Each kind of run that 137d901 stored opens whole, and still gates, compares and replays."""

import json
import tomllib
from pathlib import Path

import pytest
from release.stored_files import VARIANT, command, lost, narrowed, only, score_with_answers, stored

import robuststance

pytestmark = pytest.mark.usefixtures("released")

RELEASE = "137d901"
RECIPES = tomllib.loads((Path(__file__).parent / RELEASE / "runs.toml").read_text())
WHOLE = [name for name in RECIPES if name != "interrupted"]
WITHOUT_SEARCH = [name for name in WHOLE if name != "search"]
FIGURES = ["clean", "attacks", "resilience", "worst_attack", "intervals", "breakdowns"]
SEARCH = "search:queries=30,words=2,using=swap/drop"


def misled(name):
    """137d901 chose the attacks behind two rates by their names, which mislead in one run."""
    return ["frame_flip_rate", "rewording_flip_rate"] if name == "renamed" else []


def attack(name, options, exit_code=0, **changes):
    """Runs the model of a stored run on its data again."""
    line = "attack mine.py:{model} {data} --limit {rows} {flags}".format(**RECIPES[name] | changes)
    return command(f"{line} {options}", exit_code)


@pytest.mark.parametrize("name", RECIPES)
def test_a_run_opens_whole_and_can_be_saved_again(name):
    robuststance.load_run(name).save("copy")
    for run in map(robuststance.load_run, (name, "copy")):
        assert not lost(stored(f"{name}/run.json"), run.summary(), misled(name))
        assert not lost(stored(f"{name}/rows.jsonl"), list(run.iter_rows()))


@pytest.mark.parametrize("name", RECIPES)
def test_a_run_is_reported_in_every_form(name):
    command(f"report {name} --html r.html --markdown r.md")
    reports = [Path(file).read_text(encoding="utf-8") for file in ("r.html", "r.md")]
    for report in (*reports, command(f"report {name}")):
        for each in stored(f"{name}/run.json")["attacks"]:
            assert each.partition(":")[0] in report


@pytest.mark.parametrize("name", WITHOUT_SEARCH)
def test_a_run_is_held_to_a_ceiling(name):
    rate = stored(f"{name}/run.json")["resilience"]["flip_rate"]
    command(f"gate {name} --max-flip-rate {rate + 0.01:.3f}")
    command(f"gate {name} --max-flip-rate {rate - 0.01:.3f} --junit r.xml", exit_code=1)
    assert Path("r.xml").read_text(encoding="utf-8").count("<failure") == 1


@pytest.mark.parametrize("name", WHOLE)
def test_a_run_passes_a_gate_file_made_from_it(name):
    command(f"gate --init {name}")
    assert robuststance.check_gate(name, gate="gate.toml").passed


def test_a_search_is_held_to_a_ceiling():
    for ceiling, exit_code in ((0.5, 0), (0.4, 1)):
        Path("gate.toml").write_text(f'[attacks."{SEARCH}"]\nsuccess_rate.max = {ceiling}\n')
        command("gate search --gate gate.toml", exit_code)


def test_an_interrupted_run_never_passes():
    robuststance.load_run("interrupted").save("copy")
    attack("interrupted", "-a repeat --out whole", model="unstopped", rows=200)
    command("gate whole --max-flip-rate 5%")
    for folder in ("interrupted", "copy"):
        assert "interrupted" in command(f"gate {folder} --max-flip-rate 5%", exit_code=1)
        assert "interrupted" in command(f"gate {folder} --baseline whole", exit_code=1)


def test_stored_scores_are_decided_at_another_threshold():
    command("gate thresholds --max-flip-rate 50%")
    command("gate thresholds --max-flip-rate 50% --threshold toxic=0.99", exit_code=1)


def test_stored_runs_are_gated_against_each_other():
    command("gate normalized --baseline only")
    assert "spaced" in command("gate only --baseline normalized", exit_code=1)
    attack("only", "--baseline normalized", exit_code=1)


def test_a_comparison_comes_out_the_same():
    new = json.loads(command("compare only normalized --json --html c.html --latex c.tex"))
    assert not lost(stored("comparison.json"), new)
    assert "spaced" in Path("c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", WHOLE)
def test_a_baseline_is_replayed_and_compared(name):
    attack(name, f"--baseline {name} --out new")
    old, new = stored(f"{name}/run.json"), stored("new/run.json")
    assert not lost(stored(f"{name}/rows.jsonl"), stored("new/rows.jsonl"))
    if name == "dutch":
        old["settings"]["language"] = str(Path("nl").resolve())
    assert not lost(only([*FIGURES, "settings"], [old]), [narrowed(new, old)], misled(name))
    assert len(robuststance.compare([name, "new"]).summary()["pairs"]) == 1


@pytest.mark.parametrize("name", WHOLE)
def test_a_baseline_makes_its_attacks_anew_for_new_rows(name):
    known = RECIPES[name]["rows"]
    attack(name, f"--baseline {name} --out grown", rows=2 * known)
    attack(name, f"{RECIPES[name]['attacks']} --out fresh", rows=2 * known)
    grown, fresh = (
        only(VARIANT, [row for row in stored(f"{folder}/rows.jsonl") if row["id"] >= known])
        for folder in ("grown", "fresh")
    )
    assert grown == fresh
    assert any(row["status"] == "valid" for row in grown)
    old = stored(f"{name}/rows.jsonl")
    assert not lost(only(VARIANT, old), stored("grown/rows.jsonl")[: len(old)])


def test_a_baseline_makes_the_built_in_attacks_of_a_suite_file_without_being_told():
    built_in = Path("suite.toml").read_text().rpartition("[[attacks]]")[0]
    Path("suite.toml").write_text(built_in)
    attack("renamed", "--baseline renamed --out grown", rows=10, flags="")
    new_rows = [row for row in stored("grown/rows.jsonl") if row["id"] >= 8]
    made = {row["attack"] for row in new_rows if row["status"] == "valid"}
    assert made >= {"paraphrase", "opener", "slips:words=1", "slips:words=2"}
    assert "sign-off" not in made


def test_a_variant_file_is_replayed_and_scored():
    attack("multi-label", "--variants variants.jsonl --out new", rows=8, flags="--multi-label")
    figures = only(FIGURES, [stored("variants.run.json")])
    assert not lost(only(VARIANT, stored("variants.jsonl")), stored("new/rows.jsonl"))
    assert not lost(figures, [narrowed(stored("new/run.json"), figures[0])])

    scored = score_with_answers("variants.jsonl", "new")
    assert not lost(only(["attacks", "resilience"], figures), [scored])


@pytest.mark.parametrize("name", ["dutch", "renamed"])
def test_a_language_folder_and_a_suite_file_make_the_same_variants(name):
    command(
        "perturb {data} --limit {rows} {flags} {attacks} --out new.jsonl".format(**RECIPES[name])
    )
    old, new = stored(f"{name}/rows.jsonl"), stored("new.jsonl")
    assert [row["attack"] for row in old] == [row["attack"] for row in new]
    # The rules of `paraphrase` and the templates of `frame` have changed, as the changelog says.
    changed = "paraphrase:frames=false", "opener"
    old, new = ([r for r in rows if r["attack"] not in changed] for rows in (old, new))
    assert not lost(only(VARIANT, old), new)


def test_a_run_that_counted_the_rows_that_only_spares_opens_with_its_figures_mended():
    rows = stored("unlabelled-only/rows.jsonl")
    assert stored("unlabelled-only/run.json")["attacks"]["swap"]["coverage"] > 1
    robuststance.load_run("unlabelled-only").save("copy")
    run = robuststance.load_run("copy")
    assert not lost(rows, list(run.iter_rows()))
    assert run.attacks["swap"].coverage.value == 1
    assert run.tested_rows == sum(not row.get("spared") for row in rows)
    command("report unlabelled-only --html r.html")
