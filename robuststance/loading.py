"""Objects that users name as `FILE.py:NAME` or `package.module:NAME`."""

from __future__ import annotations

import hashlib
import importlib
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from robuststance.core import InputError

_REFERENCE = re.compile(r"(?P<source>.+\.py|[^\W\d][\w.]+):(?P<name>[^\W\d][\w.]*)")

loaded_code: dict[str, str] = {}
"""A hash of each file or module that a user has named, by which two processes can be compared."""


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def load_object(reference: str) -> object:
    """Runs the user's file, or imports their module, once in each process."""
    source, _, name = reference.rpartition(":")
    try:
        found: object = _run_file(Path(source)) if source.endswith(".py") else _import(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{source} failed to load: {type(error).__name__}: {error}") from error
    for part in name.split("."):
        if not hasattr(found, part):
            known = ", ".join(key for key in dir(found) if not key.startswith("_")) or "nothing"
            raise InputError(f"{source} has no '{name}'. It defines: {known}.")
        found = getattr(found, part)
    return found


def _import(module: str) -> ModuleType:
    # `python -m` finds modules in the working folder; a console script does not by itself.
    if "" not in sys.path:
        sys.path.append("")
    found = importlib.import_module(module)
    if (file := getattr(found, "__file__", None)) and Path(file).is_file():
        loaded_code[module] = hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return found


def _run_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    path = path.resolve()
    loaded_code[str(path)] = hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()
    name = f"robuststance_user_{loaded_code[str(path)][:12]}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
