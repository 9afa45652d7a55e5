"""Predictions by a hash of everything that decides them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence

from robuststance import __version__
from robuststance.classifiers.store import Store
from robuststance.core import Mode, ModelInfo, ModelInput, Prediction


class PredictionCache:
    def __init__(self, store: Store, info: ModelInfo, cache_key: str | None) -> None:
        self._store = store
        identity = [__version__, info.fingerprint, cache_key, info.labels, dict(info.settings)]
        self._identity = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()

    def read(self, inputs: Sequence[ModelInput], mode: Mode) -> dict[int, Prediction]:
        """The known predictions, by the position of their input."""
        keys = [self._key(item, mode) for item in inputs]
        found = self._store.read(keys)
        return {index: _decode(found[key]) for index, key in enumerate(keys) if key in found}

    def write(self, answers: Iterable[tuple[ModelInput, Prediction]], mode: Mode) -> None:
        self._store.write(
            (self._key(item, mode), json.dumps(prediction, separators=(",", ":")).encode())
            for item, prediction in answers
        )

    def _key(self, item: ModelInput, mode: Mode) -> bytes:
        question = json.dumps([mode, item]).encode()
        return hashlib.blake2b(question, key=self._identity, digest_size=16).digest()


def _decode(value: bytes) -> Prediction:
    label, probabilities, read = json.loads(value)
    return Prediction(label, probabilities, None if read is None else tuple(read))
