"""How a notebook shows a result. The package fills this in, so results import no reports."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

views: dict[str, Callable[[Any], str]] = {}
"""By kind of result, what renders it as HTML."""
