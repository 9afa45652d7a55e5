"""Hashes of model folders, by content, without reading unchanged weights twice."""

from __future__ import annotations

import hashlib
import json
import time
from pathlib import Path

from robuststance.classifiers.cache.store import Store

_MODEL_SUFFIXES = {
    *(".safetensors", ".bin", ".json", ".txt", ".model", ".spm", ".codes", ".tiktoken"),
    *(".tokenizer", ".jinja", ".py"),
}
_NOT_THE_MODEL = {"training_args.bin", "optimizer.bin", "trainer_state.json", "run.json"}
# A file written this recently could change again within one tick of the file system's clock.
_SETTLING_SECONDS = 2
_WORTH_REMEMBERING_BYTES = 4_000_000

_known: dict[bytes, bytes] = {}


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def folder_fingerprint(folder: Path, store: Store | None) -> str:
    """The same for a copy of the folder, and different once any file that a model reads changes."""
    paths = (path for path in sorted(folder.iterdir()) if path.suffix in _MODEL_SUFFIXES)
    return digest_of(
        *(
            (path.name, file_digest(path, store).hex())
            for path in paths
            if path.is_file() and path.name not in _NOT_THE_MODEL
        )
    )


def file_digest(path: Path, store: Store | None) -> bytes:
    status = path.stat()
    # The change time is there because, unlike the modification time, no tool can set it back.
    stamp = str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    key = bytes.fromhex(digest_of(*stamp))
    if status.st_size < _WORTH_REMEMBERING_BYTES:
        store = None
    if store and key not in _known:
        _known.update(store.read([key]))
    if key in _known:
        return _known[key]
    settled = time.time() - max(status.st_ctime, status.st_mtime) > _SETTLING_SECONDS
    with path.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").digest()
    if settled:
        _known[key] = digest
        if store:
            store.write([(key, digest)])
    return digest
