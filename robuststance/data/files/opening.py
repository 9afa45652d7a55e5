"""A file's bytes and characters: gzip, pipes and encodings."""

from __future__ import annotations

import codecs
import gzip
import io
import logging
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.files import StrPath, most_unpacked
from robuststance.urls import by_host

log = logging.getLogger("robuststance")

_CHUNK = 1 << 16
_GZIP_BEST_RATIO = 1032
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
"""Other code pages are too often mistaken for each other to be chosen unasked."""
_UNDECODED = re.compile("[\udc80-\udcff]")
_AS_WESTERN = "robuststance-cp1252"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(_AS_WESTERN, _as_western)


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


class DataFile:
    """A file that can be read many times, unpacked, and within the size limit unless `any_size`."""

    def __init__(self, path: StrPath, *, any_size: bool = False) -> None:
        self._any_size = any_size
        self._path = Path(path).expanduser()
        self.name = str(path)
        self.suffix = suffix_of(self._path)
        self._piped: bytes | None = None
        self._gzipped = False
        self._packed = limits.FILE_BYTES
        if "://" in self.name:
            raise InputError(f"{by_host(self.name)}: download the file first, and give its path.")
        with self.open() as stream:
            if not self._path.is_file():
                self._piped = b"".join(self._chunks(stream))
        self._packed = size = self._path.stat().st_size if self._piped is None else len(self._piped)
        self.check_size(size)
        self._gzipped = self.start(2) == b"\x1f\x8b"
        if self._gzipped and size * _GZIP_BEST_RATIO > self.most_bytes:
            # The size that a gzip file states wraps at 4 GiB and covers its last part only.
            deque(self.chunks(), maxlen=0)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self._path.open("rb") if self._piped is None else io.BytesIO(self._piped) as raw:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=raw) if self._gzipped else raw)
        except FileNotFoundError as error:
            raise InputError(f"{self.name}: no such file.") from error
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or cut short: {error}.") from error
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from error

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def chunks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from self._chunks(stream)

    def _chunks(self, stream: BinaryIO) -> Iterator[bytes]:
        size = 0
        while chunk := stream.read(_CHUNK):
            size += len(chunk)
            self.check_size(size)
            yield chunk

    @property
    def most_bytes(self) -> int:
        return min(most_unpacked(self._packed), limits.FILE_BYTES)

    def check_size(self, size: int, *, repeats: bool = False) -> None:
        """`size` is what it unpacks to."""
        limits.check_growth(self.name, size, self._packed, repeats=repeats)
        if not self._any_size:
            limits.check_size(self.name, size)


class TextFile:
    """A file's characters, in the encoding given or else the one that its bytes show."""

    def __init__(self, file: DataFile, encoding: str | None = None) -> None:
        self._file = file
        self.name = file.name
        self._encoding, self._errors = (encoding, "strict") if encoding else _find_encoding(file)
        with self.characters() as stream:
            self.start = stream.read(_CHUNK).removeprefix("\ufeff")
        first_break = re.search("\r*\n|\r", self.start)
        # Outside old Mac files a lone CR is part of a text: pandas writes it without quotes.
        self._newline = "" if first_break and first_break[0] == "\r" else "\n"

    @contextmanager
    def characters(self, newline: str | None = "") -> Iterator[TextIO]:
        with self._file.open() as stream:
            try:
                text = io.TextIOWrapper(stream, self._encoding, self._errors, newline)
            except LookupError as error:
                raise InputError(
                    f"--encoding: there is no encoding {self._encoding!r}. Give a name such as "
                    "utf-8, cp1251 or shift_jis."
                ) from error
            try:
                yield text
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {self._encoding} throughout ({error}). Save it as UTF-8, "
                    "or give another --encoding."
                ) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its line end."""
        with self.characters(self._newline) as stream:
            number = 0
            while line := stream.readline(limits.ROW_CHARACTERS + 1):
                number += 1
                if len(line) > limits.ROW_CHARACTERS:
                    raise limits.row_too_long(f"{self.name}, line {number}")
                yield number, line


def _find_encoding(file: DataFile) -> tuple[str, str]:
    """An encoding and its error handler."""
    # Valid UTF-8 is not put to a guess, which would hold the file in memory and may be wrong for
    # texts full of symbols. UTF-16 without a byte-order mark is valid too, but starts with a zero.
    with suppress(UnicodeDecodeError):
        deque(codecs.iterdecode(file.chunks(), "utf-8"), maxlen=0)
        if 0 not in file.start(2):
            return "utf-8-sig", "strict"
    import charset_normalizer

    content = b"".join(file.chunks())
    guess = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if guess and guess.encoding != "cp1252":
        return guess.encoding, "strict"
    # No library reads UTF-8 into which some cp1252 was pasted, as happens to hand-edited files.
    text = content.decode("utf-8", "surrogateescape")
    runs = re.findall("[^\x00-\x7f]+", text)
    valid = sum(len(run) for run in runs if not _UNDECODED.search(run))
    invalid = [found.start() for found in _UNDECODED.finditer(text)] or [0]
    line = text.count("\n", 0, invalid[0]) + 1
    if not guess and valid < len(invalid):
        raise InputError(
            f"{file.name}, line {line}: this is not UTF-8, UTF-16 or Western European (cp1252) "
            "text. Name its encoding with --encoding, or save it as UTF-8. If it is one of these, "
            "the file is cut short or is not a table."
        )
    sample = text[max(0, invalid[0] - 15) : invalid[0] + 16].encode("utf-8", "surrogateescape")
    log.warning(
        "%s is not UTF-8 and is read as cp1252, which gives %r at line %d. If that is wrong, name "
        "its encoding with --encoding.",
        file.name,
        sample.decode("utf-8", _AS_WESTERN),
        line,
    )
    return "utf-8-sig" if 10 * valid > len(invalid) else "cp1252", _AS_WESTERN
