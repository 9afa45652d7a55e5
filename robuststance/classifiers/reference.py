"""The reference models that ship with the package."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path


def reference_models() -> dict[str, Path]:
    """The folder of each, by its name."""
    root = Path(str(files("robuststance.model_data")))
    return {weights.parent.name: weights.parent for weights in sorted(root.glob("*/*.safetensors"))}


def find_reference(name: str) -> Path | None:
    """A reference model's folder. A folder of the user's with the same name comes first."""
    if Path(name).name != name or Path(name).is_dir():
        return None
    return reference_models().get(name)
