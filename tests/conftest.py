import pytest


@pytest.fixture(autouse=True)
def own_prediction_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's prediction cache; downloaded models stay where they are."""
    from huggingface_hub.constants import HF_HOME

    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
