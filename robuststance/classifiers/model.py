"""The classifier that the rest of the package, and users, hold."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, overload

from robuststance.classifiers.cache.predictions import Cached, behind_cache
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.endpoint.client import RemoteSubject
from robuststance.classifiers.normalized import Normalized
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.sources import make_subject, python_reference
from robuststance.core import InputError, Mode, ModelInput, Prediction

logger = logging.getLogger("robuststance")

_SUM_ROUNDING = 0.05


class Model:
    """Call it with a text for one `Prediction`, or with a list for a list.

    For example, `model("It saves lives.", target="Vaccines should be mandatory").label`.
    """

    def __init__(self, source: object, options: ModelOptions, cached: Cached | None = None) -> None:
        """`cached` is `source` opened before, with these options but for `normalize`."""
        self.source, self.options = source, options
        self._reference = python_reference(source, options)
        if cached is None:
            store = Store() if options.cache else None
            cached = behind_cache(make_subject(source, options, store), store, options.cache_key)
        self._cached = cached
        self._classifier: Cached | Normalized = cached
        if options.normalize:
            self._classifier = Normalized(cached, options.language or "en")
        self.info = replace(self._classifier.info, name=options.name or self._classifier.info.name)
        self.labels = self.info.labels
        self._checks_sums = not self.info.multi_label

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
        predictions = self._classifier.predict(inputs, mode)
        if self._checks_sums:
            self._check_sums(predictions)
        return predictions

    def announce(self, inputs: Mapping[Mode, Sequence[ModelInput]]) -> None:
        """Says how many requests these inputs take, and refuses more than `--max-requests`."""
        if isinstance(subject := self._cached.subject, RemoteSubject):
            count = 0
            for mode, items in inputs.items():
                asked = self._as_cached(items)
                count += len(asked) - len(self._cached.read(asked, mode))
            subject.client.announce(-(-count // subject.batch_size))

    def withdraw(self, inputs: Sequence[ModelInput], mode: Mode) -> str:
        """Drops answers that end a run, and says how the next run gets all the others."""
        return self._cached.forget(self._as_cached(inputs), mode)

    def _as_cached(self, inputs: Sequence[ModelInput]) -> Sequence[ModelInput]:
        if isinstance(self._classifier, Normalized):
            return list(dict.fromkeys(map(self._classifier.normalized, inputs)))
        return inputs

    def _with(self, options: ModelOptions) -> Model:
        """With the options that are set in place of its own, and its weights if they can stay."""
        own, merged = self.options, self.options.overridden_by(options)
        if self.labels:  # It has no use for the data's labels.
            merged = replace(merged, data_labels=own.data_labels)
        if merged == own:
            return self
        is_same_model = replace(merged, normalize=own.normalize, language=own.language) == own
        if merged.normalize != own.normalize and own.name and not options.name:
            merged = replace(merged, name=f"{own.name} + normalize")
        return Model(self.source, merged, self._cached if is_same_model else None)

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

    def _check_sums(self, predictions: Iterable[Prediction]) -> None:
        # A model that gives only its best few labels leaves the rest of the sum out.
        complete = max(len(self.labels or self.options.data_labels) - 1, 2)
        for prediction in predictions:
            if scores := prediction.probabilities:
                total = sum(scores.values())
                is_short = total < 1 - _SUM_ROUNDING and len(scores) >= complete
                if is_short or total > 1 + _SUM_ROUNDING:
                    self._checks_sums = False
                    logger.warning(
                        "The scores of %s sum to %.2f for one text, not to 1, and the highest is "
                        "taken as its answer however low. If each label has a score of its own, "
                        "give --multi-label.",
                        self._cached.info.name,
                        total,
                    )
                    return


def load_classifier(model: object, options: ModelOptions = ModelOptions()) -> Model:  # noqa: B008
    """Opens a classifier, and refuses one that cannot work.

    `model` is a folder, a hub id, a reference model's name, `FILE.py:NAME`, an endpoint's model,
    a server's URL, an ONNX, skops or joblib file, a pipeline, a (model, tokenizer) pair, an
    estimator, a function, or a classifier that this returned before, whose options then hold
    unless `options` sets them.
    """
    return model._with(options) if isinstance(model, Model) else Model(model, options)


def _is_input(item: object) -> bool:
    if isinstance(item, tuple):
        return len(item) == 2 and all(isinstance(part, str) for part in item)
    return isinstance(item, str)
