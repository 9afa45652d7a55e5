import csv
import json
import re

import openpyxl
import pytest
from click.testing import CliRunner
from pytest import approx
from run_support import attack_settings, balanced, make_run, wrong_at

from robuststance.cli.main import main
from robuststance.core import InputError
from robuststance.gate.checking import check_gate
from robuststance.results.audit import Audit
from robuststance.results.run import load_run
from robuststance.results.stats.intervals import wilson

GOLD = balanced(100)
FORMULAS = ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", "  =1", "a;=1", 'a";"=1', "＝1", "\x1b[31m[red]"]


@pytest.fixture
def folder(tmp_path):
    answers = {
        "mild": [*GOLD[:80], *[{"status": "rejected"}] * 20],
        "harsh": wrong_at(GOLD, range(40)),
        "negation": GOLD,
    }
    make_run(GOLD, GOLD, answers, attacks={"negation": attack_settings("flip")}).save(
        tmp_path / "run"
    )
    return tmp_path / "run"


def audit(*arguments, typed=None):
    return CliRunner().invoke(main, ["audit", *map(str, arguments)], input=typed)


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def write_sheet(path, records, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(records[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(records)


def test_wilson_interval():
    assert wilson(90, 100) == approx((0.8256, 0.9448), abs=0.0001)


def test_the_sample_is_seeded_mixed_and_of_scored_variants(folder):
    sample = Audit(folder).sample
    assert sample(10) == sample(10) != sample(10, seed=1)
    assert {item.key for item in sample(10)} < {item.key for item in sample(20)}
    assert len({item.row["attack"] for item in sample(10)[:10]}) > 1
    assert len(sample(1000)) == 280


def test_audited_ratios_reweight_resilience_and_are_stored(folder, tmp_path):
    opened = Audit(folder)
    verdicts = {"mild": ["same"] * 20, "harsh": ["same", "broken", "opposite", "broken"] * 5}
    verdicts["negation"] = ["opposite"] * 18 + ["same"] * 2
    opened.record([(item, verdicts[item.row["attack"]].pop()) for item in opened.sample(20)])
    summary = load_run(folder).summary()
    found = summary["audit"]
    ratios = {name: each["correctness"] for name, each in found["attacks"].items()}
    assert ratios == {"mild": 0.8, "harsh": 0.25, "negation": 0.9}
    assert found["resilience"]["relative"] == approx(100 - 40 * 0.25 / 1.05)
    assert summary["resilience"]["relative"] == approx(100 - 40 / 1.8)
    low, high = found["intervals"]["relative"]
    assert 80 < low < 87 < 94 < high < 98
    assert summary["settings"]["correctness"] == ["rules", "audit"]
    assert json.loads((folder / "audit.json").read_text())["resilience"] == found["resilience"]
    (tmp_path / "gate.toml").write_text("audit.relative.min = 90")
    assert check_gate(folder, gate=tmp_path / "gate.toml").passed


def test_a_person_may_overrule_a_check_where_rejected_variants_are_scored(tmp_path):
    answers = [{"prediction": label, "status": "rejected"} for label in GOLD[:50]] + GOLD[50:]
    paper = {"swap": attack_settings(scores_rejected=True)}
    make_run(GOLD, GOLD, {"swap": answers}, attacks=paper).save(tmp_path)
    opened = Audit(tmp_path)
    opened.record([(item, "same") for item in opened.sample(100)])
    assert opened.figures()["attacks"]["swap"]["correctness"] == 1


def test_the_terminal_saves_each_verdict_and_goes_on(folder):
    assert audit(folder, "--sample", 2, typed="s\nwhat\nb\n").exit_code == 0
    assert [each["verdict"] for each in Audit(folder).verdicts.values()] == ["same", "broken"]
    result = audit(folder, "--sample", 2, typed="o\nn\nq\n")
    assert re.findall(r"^(\d) of 6", result.stdout, re.MULTILINE) == ["3", "4", "5"]
    assert "Resilience with the audited ratios" in result.stdout
    assert len(Audit(folder).verdicts) == 3


def test_no_cell_is_a_formula_and_no_escape_reaches_the_terminal(tmp_path):
    columns = {"text": FORMULAS, "target": FORMULAS, "second": FORMULAS}
    make_run(GOLD[:10], GOLD[:10], {"swap": GOLD[:10]}, columns=columns).save(tmp_path)
    sheet = tmp_path / "sheet.csv"
    assert audit(tmp_path, "--export", sheet).exit_code == 0
    cells = [cell for record in read_sheet(sheet) for cell in record.values()]
    assert "'=1+1" in cells
    parts = [part.lstrip(' \t"') for cell in cells for part in cell.split(";")]
    assert not [part for part in parts if part.startswith(tuple("=+-@＝"))]
    shown = audit(tmp_path, typed="n\n" * 10).stdout
    assert "[red]" in shown and "\x1b" not in shown


def test_a_sheet_sorted_and_saved_with_semicolons_reads_back(folder, tmp_path):
    sheet = tmp_path / "sheet.csv"
    audit(folder, "--export", sheet, "--sample", 4)
    records = sorted(read_sheet(sheet), key=lambda record: record["variant"])
    for record in records:
        record["verdict"] = " Same" if "harsh" in record["variant"] else ""
    write_sheet(sheet, records, ";")
    assert audit(folder, "--export", sheet).exit_code == 2
    assert audit(folder, "--import", sheet).exit_code == 0
    found = load_run(folder).summary()["audit"]["attacks"]
    assert {name: each["valid"] for name, each in found.items()} == {"harsh": 4}


def test_a_sheet_edited_in_place_or_saved_as_xlsx_reads_back(folder, tmp_path):
    sheet, workbook = tmp_path / "sheet.csv", openpyxl.Workbook()
    audit(folder, "--export", sheet, "--sample", 2)
    sheet.write_bytes(sheet.read_bytes().replace(b'","","', b'","same","', 1))
    assert audit(folder, "--import", sheet).exit_code == 0
    assert len(Audit(folder).verdicts) == 1
    workbook.active.append(["item", "verdict"])
    for record in read_sheet(sheet):
        workbook.active.append([record["item"], "b"])
    workbook.save(tmp_path / "sheet.xlsx")
    assert audit(folder, "--import", tmp_path / "sheet.xlsx").exit_code == 0
    assert [each["verdict"] for each in Audit(folder).verdicts.values()] == ["broken"] * 6


@pytest.mark.parametrize("fault", [{"verdict": "maybe"}, {"item": "v0", "verdict": "same"}])
def test_a_faulty_sheet_is_refused_with_its_line(folder, tmp_path, fault):
    sheet = tmp_path / "sheet.csv"
    audit(folder, "--export", sheet)
    first, second, *_ = read_sheet(sheet)
    write_sheet(sheet, [first | {"verdict": "same"}, second | fault])
    result = audit(folder, "--import", sheet)
    assert (result.exit_code, "line 3" in result.stderr) == (2, True)
    assert not (folder / "audit.json").exists()


def test_verdicts_on_other_variants_are_never_applied(folder):
    opened = Audit(folder)
    opened.record([(opened.sample(1)[0], "same")])
    make_run(GOLD, GOLD, {"swap": GOLD}).save(folder)
    with pytest.raises(InputError, match="overwritten"):
        opened.record([])
    assert load_run(folder).summary()["audit"] is None
    with pytest.raises(InputError, match="not in this run"):
        Audit(folder)
