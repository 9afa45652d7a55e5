"""The reference models that ship with the package."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path

PARAPHRASER = Path(str(files("robuststance.model_data"))) / "paraphraser"
"""It writes the variants of `rewrite`, and is no classifier."""


def reference_models() -> dict[str, Path]:
    """The folder of each, by its name."""
    root = Path(str(files("robuststance.model_data")))
    folders = (weights.parent for weights in sorted(root.glob("*/*.safetensors")))
    return {folder.name: folder for folder in folders if folder != PARAPHRASER}


def find_reference(name: str) -> Path | None:
    """A reference model's folder. A folder of the user's with the same name comes first."""
    if Path(name).name != name or Path(name).is_dir():
        return None
    return reference_models().get(name)
