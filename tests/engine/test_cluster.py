import os
import socket
import threading

import pytest
from distributed import LocalCluster
from subjects import broken, keyword_odds
from support import REVIEWS, subject

from robuststance import InputError, ModelError, evaluate, load_model
from robuststance.engine import cluster

ATTACKS = ["spelling", "synonym", "negation", "search:queries=15"]


def test_a_worker_killed_mid_run_loses_and_doubles_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("DEATH_MARKER", str(tmp_path / "died"))
    environment = dict(os.environ)
    spread = evaluate(subject("dies_once"), REVIEWS, ATTACKS, workers=2)
    assert dict(os.environ) == environment
    assert (tmp_path / "died").exists()
    single = evaluate(subject("dies_once"), REVIEWS, ATTACKS)
    assert list(spread.iter_rows()) == list(single.iter_rows())
    assert spread.summary() == single.summary()


@pytest.fixture(scope="module")
def running():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as started:
        yield started


def test_it_joins_a_cluster_and_passes_on_the_models_errors(running):
    address = running.scheduler_address
    joined = evaluate(keyword_odds, REVIEWS, ATTACKS, scheduler=address)
    with pytest.raises(ModelError, match="out of cheese"):
        evaluate(broken, REVIEWS, ["swap"], scheduler=address)
    assert list(joined.iter_rows()) == list(evaluate(keyword_odds, REVIEWS, ATTACKS).iter_rows())


def test_a_worker_with_other_code_is_refused(running, tmp_path, monkeypatch):
    address, file = running.scheduler_address, tmp_path / "mine.py"
    file.write_text("predict = lambda texts: ['positive'] * len(texts)")
    model = load_model(f"{file}:predict", labels=["negative", "positive"])
    file.write_text("predict = lambda texts: ['negative'] * len(texts)")
    with pytest.raises(InputError, match=r"other contents in .*mine\.py"):
        evaluate(model, REVIEWS, ["swap"], scheduler=address)
    monkeypatch.setattr(cluster, "__version__", "99.0")
    with pytest.raises(InputError, match=r"On a worker robuststance is \d.*here 99\.0"):
        evaluate(keyword_odds, REVIEWS, ["swap"], scheduler=address)


def test_a_run_ends_when_its_last_worker_has_gone(running, monkeypatch, caplog):
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_LOOKS", 0.1)
    monkeypatch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 0.3)

    def never(texts):
        threading.Event().wait()

    def progress(stage, done, total):
        running.scale(0)

    with pytest.raises(ModelError, match="No worker is left"):
        evaluate(never, REVIEWS, ["swap"], scheduler=running.scheduler_address, progress=progress)
    assert "No worker is left. Waiting" in caplog.text


def test_the_wait_for_a_first_worker_ends():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, **local) as empty,
        pytest.raises(ModelError, match=r"within 0\.3 s"),
    ):
        evaluate(keyword_odds, REVIEWS, ["swap"], scheduler=empty.scheduler_address, timeout=0.3)


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            evaluate(keyword_odds, REVIEWS, ["swap"], scheduler=address)
