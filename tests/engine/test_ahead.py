import loky
import pytest
from support import STANCE

from robuststance import evaluate, perturb
from robuststance.engine import ahead, job


@pytest.fixture
def pools(monkeypatch):
    """Even a small test set is shared out; the list holds the pools that were started."""
    started, real = [], loky.ProcessPoolExecutor
    monkeypatch.setattr(ahead, "_FEWEST_VARIANTS", 0)
    monkeypatch.setattr(job, "_FIRST_SHARD_ROWS", 8)
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        loky, "ProcessPoolExecutor", lambda *a, **k: started.append(real(*a, **k)) or started[-1]
    )
    return started


def test_helpers_make_the_same_variants_in_the_same_order(pools, monkeypatch):
    shared = list(perturb(STANCE))
    assert len(pools) == 1
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    assert shared == list(perturb(STANCE))
    assert len(pools) == 1


def test_helpers_that_start_early_work_with_the_prepared_attacks(pools, monkeypatch):
    def rows():
        run = evaluate(lambda texts: ["favor"] * len(texts), STANCE, "synonym:vocabulary=2")
        return list(run.iter_rows())

    shared = rows()
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    assert shared == rows()
    assert len(pools) == 1


def test_a_users_own_code_stays_in_their_process(pools):
    seen = []
    rows = list(perturb(STANCE, "swap", checks=[lambda old, new: seen.append(old)]))
    assert len(seen) >= len(rows) - 5
    assert not pools


def test_a_users_attack_stays_in_their_process(pools):
    rows = list(perturb(STANCE, ["swap", lambda text: f"{text} Thanks."]))
    assert any((row["variant"] or "").endswith("Thanks.") for row in rows)
    assert not pools


def test_a_built_in_check_of_one_attack_goes_to_the_helpers(pools, monkeypatch):
    shared = list(perturb(STANCE, "drop:check=same-letters"))
    assert len(pools) == 1
    monkeypatch.setattr(loky, "cpu_count", lambda: 1)
    assert shared == list(perturb(STANCE, "drop:check=same-letters"))
