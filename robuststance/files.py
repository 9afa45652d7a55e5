"""Writing files so that a crash or Ctrl-C leaves the old one or the new one, never a part."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from robuststance.core import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_text(path: StrPath) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` when the block ends without an error."""
    final = Path(path).resolve()
    draft = final.with_name(f".{final.name}.{os.getpid()}.tmp")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        # A lone surrogate has no UTF-8 form; its escape is valid in JSON and visible elsewhere.
        stream = draft.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        try:
            with stream:
                yield stream
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: StrPath, text: str) -> None:
    with atomic_text(path) as stream:
        stream.write(text)
