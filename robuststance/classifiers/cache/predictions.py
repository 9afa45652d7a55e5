"""The cache as a wrapper: predictions by a hash of everything that decides them."""

from __future__ import annotations

import hashlib
import json
import secrets
from collections.abc import Sequence
from typing import Any

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.subject import Incomplete, Subject
from robuststance.core import NO_ANSWER, Mode, ModelInput, Prediction, RobustStanceError

# Changes when the same model comes to be read differently, so that no older entry is served.
_READING = "0.1.0", 3
_MOST_BYTES_HELD = 50_000_000
RESUME = "resume-"

Entry = tuple[ModelInput, Mode, Prediction]


def behind_cache(subject: Subject, store: Store | None, cache_key: str | None) -> Cached:
    if store is None or subject.info.fingerprint or cache_key:
        return Cached(subject, store, cache_key)
    return CachedOnFailure(subject, store, f"{RESUME}{secrets.token_hex(4)}")


class Cached:
    """Asks only for the answers that the store lacks, and stores each as it comes."""

    def __init__(self, subject: Subject, store: Store | None, cache_key: str | None) -> None:
        self.subject, self._store, self._cache_key = subject, store, cache_key
        self.info = info = subject.info
        source = info.fingerprint or subject.identity
        model = [source, cache_key, info.labels, info.multi_label, dict(info.settings)]
        self._identity = bytes.fromhex(digest_of(*_READING, model)) if store else b""

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]:
        found = self.read(inputs, mode)
        if any(prediction.label != NO_ANSWER for prediction in found.values()):
            self.subject.gave_a_label = True
        missing = [index for index in range(len(inputs)) if index not in found]
        if missing:
            try:
                for group in self.subject.stream([inputs[index] for index in missing], mode):
                    new = {missing[place]: prediction for place, prediction in group}
                    found.update(new)
                    whole = (i for i in new if not isinstance(new[i], Incomplete))
                    self._write([(inputs[index], mode, new[index]) for index in whole])
            except RobustStanceError as error:
                error.args = (f"{error}{self._save_for_resuming()}",)
                raise
        return [found[index] for index in range(len(inputs))]

    def read(self, inputs: Sequence[ModelInput], mode: Mode) -> dict[int, Prediction]:
        """The stored predictions, by the position of their input."""
        if self._store is None:
            return {}
        keys = [self._key(item, mode) for item in inputs]
        found = self._store.read(keys)
        return {index: _decode(found[key]) for index, key in enumerate(keys) if found.get(key)}

    def forget(self, inputs: Sequence[ModelInput], mode: Mode) -> str:
        """Drops answers that end a run, and says how the next run gets all the others."""
        advice = self._save_for_resuming()
        if self._store:
            self._store.write((self._key(item, mode), b"") for item in inputs)
        return advice

    def _write(self, entries: list[Entry]) -> None:
        if self._store:
            self._store.write(
                (self._key(item, mode), json.dumps(prediction, separators=(",", ":")).encode())
                for item, mode, prediction in entries
            )

    def _save_for_resuming(self) -> str:
        """What a user must do to go on from the answers so far. Here, nothing."""
        return ""

    def _key(self, item: ModelInput, mode: Mode) -> bytes:
        question = json.dumps([mode, item]).encode()
        return hashlib.blake2b(question, key=self._identity, digest_size=16).digest()


class CachedOnFailure(Cached):
    """Holds the answers of a model that has no fingerprint or key, to store them if it fails.

    They go under a new key. A later run gets them only by naming it, since the model may have been
    changed to mend it.
    """

    def __init__(self, subject: Subject, store: Store, cache_key: str) -> None:
        super().__init__(subject, store, cache_key)
        self._held: list[Entry] = []
        self._size = self._count = 0

    def __getstate__(self) -> dict[str, Any]:
        # A worker has only its share of the answers, and perhaps another machine's store.
        return {**self.__dict__, "_store": None, "_held": [], "_count": 0}

    def read(self, inputs: Sequence[ModelInput], mode: Mode) -> dict[int, Prediction]:
        return {}

    def _write(self, entries: list[Entry]) -> None:
        if self._size > _MOST_BYTES_HELD:
            if not self.info.remote:  # Asking a function again costs less than storing all it says.
                return
            self._save_for_resuming()
        if self._store and entries:
            self._held += entries
            self._count += len(entries)
            item, _, last = entries[-1]
            self._size += len(entries) * (300 + len(str(item)) + 80 * len(last.probabilities or ()))

    def _save_for_resuming(self) -> str:
        if not self._count:
            return ""
        held, self._held, self._size = self._held, [], 0
        super()._write(held)
        return (
            f"\nThe {self._count:,} answers so far are kept. If the model stays the same, "
            f"add --cache-key {self._cache_key} to go on from them."
        )


def _decode(value: bytes) -> Prediction:
    label, probabilities, read, tolerance = json.loads(value)
    return Prediction(label, probabilities, None if read is None else tuple(read), tolerance)
