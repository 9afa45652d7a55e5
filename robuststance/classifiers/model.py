"""The classifier that the rest of the package, and users, hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, overload

from robuststance.classifiers.cache import PredictionCache
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.sources import make_subject, python_reference
from robuststance.classifiers.store import Store
from robuststance.core import InputError, Mode, ModelInfo, ModelInput, Prediction


class Model:
    """A classifier of any kind, behind the prediction cache.

    Call it with a text for one `Prediction`, or with a list for a list:
    `model("It saves lives.", target="Vaccines should be mandatory").label`.
    """

    def __init__(self, source: object, options: ModelOptions) -> None:
        store = Store() if options.cache else None
        self.options = options
        self._subject = make_subject(source, options, store)
        self.source = source
        self._reference = python_reference(source, options)
        self._cache = None
        if store is not None and (self.info.fingerprint or options.cache_key):
            self._cache = PredictionCache(store, self.info, options.cache_key)

    @property
    def info(self) -> ModelInfo:
        return self._subject.info

    @property
    def labels(self) -> tuple[str, ...] | None:
        return self.info.labels

    def __repr__(self) -> str:
        return f"Model({self.info.name!r}, labels={self.labels})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        # What a user's file defines cannot be imported by name, so the other process runs the file.
        if self._reference is not None:
            return Model, (self._reference, self.options)
        return super().__reduce_ex__(protocol)

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, inputs: ModelInput, *, target: str | None = None
    ) -> Prediction: ...

    @overload
    def __call__(
        self, inputs: Iterable[ModelInput], *, target: str | None = None
    ) -> list[Prediction]: ...

    def __call__(self, inputs: Any, *, target: str | None = None) -> Prediction | list[Prediction]:
        """A tuple of two texts is one input: `(target, text)` or `(first, second)`."""
        single = _is_input(inputs)
        items = [inputs] if single else [tuple(x) if isinstance(x, list) else x for x in inputs]
        if target is not None:
            items = [(target, item) for item in items]
        for item in items:
            self._check(item)
        predictions = self.predict(items)
        return predictions[0] if single else predictions

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]:
        if isinstance(inputs, str):
            raise InputError("predict takes a list of texts. For one text, call the model itself.")
        if not inputs:
            return []
        self._check(inputs[0])
        found = self._cache.read(inputs, mode) if self._cache else {}
        missing = [index for index in range(len(inputs)) if index not in found]
        if missing:
            for group in self._subject.stream([inputs[index] for index in missing], mode):
                answers = {missing[place]: prediction for place, prediction in group}
                if self._cache:
                    self._cache.write(((inputs[i], answers[i]) for i in answers), mode)
                found.update(answers)
        return [found[index] for index in range(len(inputs))]

    def announce(self, inputs: Mapping[Mode, Sequence[ModelInput]]) -> None:
        if not self.info.remote:
            return
        count = sum(len(items) for items in inputs.values())
        if self._cache:
            count -= sum(len(self._cache.read(items, mode)) for mode, items in inputs.items())
        self._subject.announce(count)

    def _check(self, item: object) -> None:
        name, shape = self.info.name, self.info.shape
        if not _is_input(item):
            raise InputError(f"An input is a text or a tuple of two texts, not {item!r:.80}.")
        if shape == "target" and isinstance(item, str):
            raise InputError(f"{name} needs a target: give --target-text, or target= in Python.")
        if shape == "pair" and isinstance(item, str):
            raise InputError(f"{name} takes pairs of texts: give --second, or tuples in Python.")
        if shape == "text" and not isinstance(item, str):
            raise InputError(f"{name} takes one text, with no target or second text.")


def _is_input(item: object) -> bool:
    if isinstance(item, tuple):
        return len(item) == 2 and all(isinstance(part, str) for part in item)
    return isinstance(item, str)
