"""Tells one version of the attacks from another, with no number that someone must raise."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

from robuststance.files import ATTACK_DATA


@cache
def attack_code() -> str:
    """A digest of all that decides which variants are made, and how a search goes."""
    source = Path(str(files("robuststance")))
    folders = *(source / part for part in ("attacks", "checks", "text", "engine")), ATTACK_DATA
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*.*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
