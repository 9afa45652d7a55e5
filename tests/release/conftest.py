import shutil
from pathlib import Path

import pytest


@pytest.fixture
def released(request, tmp_path, monkeypatch):
    """The working directory, holding a copy of the files that the module's `RELEASE` wrote."""
    folder = shutil.copytree(Path(__file__).parent / request.module.RELEASE, tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder
