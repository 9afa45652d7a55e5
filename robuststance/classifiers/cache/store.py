"""A size-capped SQLite table of hashed keys, shared by runs. No fault in it ever stops a run."""

from __future__ import annotations

import logging
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from robuststance.core import InputError

logger = logging.getLogger("robuststance")

FORMAT = 1
LIMIT_VARIABLE = "ROBUSTSTANCE_CACHE_MB"
_DEFAULT_MEGABYTES = 1000
_KEYS_A_QUERY = 500
_SECONDS_TO_WAIT_FOR_A_LOCK = 30
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


class _NewerFormat(sqlite3.Error):
    pass


def cache_path() -> Path:
    return user_cache_path("robuststance", appauthor=False) / "predictions.sqlite"


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get(LIMIT_VARIABLE) or str(_DEFAULT_MEGABYTES)
    with suppress(ValueError, OverflowError):
        if (limit := int(float(given) * 1e6)) > 0:
            return limit
    raise InputError(f"{LIMIT_VARIABLE} must be a number of megabytes above 0, not '{given}'.")


class Store:
    """Connects for each operation, so it survives pickling, threads, forks and being cleared."""

    def __init__(self) -> None:
        self._limit = size_limit()
        self._readable = self._writable = True
        self._warned: set[str] = set()

    def read(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        if not self._readable:
            return found
        try:
            with _connection() as database:
                for start in range(0, len(keys), _KEYS_A_QUERY):
                    part = keys[start : start + _KEYS_A_QUERY]
                    marks = ",".join("?" * len(part))
                    query = f"SELECT key, value, checksum FROM entries WHERE key IN ({marks})"
                    for key, value, checksum in database.execute(query, part):
                        # SQLite notices damage to its structure, but not to the values.
                        if isinstance(value, bytes) and checksum == zlib.crc32(key + value):
                            found[key] = value
                        else:
                            self._warn("has damaged entries, which are computed again")
        except (sqlite3.Error, OSError) as error:
            self._readable = self._writable = self._recover(error)
        return found

    def write(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        if not self._writable:
            return
        rows = [(key, value, zlib.crc32(key + value)) for key, value in entries]
        try:
            with _connection() as database:
                database.execute("BEGIN IMMEDIATE")
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                _drop_oldest(database, self._limit)
                database.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            self._writable = self._recover(error)

    def _recover(self, error: Exception) -> bool:
        """Whether the cache can still be used."""
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            with suppress(InputError):
                clear()
                self._warn(f"was damaged ({error}), and starts again empty")
                return True
        self._warn(f"cannot be used ({error}); new predictions are not kept")
        return False

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            logger.warning("The cache %s %s. The results are not affected.", cache_path(), problem)


def count_entries() -> int:
    if not cache_path().exists():
        return 0
    try:
        with _connection() as database:
            return int(database.execute("SELECT count(*) FROM entries").fetchone()[0])
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Cannot read the cache {cache_path()}: {error}. `robuststance cache clear` removes it."
        ) from error


def clear() -> None:
    try:
        for suffix in ("-journal", ""):
            Path(f"{cache_path()}{suffix}").unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot remove {error.filename}: {error.strerror}.") from error


@contextmanager
def _connection() -> Iterator[sqlite3.Connection]:
    path = cache_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    # The default journal, since write-ahead logs break in the network home folders of clusters.
    connection = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_A_LOCK, isolation_level=None)
    with closing(connection) as database:
        # Enough for `kill -9`. What a power cut damages is found and computed again.
        database.execute("PRAGMA synchronous = OFF")
        version = _pragma(database, "user_version")
        if version > FORMAT:
            raise _NewerFormat(f"its format, {version}, is from a newer robuststance")
        if version < FORMAT:
            database.executescript(
                f"""
                PRAGMA auto_vacuum = FULL;
                BEGIN IMMEDIATE;
                CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB, checksum INTEGER);
                PRAGMA user_version = {FORMAT};
                COMMIT;
                """
            )
        yield database


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _drop_oldest(database: sqlite3.Connection, limit: int) -> None:
    most_pages = limit // _pragma(database, "page_size")
    while _pragma(database, "page_count") - _pragma(database, "freelist_count") > most_pages:
        oldest_tenth = "SELECT rowid FROM entries ORDER BY rowid LIMIT 1 + ? / 10"
        count = database.execute("SELECT count(*) FROM entries").fetchone()[0]
        if not count:
            return
        database.execute(f"DELETE FROM entries WHERE rowid IN ({oldest_tenth})", [count])
