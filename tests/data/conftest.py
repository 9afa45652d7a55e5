import json
import logging

import pytest

from robuststance.data import read_dataset


@pytest.fixture
def write(tmp_path):
    """Takes text, bytes, or records, which become JSON or JSON Lines by the file's name."""

    def write(name, content):
        if name.endswith(".jsonl") and isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def rows(caplog):
    """Each text with its label, as `attack` reads them; `perturb` must read the same."""
    caplog.set_level(logging.INFO)

    def rows(source, **options):
        dataset = read_dataset(source, labelled=None, **options)
        assert read_dataset(source, labelled=False, **options) == dataset
        return [(row.text, row.label) for row in dataset.examples]

    return rows
