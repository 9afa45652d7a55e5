"""The classifier that the rest of the package, and users, hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast, overload

from robuststance.classifiers.cache.predictions import PredictionCache, Rescue
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.sources import make_subject, python_reference
from robuststance.core import (
    Classifier,
    InputError,
    Mode,
    ModelInfo,
    ModelInput,
    Prediction,
    RobustStanceError,
)


class Model(Classifier):
    """Call it with a text for one `Prediction`, or with a list for a list.

    For example, `model("It saves lives.", target="Vaccines should be mandatory").label`.
    """

    @property
    def labels(self) -> tuple[str, ...] | None:
        return self.info.labels

    def __repr__(self) -> str:
        return f"Model({self.info.name!r}, labels={self.labels})"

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


class CachedModel(Model):
    """A classifier of any kind, behind the prediction cache."""

    def __init__(self, source: object, options: ModelOptions) -> None:
        store = Store() if options.cache else None
        self.options = options
        self._subject = make_subject(source, options, store)
        self.source = source
        self._reference = python_reference(source, options)
        info = self._subject.info
        self._info = replace(info, name=options.name or info.name)
        self._cache: PredictionCache | None = None
        self._rescue: Rescue | None = None
        if store is not None and (info.fingerprint or options.cache_key):
            self._cache = PredictionCache(store, info, options.cache_key)
        elif store is not None:
            self._rescue = Rescue(store, info)

    @property
    def info(self) -> ModelInfo:
        return self._info

    def __reduce_ex__(self, protocol: Any) -> Any:
        # What a user's file defines cannot be imported by name, so the other process runs the file.
        if self._reference is not None:
            return CachedModel, (self._reference, self.options)
        return super().__reduce_ex__(protocol)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_rescue": None}

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]:
        if isinstance(inputs, str):
            raise InputError("predict takes a list of texts. For one text, call the model itself.")
        if not inputs:
            return []
        self._check(inputs[0])
        found = self._cache.read(inputs, mode) if self._cache else {}
        self._subject.recall(found.values())
        missing = [index for index in range(len(inputs)) if index not in found]
        keeper = self._cache or self._rescue
        try:
            asked = [inputs[index] for index in missing]
            for group in self._subject.stream(asked, mode) if asked else ():
                answers = {missing[place]: prediction for place, prediction in group}
                if keeper:
                    keeper.write(((inputs[i], answers[i]) for i in answers), mode)
                found.update(answers)
        except RobustStanceError as error:
            if self._rescue:
                error.args = (f"{error}{self._rescue.advice()}",)
            raise
        return [found[index] for index in range(len(inputs))]

    def withdraw(self, inputs: Sequence[ModelInput], mode: Mode) -> str:
        advice = self._rescue.advice() if self._rescue else ""
        if cache := self._rescue.cache if self._rescue else self._cache:
            cache.forget(inputs, mode)
        return advice

    def announce(self, inputs: Mapping[Mode, Sequence[ModelInput]]) -> None:
        if not self.info.remote:
            return
        count = sum(len(items) for items in inputs.values())
        if self._cache:
            count -= sum(len(self._cache.read(items, mode)) for mode, items in inputs.items())
        self._subject.announce(count)


def load_classifier(model: object, options: ModelOptions = ModelOptions()) -> Model:  # noqa: B008
    """Describes a classifier without loading its weights, and refuses one that cannot work.

    `model` is a folder, a hub id, a reference model's name, `FILE.py:NAME`, an endpoint's model,
    a server's URL, an ONNX, skops or joblib file, a pipeline, a (model, tokenizer) pair, an
    estimator, a function, or a classifier that this returned before, whose options then hold
    unless `options` sets them.
    """
    from robuststance.classifiers.normalized import Normalized

    if isinstance(model, Normalized):
        name, language = options.name or model.name, options.language or model.language
        options = replace(options, normalize=True, name=name, language=language)
        model = model.classifier
    plain = _described(model, replace(options, normalize=False, language=None))
    return Normalized(plain, options.language or "en", options.name) if options.normalize else plain


def _described(model: object, options: ModelOptions) -> Model:
    if not isinstance(model, CachedModel):
        is_classifier = isinstance(getattr(model, "info", None), ModelInfo)
        return cast(Model, model) if is_classifier else CachedModel(model, options)
    merged = model.options.overridden_by(options)
    # A model that names its labels has no use for the data's, and keeps its loaded weights.
    if model.labels:
        merged = replace(merged, data_labels=model.options.data_labels)
    return model if merged == model.options else CachedModel(model.source, merged)


def _is_input(item: object) -> bool:
    if isinstance(item, tuple):
        return len(item) == 2 and all(isinstance(part, str) for part in item)
    return isinstance(item, str)
