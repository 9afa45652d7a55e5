"""The reference models that ship with the package."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path

from robuststance.core import InputError

REFERENCE_NAMES = (
    "stance-baseline",
    "stance-random",
    "stance-random2",
    "stance-hard",
    "stance-hard-easy",
    "stance-hardened",
    "stance-general",
    "s3c-albert",
    "s3c-distilroberta",
    "s3c-hardened",
)


def reference_models() -> dict[str, Path]:
    """The folder of each reference model whose weights are shipped."""
    root = Path(str(files("robuststance.model_data")))
    return {weights.parent.name: weights.parent for weights in sorted(root.glob("*/*.safetensors"))}


def find_reference(name: str) -> Path | None:
    """A reference model's folder. A folder of the user's with the same name comes first."""
    if Path(name).name != name or Path(name).is_dir():
        return None
    shipped = reference_models()
    if name in REFERENCE_NAMES and name not in shipped:
        raise InputError(
            f"This version ships no weights for the reference model {name}. "
            f"It ships: {', '.join(shipped) or 'none'}. `robuststance train` makes your own."
        )
    return shipped.get(name)
