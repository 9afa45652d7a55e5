import json
import re
import runpy
import tomllib

from support import ROOT, STANCE

BENCHMARKS = ROOT / "benchmarks"
MODELS = """
import csv
GOLD = {{row["text"]: row["label"] for row in csv.DictReader(open({data!r}, encoding="utf-8"))}}

def by_heart(texts):
    return [GOLD.get(text, "favor") for text in texts]

def constant(texts):
    return ["favor"] * len(texts)
"""


def trigrams(templates):
    pieces = [piece for template in templates for piece in template.lower().split("{text}")]
    sentences = [re.findall(r"[\w']+", piece) for piece in pieces]
    return {tuple(words[n : n + 3]) for words in sentences for n in range(len(words) - 2)}


def test_the_wordings_kept_for_testing_are_unlike_those_trained_on():
    frames = tomllib.loads((BENCHMARKS / "hardening_frames.toml").read_text())["attacks"]
    paths = (ROOT / "attacks" / "templates").glob("*.toml")
    banks = [tomllib.loads(path.read_text()) for path in paths if path.stem != "phrases"]
    banked = trigrams(line for bank in banks for line in bank["seen"] + bank["unseen"])
    assert len(banked) > 500
    new = trigrams(line for attack in frames for line in attack["templates"])
    assert not banked & new

    paths = (ROOT / "attacks" / "templates" / "training").glob("*.toml")
    trained = trigrams(line for p in paths for line in tomllib.loads(p.read_text())["templates"])
    assert len(trained) > 2000
    assert not trained & (new | trigrams(line for bank in banks for line in bank["unseen"]))


def test_a_model_with_one_answer_meets_only_the_targets_for_stability(tmp_path, monkeypatch):
    models, figures = tmp_path / "models.py", tmp_path / "figures.json"
    models.write_text(MODELS.format(data=str(STANCE)))
    arguments = [f"{models}:constant", f"{models}:by_heart", str(STANCE), "--rows=20"]
    monkeypatch.setattr("sys.argv", ["hardening.py", *arguments, f"--json={figures}"])
    runpy.run_path(str(BENCHMARKS / "hardening.py"), run_name="__main__")
    assert {
        found["name"]: found["met"] for found in json.loads(figures.read_text())["targets"]
    } == {
        "clean, score": False,
        "default suite, flip rate": True,
        "new framing, flip rate": True,
        "unseen templates, sensitivity": False,
        "paper suite, relative resilience": True,
    }
