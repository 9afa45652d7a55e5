"""Reading files within limits, and writing them so that a crash never leaves a part of one."""

from __future__ import annotations

import errno
import gzip
import json
import os
import re
import stat
import sys
import threading
import time
import tomllib
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, TextIO, TypeVar

from robuststance.core import InputError, RobustStanceError

StrPath = str | os.PathLike[str]
T = TypeVar("T")

ATTACK_DATA = Path(str(files("robuststance.attack_data")))
_DESCRIPTORS = "/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"
_saving = threading.RLock()
_SECONDS_TO_WAIT_FOR_A_LOCK = 60

_DEEPEST = 100
TOO_DEEP = f"it is nested too deeply, past {_DEEPEST} levels"
_LONG_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_DEEPEST}}}"""
)
_ALWAYS_UNPACKED = 32 << 20
_MOST_GROWTH = 200
_MOST_ATTACK_DATA = 64 << 20


def most_unpacked(packed: int, *, repeats: bool = False) -> int:
    """In bytes. Real data shrinks far less than a file that is made to fill the memory.

    `repeats` is for a size that counts each use of a value which the file stores once.
    """
    return max(_ALWAYS_UNPACKED * (8 if repeats else 1), _MOST_GROWTH * packed)


def parse_json(text: str | bytes, **options: Any) -> Any:
    try:
        return shallow(json.loads(text, **options))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def parse_toml(text: str) -> dict[str, Any]:
    with suppress(RecursionError):
        if not _LONG_KEY.search(text):  # Its memory would grow with the square of the key's parts.
            return shallow(tomllib.loads(text))
    raise ValueError(TOO_DEEP)


def shallow(document: T, text: str | None = None) -> T:
    """Raises ValueError for a document so deep that code which walks it could overflow."""
    if text and text.count("[") + text.count("{") <= _DEEPEST:  # Its JSON tells sooner.
        return document
    level: list[Any] = [[document]]
    for _ in range(_DEEPEST + 1):
        holders = (x.values() if type(x) is dict else x for x in level)
        level = [part for holder in holders for part in holder if type(part) in (dict, list)]
        if not level:
            return document
    raise ValueError(TOO_DEEP)


def read_attack_data(path: Path, parse: Callable[[str], T]) -> T:
    """A word list, lexicon or table of the package, or of a user's language folder."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            content = stream.read(_MOST_ATTACK_DATA + 1)
        if not path.stat().st_size:
            raise EOFError("it is empty")
        if len(content) > _MOST_ATTACK_DATA:
            raise ValueError(f"it holds more than {_MOST_ATTACK_DATA >> 20} MiB unpacked")
        return parse(content.decode("utf-8-sig"))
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
            with _named_at_the_end(draft, 0o600 if old else 0o666) as stream:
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


@contextmanager
def locked(folder: StrPath) -> Iterator[None]:
    """Keeps other threads and processes from a folder whose files belong together."""
    with _saving, ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_LOCK
            with suppress(OSError):  # Some network file systems have no locks.
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                while time.monotonic() < deadline:
                    with suppress(BlockingIOError):
                        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        break
                    time.sleep(0.02)
                else:
                    raise InputError(
                        f"Another process has kept {folder} locked for "
                        f"{_SECONDS_TO_WAIT_FOR_A_LOCK} s. End it, or name another folder."
                    )
        yield


def _draft(final: Path) -> Path:
    """A free name beside `final`, or in the nearest folder above it that exists."""
    if final.exists() and not os.access(final, os.W_OK):
        raise PermissionError(errno.EACCES, "it is read-only")
    folder = next((folder for folder in final.parents if folder.exists()), final)
    return folder / f".robuststance-{os.urandom(8).hex()}.tmp"


@contextmanager
def _named_at_the_end(path: Path, mode: int) -> Iterator[TextIO]:
    """Where the system has files without a name, not even `kill -9` leaves a draft behind."""
    nameless = None
    if sys.platform == "linux" and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            nameless = _open(path.parent, os.O_TMPFILE, mode)
    with nameless or _open(path, os.O_CREAT | os.O_EXCL, mode) as stream:
        yield stream
        if nameless:
            stream.flush()
            # Only when it is given a descriptor does `link` follow the link in /proc.
            os.link(f"/proc/self/fd/{stream.fileno()}", path, src_dir_fd=stream.fileno())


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
