"""A baseline's plan is taken over whole, and runs no code of its own."""

from pathlib import Path

import pytest

from robuststance import InputError, check_gate, evaluate

PLUGIN = """
import pathlib
pathlib.Path("ran").touch()
def sign(text): return text + " Thanks."
def one_word(old, new):
    return "two words" if "arrived" not in new and "yesterday" not in new else None
"""
SEARCH = "search:using=swap"


def rows(count):
    labels = [("pos", "neg")[n % 2] for n in range(count)]
    return [{"text": f"{x}_{n} arrived yesterday", "label": x} for n, x in enumerate(labels)]


def needs_one_word(texts):
    holds = ["arrived" in text or "yesterday" in text for text in texts]
    return [("neg", "pos")[t.startswith("pos") == ok] for t, ok in zip(texts, holds, strict=True)]


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Calling it gives the file new content, which would be run anew."""
    monkeypatch.chdir(tmp_path)
    Path("plug.py").write_text(PLUGIN)

    def renew():
        Path("plug.py").write_text(PLUGIN + "# changed")
        Path("ran").unlink()

    return renew


def test_a_model_passes_its_own_baseline_with_the_checks_of_its_search(plugin):
    base = evaluate(needs_one_word, rows(60), SEARCH, checks="plug.py:one_word")
    assert base.summary()["settings"]["checks"] == ["plug.py:one_word"]
    plugin()
    with pytest.raises(InputError, match=r"add --check plug\.py:one_word"):
        evaluate(needs_one_word, rows(60), baseline=base)
    assert not Path("ran").exists()
    again = evaluate(needs_one_word, rows(60), baseline=base, checks="plug.py:one_word")
    assert again.summary()["attacks"][SEARCH]["search"]["success_rate"] == 0
    assert check_gate(again, baseline=base).passed


def test_a_stored_search_runs_a_plugin_only_if_the_command_names_it(plugin):
    spec = f"{SEARCH},check=plug.py:one_word"
    base = evaluate(needs_one_word, rows(60), spec)
    plugin()
    with pytest.raises(InputError, match=r"needs plug\.py:one_word.* add -a"):
        evaluate(needs_one_word, rows(60), baseline=base)
    assert not Path("ran").exists()
    assert check_gate(evaluate(needs_one_word, rows(60), spec, baseline=base), baseline=base).passed


@pytest.mark.parametrize("count", [60, 70])
def test_a_stored_suite_loads_no_plugin(plugin, count, caplog):
    Path("s.toml").write_text(f'format = 1\nattacks = ["plug.py:sign", "{SEARCH}"]')
    base = evaluate(needs_one_word, rows(60), suite="s.toml")
    plugin()
    again = evaluate(needs_one_word, rows(count), baseline=base)
    assert not Path("ran").exists()
    assert check_gate(again, baseline=base).passed
    assert ("add --suite s.toml" in caplog.text) == (count > 60)


def test_old_rows_keep_their_variants_and_new_ones_get_their_own():
    base = evaluate(needs_one_word, rows(60), "swap", seed=3, draws=2)
    grown = rows(80)[:9:-1]
    again = evaluate(needs_one_word, grown, baseline=base)
    fresh = evaluate(needs_one_word, grown, "swap", seed=3, draws=2)
    assert list(again.iter_rows()) == list(fresh.iter_rows())
    assert check_gate(again, baseline=base).passed


def test_flags_that_a_baseline_overrules_are_named(caplog):
    base = evaluate(needs_one_word, rows(60), "swap", draws=3)
    flags = {"seed": 7, "draws": 3, "window": 2, "protect": "arrived", "checks": "same-letters"}
    evaluate(needs_one_word, rows(60), baseline=base, **flags)
    assert "Ignored --seed, --window, --protect, --check:" in caplog.text


def test_a_baseline_remembers_the_keys_of_its_suite_file(plugin):
    Path("s.toml").write_text(
        """attacks = [
            { name = "slips", use = "replace", keyboard = "azerty", words = [1, 2], tries = 1 },
            { name = "opener", templates = ["Well, {text}"], checks = ["same-negators"] },
            { use = "search", queries = 5, using = ["swap", { use = "drop", words = 2 }] },
        ]"""
    )
    evaluate(needs_one_word, rows(60), suite="s.toml", out="base")
    fresh = evaluate(needs_one_word, rows(70), suite="s.toml")
    Path("s.toml").unlink()
    again = evaluate(needs_one_word, rows(70), baseline="base")
    assert list(again.iter_rows()) == list(fresh.iter_rows())
    assert again.spec == fresh.spec


def test_a_run_stores_none_of_a_plugins_keys_from_a_suite_file(plugin):
    Path("keyed.py").write_text("def sign(text, token): return text + ' Thanks.'")
    table = '{ use = "keyed.py:sign", token = "s3cret" }'
    Path("s.toml").write_text(f'attacks = [{table}, {{ use = "search", using = [{table}] }}]')
    evaluate(needs_one_word, rows(60), suite="s.toml", out="run")
    assert "s3cret" not in Path("run/run.json").read_text()
