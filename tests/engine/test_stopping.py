"""Runs that end early: by --within, or by Ctrl-C."""

import json
from itertools import count
from zlib import crc32

import pytest
from click.testing import CliRunner

from robuststance import check_gate, evaluate, load_run
from robuststance.cli.main import main
from robuststance.engine import recording

ROWS = [
    {"text": f"{label}_{n} arrived", "label": label}
    for label, size in [("neg", 4000), ("pos", 1000)]
    for n in range(size)
]


def flips_a_fifth(texts):
    def answer(name, word):
        breaks = word != "arrived" and crc32(name.encode()) % 5 == 0
        return ("neg", "pos")[name.startswith("pos") != breaks]

    return [answer(*text.split()) for text in texts]


def test_a_run_stops_once_the_flip_rate_is_known():
    run = evaluate(flips_a_fifth, ROWS, "swap", within=3)
    summary = run.summary()
    low, high = summary["intervals"]["resilience"]["flip_rate"]
    assert 600 <= summary["data"]["rows"] <= 1200
    assert summary["data"]["labels"]["pos"] == pytest.approx(summary["data"]["rows"] / 5, abs=1)
    assert low < 0.2 < high < low + 0.06
    again = evaluate(flips_a_fifth, ROWS[::-1], baseline=run)
    assert again.summary()["resilience"] == summary["resilience"]
    assert check_gate(again, baseline=run).passed


def test_a_file_that_is_too_small_says_so():
    summary = evaluate(flips_a_fifth, ROWS[3900:4100], "swap", within=1).summary()
    assert summary["data"]["rows"] == 200
    assert any("not to the ± 1 of --within" in warning for warning in summary["warnings"])


def test_ctrl_c_gives_the_figures_so_far_which_pass_no_gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.json").write_text(json.dumps(ROWS[3900:]))
    (tmp_path / "m.py").write_text(
        "def model(texts):\n"
        "    if any('_900 ' in text for text in texts): raise KeyboardInterrupt\n"
        "    return [text[:3] for text in texts]"
    )
    command = "attack m.py:model d.json -a swap --max-flip-rate 100% --out run --json"
    result = CliRunner().invoke(main, command.split())
    assert result.exit_code == 130
    summary = json.loads(result.stdout)
    assert (summary["interrupted"], summary["data"]["rows"]) == (True, 900)
    assert not check_gate(load_run("run"), max_flip_rate=1).passed


@pytest.mark.parametrize(("total", "notices"), [(100, 0), (100_000, 1)])
def test_a_long_run_names_the_way_out_once(total, notices, monkeypatch, caplog):
    caplog.set_level("INFO", "robuststance")
    monkeypatch.setattr(recording.time, "monotonic", count().__next__)
    advance = recording.with_forecast(lambda *_: None)
    for done in range(0, 100, 10):
        advance("Attacking", done, total)
    assert caplog.text.count("--within") == notices
