"""Classifiers of every kind behind one interface."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robuststance.classifiers.options import ModelOptions

if TYPE_CHECKING:
    from robuststance.classifiers.model import Model, load_classifier

__all__ = ["Model", "ModelOptions", "load_classifier"]


def __getattr__(name: str) -> Any:
    # Imported on first use, since `--help` needs the options alone.
    if name in __all__:
        return getattr(import_module(f"{__name__}.model"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
