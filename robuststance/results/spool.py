"""A run's rows as JSON lines in a private temporary file, so that memory stays small."""

from __future__ import annotations

import hashlib
import tempfile
import threading
import weakref
from collections.abc import Iterator

from robuststance.core import RobustStanceError

CHUNK_BYTES = 1 << 20
_IN_MEMORY_BYTES = 8 << 20


class Spool:
    """Written to the end, then read any number of times."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._digest = hashlib.sha256()
        self._lock = threading.Lock()

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def write(self, content: bytes) -> None:
        self._digest.update(content)
        try:
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise RobustStanceError(
                f"Cannot keep the run's rows in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def lines(self) -> Iterator[bytes]:
        position = 0
        while True:
            with self._lock:
                self._file.seek(position)
                lines = self._file.readlines(CHUNK_BYTES)
                position = self._file.tell()
            if not lines:
                return
            yield from lines
