import json
import subprocess
import sys

from support import ROOT


def validity(*arguments):
    command = [sys.executable, ROOT / "benchmarks" / "validity.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_sample_of_successes_is_blind_and_its_record_holds_no_text(tmp_path):
    rows = [
        {"id": number, "text": f"Movie {number} is a good one to see", "label": "yes"}
        | {"variant": f"Film {number} is a good one to see", "attack": "secret", "expected": "yes"}
        | {"clean_prediction": "yes", "prediction": "no" if number % 2 else "yes"}
        for number in range(40)
    ]
    saved, folder, verdicts = tmp_path / "rows.jsonl", tmp_path / "sample", tmp_path / "verdicts"
    saved.write_text("".join(json.dumps(row) + "\n" for row in rows))
    drawing = "draw", tmp_path, "--set", "sst2", "--rows", "secret", saved, "--seed", 3
    assert validity(*drawing, "--size", 8, "--out", folder).returncode == 0
    assert "drawn once" in validity(*drawing, "--out", folder).stderr
    sheet = (folder / "sheet-1.jsonl").read_text()
    assert "secret" not in sheet
    answers = [
        {"id": pair["id"], "label": "same"}
        | {"natural": pair["variant"] == pair["original"].replace("Movie", "Film")}
        for pair in map(json.loads, sheet.splitlines())
    ]
    next(answer for answer in answers if answer["natural"])["label"] = "unclear"

    scoring = "score", folder, verdicts, "--out", tmp_path
    verdicts.write_text("\n".join(map(json.dumps, answers[1:])))
    assert "1 pairs have no verdict" in validity(*scoring).stderr
    verdicts.write_text("\n".join(map(json.dumps, answers)))
    assert validity(*scoring).returncode == 0
    written = (tmp_path / "sst2" / "secret.json").read_text()
    record = json.loads(written)
    counts = [record[name] for name in ("drawn", "valid", "known_bad", "known_bad_caught")]
    assert counts == [8, 7, 2, 2]
    assert all(pair["row"] % 2 for pair in record["pairs"])
    assert (record["seed"], record["labels"]) == (3, "model-labelled")
    assert "good one" not in written
