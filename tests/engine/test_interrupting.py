"""Ctrl-C in `evaluate` with a folder and a limit."""

import pytest

from robuststance import InputError, evaluate, load_run

ROWS = [{"text": f"{x}_{n} arrived today", "label": x} for n, x in enumerate(["pos", "neg"] * 150)]


def steady(texts):
    return ["pos" if "pos_" in text else "neg" for text in texts]


def stopped(texts):
    if any("_298 " in text for text in texts):
        raise KeyboardInterrupt
    return steady(texts)


def test_the_finished_rows_are_saved_and_never_replace_a_whole_run(tmp_path):
    evaluate(steady, ROWS, "tautology", out=tmp_path / "whole")
    for folder, rows in ("part", 200), ("whole", 300):
        with pytest.raises(KeyboardInterrupt):
            evaluate(stopped, ROWS, "tautology", out=tmp_path / folder, max_flip_rate=0)
        assert load_run(tmp_path / folder).summary()["data"]["rows"] == rows


def test_an_interrupted_baseline_is_refused_before_the_model_is_asked(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        evaluate(stopped, ROWS, "tautology", out=tmp_path)
    asked = []
    with pytest.raises(InputError, match="baseline is a run that was interrupted"):
        evaluate(lambda texts: asked.append(texts) or steady(texts), ROWS, baseline=tmp_path)
    assert not asked
