"""Tells from what the user gave which kind of classifier it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.endpoint.chat import open_chat
from robuststance.classifiers.endpoint.server import open_server
from robuststance.classifiers.estimators import open_estimator
from robuststance.classifiers.function import open_function
from robuststance.classifiers.huggingface.subjects import open_huggingface
from robuststance.classifiers.onnx.opening import open_onnx
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import Answers, Source, Subject
from robuststance.core import Mode, ModelInfo, ModelInput
from robuststance.loading import is_reference, load_object

_KINDS: tuple[Callable[[Source], Subject | None], ...] = (
    open_chat,
    open_server,
    open_estimator,
    open_onnx,
    open_huggingface,
)
"""Each gives None for a source of another kind. Hugging Face takes any string, so it is last."""


class _OwnClassifier(Subject):
    """An object that has `info` and `predict` already."""

    def __init__(self, classifier: Any) -> None:
        self._classifier, self.info = classifier, classifier.info

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        yield enumerate(self._classifier.predict(inputs, mode))


def make_subject(given: object, options: ModelOptions, store: Store | None) -> Subject:
    name = None
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    if python_reference(given, options):
        name = str(given)
        given = load_object(name)
    elif isinstance(getattr(given, "info", None), ModelInfo):
        return _OwnClassifier(given)
    source = Source(given, name, options, store)
    return next(filter(None, (kind(source) for kind in _KINDS)), None) or open_function(source)


def python_reference(source: object, options: ModelOptions) -> str | None:
    """`FILE.py:NAME` or `module:NAME` as any working folder can read it, if `source` is one."""
    # An endpoint's model may well be called `llama3:latest`.
    if options.endpoint is not None or not isinstance(source, str) or not is_reference(source):
        return None
    where, _, name = source.rpartition(":")
    return f"{Path(where).resolve()}:{name}" if where.endswith(".py") else source
