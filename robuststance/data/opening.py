"""A file's bytes and characters: gzip, pipes and encodings."""

from __future__ import annotations

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from robuststance.core import InputError
from robuststance.data import limits
from robuststance.files import StrPath

log = logging.getLogger("robuststance")

_CHUNK = 1 << 16
_GZIP_BEST_RATIO = 1032
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_BEYOND_ASCII = re.compile("[^\x00-\x7f]+")
_AS_WESTERN = "robuststance-cp1252"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(_AS_WESTERN, _as_western)


class DataFile:
    """A file that can be read many times, unpacked and within the size limit."""

    def __init__(self, path: StrPath) -> None:
        self._path = Path(path).expanduser()
        self.name = str(path)
        self.suffix = Path(self._path.name.lower().removesuffix(".gz")).suffix
        self._piped: bytes | None = None
        self._gzipped = False
        if "://" in self.name:
            raise InputError(f"{self.name}: download the file first, and give its path.")
        with self.open() as stream:
            if not self._path.is_file():
                self._piped = b"".join(self._chunks(stream))
        size = self._path.stat().st_size if self._piped is None else len(self._piped)
        limits.check_size(self.name, size)
        self._gzipped = self.start(2) == b"\x1f\x8b"
        if self._gzipped and size * _GZIP_BEST_RATIO > limits.FILE_BYTES:
            # The size that a gzip file states wraps at 4 GiB and covers its last part only.
            with self.open() as stream:
                for _ in self._chunks(stream):
                    pass

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        try:
            with self._path.open("rb") if self._piped is None else io.BytesIO(self._piped) as raw:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=raw) if self._gzipped else raw)
        except FileNotFoundError as error:
            raise InputError(f"{self.name}: no such file.") from error
        except IsADirectoryError as error:
            raise InputError(f"{self.name} is a folder. Name a data file in it.") from error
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
            limits.check_size(self.name, size)
            yield chunk


class TextFile:
    """A file's characters, in the encoding that its bytes show."""

    def __init__(self, file: DataFile) -> None:
        self._file = file
        self.name = file.name
        self._encoding, self._errors = _find_encoding(file)
        with self.characters() as stream:
            self.start = stream.read(1 << 16)
        first_break = re.search("\r*\n|\r", self.start)
        # Outside old Mac files a lone CR is part of a text: pandas writes it without quotes.
        self._newline = "" if first_break and first_break[0] == "\r" else "\n"

    @contextmanager
    def characters(self, newline: str = "") -> Iterator[TextIO]:
        with self._file.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self._encoding, self._errors, newline)
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is damaged or cut short: it starts as {self._encoding.upper()} "
                    "and does not go on so. Save it again as UTF-8."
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
    start = file.start(4096)
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding, "strict"
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 16 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be", "strict"
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]", start)) > max(8, len(start) / 20):
        raise InputError(
            f"{file.name} is not a table. Give a CSV, TSV, JSON Lines, JSON, Parquet or xlsx file."
        )
    try:
        for _ in codecs.iterdecode(file.chunks(), "utf-8"):
            pass
    except UnicodeDecodeError:
        return _legacy_encoding(file), _AS_WESTERN
    return "utf-8-sig", "strict"


def _legacy_encoding(file: DataFile) -> str:
    """cp1252, or UTF-8 with some cp1252 pasted in. Other code pages cannot be told apart."""
    good = bad = foreign = lines = 0
    first_line, sample = 0, ""
    for text in codecs.iterdecode(file.chunks(), "utf-8", "surrogateescape"):
        for run in _BEYOND_ASCII.findall(text):
            undecoded = len(_UNDECODED.findall(run))
            bad += undecoded
            good += 0 if undecoded else len(run)
            # Western text has an accent here and there; other scripts have whole words of them.
            foreign += undecoded if undecoded >= 3 and len(set(run)) >= 4 else 0
        if not first_line and (found := _UNDECODED.search(text)):
            first_line = lines + text.count("\n", 0, found.start()) + 1
            sample = text[max(0, found.start() - 15) : found.end() + 15]
        lines += text.count("\n")
    # A few garbled characters in a long file are no reason to refuse it.
    if foreign > max(bad / 3, lines / 20):
        raise InputError(
            f"{file.name}, line {first_line}: the file is neither UTF-8, UTF-16 nor Western "
            "European (cp1252). Save it as UTF-8."
        )
    log.warning(
        "%s is not UTF-8 and is read as cp1252, which gives %r at line %d. If that is wrong, save "
        "it as UTF-8.",
        file.name,
        sample.encode("utf-8", "surrogateescape").decode("utf-8", _AS_WESTERN),
        first_line,
    )
    return "utf-8-sig" if good * 10 > bad or file.start(3) == codecs.BOM_UTF8 else "cp1252"
