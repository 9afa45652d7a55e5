import socket

import pytest
from distributed import LocalCluster
from subjects import broken, keyword_odds
from support import REVIEWS, subject

from robuststance import InputError, ModelError, evaluate
from robuststance.engine import cluster

ATTACKS = ["spelling", "synonym", "negation", "search:queries=15"]


def test_a_worker_killed_mid_run_loses_and_doubles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("DEATH_MARKER", str(tmp_path / "died"))
    spread = evaluate(subject("dies_once"), REVIEWS, ATTACKS, workers=2)
    assert (tmp_path / "died").exists()
    single = evaluate(subject("dies_once"), REVIEWS, ATTACKS)
    assert list(spread.iter_rows()) == list(single.iter_rows())
    assert spread.summary() == single.summary()


def test_it_joins_a_cluster_and_passes_on_the_models_errors():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as running:
        address = running.scheduler_address
        joined = evaluate(keyword_odds, REVIEWS, ATTACKS, scheduler=address)
        with pytest.raises(ModelError, match="out of cheese"):
            evaluate(broken, REVIEWS, ["swap"], scheduler=address)
    assert list(joined.iter_rows()) == list(evaluate(keyword_odds, REVIEWS, ATTACKS).iter_rows())


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            evaluate(keyword_odds, REVIEWS, ["swap"], scheduler=address)
