import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The working directory, holding a copy of the files that 0.1.0 wrote."""
    folder = shutil.copytree(Path(__file__).parent / "0.1.0", tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder
