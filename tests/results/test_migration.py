"""An earlier release's run names its suite file, which may since have gone or been edited."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from support import ROOT

from robuststance import load_run


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/release/137d901", tmp_path / "project"))


@pytest.mark.parametrize("use", ["negation", "search"])
def test_an_attack_that_its_suite_now_defines_otherwise_is_not_made_from_it(use):
    before = load_run("renamed")
    assert before.spec.attacks["opener"].parts
    Path("suite.toml").write_text(f'attacks = [{{ name = "opener", use = "{use}" }}]')
    after = load_run("renamed")
    opener = after.spec.attacks["opener"]
    assert (opener.parts, opener.family, opener.kind) == ((), "other", "keep")
    assert after.flip_rate == before.flip_rate


@pytest.mark.parametrize("suite", ["gone.toml", "x" * 300])
def test_a_search_opens_as_one_where_its_suite_cannot_be_read(suite):
    before = load_run("search")
    (name,) = before.attacks
    for path in Path("search/run.json"), Path("search/rows.jsonl"):
        path.write_text(path.read_text().replace(name, "probe"))
    stored = json.loads(Path("search/run.json").read_text())
    stored["settings"]["suite"] = suite
    stored["fingerprints"]["rows"] = sha256(Path("search/rows.jsonl").read_bytes()).hexdigest()
    Path("search/run.json").write_text(json.dumps(stored))
    assert load_run("search").attacks["probe"] == before.attacks[name]
