"""Reading the package's data, and writing files so that a crash never leaves a part of one."""

from __future__ import annotations

import errno
import gzip
import os
import stat
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TextIO, TypeVar

from robuststance.core import InputError, RobustStanceError

StrPath = str | os.PathLike[str]
T = TypeVar("T")

ATTACK_DATA = Path(str(files("robuststance.attack_data")))
_DESCRIPTORS = "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"
_saving = threading.RLock()


def read_attack_data(path: Path, parse: Callable[[str], T]) -> T:
    """A word list, lexicon or table of the package, or of a user's language folder."""
    try:
        content = path.read_bytes()
        if not content:
            raise EOFError("it is empty")
        return parse(
            (gzip.decompress(content) if path.suffix == ".gz" else content).decode("utf-8-sig")
        )
    except (OSError, EOFError, zlib.error, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        if not path.is_relative_to(ATTACK_DATA):
            raise InputError(f"Cannot read {path}: {cause}.") from error
        raise RobustStanceError(
            f"{path}, a file of robuststance itself, is missing or damaged ({cause}). "
            "Reinstall robuststance."
        ) from error


@contextmanager
def atomic_text(path: StrPath) -> Iterator[TextIO]:
    """A UTF-8 stream whose content replaces `path` when the block ends without an error.

    The file keeps its mode and owner. A pipe or a device is written into.
    """
    with explaining_writes(path):
        if is_stream(path):
            # A reader that has seen enough is no failure.
            with suppress(BrokenPipeError), _open(path, os.O_APPEND) as stream:
                yield stream
            return
        final = Path(path).resolve()
        final.parent.mkdir(parents=True, exist_ok=True)
        old = final.stat() if final.exists() else None
        draft = _draft(final)
        try:
            with _open(draft, os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666) as stream:
                yield stream
            if old:
                with suppress(OSError, AttributeError):
                    os.chown(draft, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with atomic_text(path) as stream:
        stream.write(text)


def is_stream(path: StrPath) -> bool:
    """Whether it is written into and not replaced, as a pipe or /dev/stdout is."""
    place = Path(path)
    special = place.exists() and not place.is_file() and not place.is_dir()
    return special or place.as_posix().startswith(_DESCRIPTORS)


def check_writable(path: StrPath) -> None:
    """Raises before the work what `atomic_text` would raise after it, and leaves nothing behind."""
    with explaining_writes(path):
        if is_stream(path):
            return
        final = Path(path).resolve()
        if final.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        draft = _draft(final)
        draft.touch(exist_ok=False)
        draft.unlink()


def locked(folder: StrPath) -> AbstractContextManager[object]:
    """Keeps other threads and processes from a folder whose files belong together."""
    held = ExitStack()
    held.enter_context(_saving)
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):  # Some network file systems have no locks.
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
    return held


def _draft(final: Path) -> Path:
    """A free name beside `final`, or in the nearest folder above it that exists."""
    if final.exists() and not os.access(final, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    folder = next((folder for folder in final.parents if folder.exists()), final)
    return folder / f".robuststance-{os.urandom(8).hex()}.tmp"


def _open(path: StrPath, flags: int, mode: int = 0o666) -> TextIO:
    descriptor = os.open(path, os.O_WRONLY | getattr(os, "O_BINARY", 0) | flags, mode)
    # A lone surrogate has no UTF-8 form; its escape is valid in JSON and visible elsewhere.
    return os.fdopen(descriptor, "w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def explaining_writes(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
