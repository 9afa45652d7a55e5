"""Training stance and same-side classifiers. torch is imported once the data has been checked."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from robuststance.training.tasks import train_s3c, train_stance

__all__ = ["train_s3c", "train_stance"]


def __getattr__(name: str) -> object:
    # `--help` reads the settings' defaults, and should not wait for the data readers.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("robuststance.training.tasks"), name)
