"""Predictions by a hash of everything that decides them."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Iterable, Sequence

from robuststance import __version__
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.subject import Unsettled
from robuststance.core import Mode, ModelInfo, ModelInput, Prediction

# Rises when the same model comes to be read differently, so that no older entry is served.
_READING = 2
_MOST_BYTES_HELD = 50_000_000


class PredictionCache:
    def __init__(self, store: Store, info: ModelInfo, cache_key: str | None) -> None:
        self._store = store
        model = [info.fingerprint, cache_key, info.labels, info.multi_label, dict(info.settings)]
        identity = [__version__, _READING, model]
        self._identity = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()

    def read(self, inputs: Sequence[ModelInput], mode: Mode) -> dict[int, Prediction]:
        """The known predictions, by the position of their input."""
        keys = [self._key(item, mode) for item in inputs]
        found = self._store.read(keys)
        return {index: _decode(found[key]) for index, key in enumerate(keys) if found.get(key)}

    def write(self, answers: Iterable[tuple[ModelInput, Prediction]], mode: Mode) -> None:
        self._store.write(
            (self._key(item, mode), json.dumps(prediction, separators=(",", ":")).encode())
            for item, prediction in answers
            if not isinstance(prediction, Unsettled)
        )

    def forget(self, inputs: Sequence[ModelInput], mode: Mode) -> None:
        self._store.write((self._key(item, mode), b"") for item in inputs)

    def _key(self, item: ModelInput, mode: Mode) -> bytes:
        question = json.dumps([mode, item]).encode()
        return hashlib.blake2b(question, key=self._identity, digest_size=16).digest()


class Rescue:
    """Holds the answers of a model that is not cached, to store them if it fails.

    They go under a new key. A later run gets them only by naming it, since the model may have been
    changed to mend it.
    """

    def __init__(self, store: Store, info: ModelInfo) -> None:
        self._key = f"resume-{secrets.token_hex(4)}"
        self.cache = PredictionCache(store, info, self._key)
        self._paid = info.remote
        self._held: list[tuple[list[tuple[ModelInput, Prediction]], Mode]] = []
        self._size = self._count = 0

    def write(self, answers: Iterable[tuple[ModelInput, Prediction]], mode: Mode) -> None:
        if self._size > _MOST_BYTES_HELD:
            if not self._paid:  # Asking a function again costs less than storing all it says.
                return
            self._store()
        if held := [pair for pair in answers if not isinstance(pair[1], Unsettled)]:
            self._held.append((held, mode))
            self._count += len(held)
            item, prediction = held[-1]
            self._size += len(held) * (300 + len(str(item)) + 80 * len(prediction[1] or ()))

    def advice(self) -> str:
        """Stores the answers, and says how to get them."""
        self._store()
        if not self._count:
            return ""
        return (
            f"\nThe {self._count:,} answers so far are kept. If the model stays the same, "
            f"add --cache-key {self._key} to go on from them."
        )

    def _store(self) -> None:
        held, self._held, self._size = self._held, [], 0
        for mode in {mode for _, mode in held}:
            self.cache.write((x for group, own in held if own == mode for x in group), mode)


def _decode(value: bytes) -> Prediction:
    label, probabilities, read, tolerance = json.loads(value)
    return Prediction(label, probabilities, None if read is None else tuple(read), tolerance)
