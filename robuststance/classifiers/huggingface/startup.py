"""Shortens the seconds that importing torch and transformers takes."""

from __future__ import annotations

import gc
import sys
from importlib import import_module


def import_transformers() -> None:
    """Imports it out of the garbage collector's sight.

    The imports make about a million objects that never die. The collector would walk them again
    and again as they are made, during the run, and at exit.
    """
    if "transformers.modeling_utils" in sys.modules:
        return
    # Frozen cycles are never freed, and a caller who already uses torch may hold large ones.
    may_freeze = "torch" not in sys.modules
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        import_module("transformers.modeling_utils")
        import_module("transformers.models.auto.tokenization_auto")
        if may_freeze:
            gc.freeze()
    finally:
        if was_enabled:
            gc.enable()
