"""Tells from what the user gave which kind of classifier it is."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.identity import identity_of
from robuststance.classifiers.cache.predictions import RESUME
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
from robuststance.loading import is_reference, load_object, loaded_code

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
    if reference := python_reference(given, options):
        name = str(given)
        given = load_object(name)
    subject: Subject
    if not reference and isinstance(getattr(given, "info", None), ModelInfo):
        subject = _OwnClassifier(given)
    else:
        source = Source(given, name, options, store)
        subject = next(filter(None, (kind(source) for kind in _KINDS)), None) or open_function(
            source
        )
    # Scores that come without all their labels are read by the data's.
    parts = [subject.identity, subject.info.labels or sorted(options.data_labels)]
    if not isinstance(given, str):
        code = reference and loaded_code.get(reference.rpartition(":")[0])
        parts += reference or subject.info.name, code
        # A failure's key names one run, whose model has changed its state since it began.
        if store and options.cache_key and not options.cache_key.startswith(RESUME):
            parts.append(identity_of(given))
    subject.identity = digest_of(*parts)
    return subject


def python_reference(source: object, options: ModelOptions) -> str | None:
    """`FILE.py:NAME` or `module:NAME` as any working folder can read it, if `source` is one."""
    # An endpoint's model may well be called `llama3:latest`.
    if options.endpoint is not None or not isinstance(source, str) or not is_reference(source):
        return None
    where, _, name = source.rpartition(":")
    return f"{Path(where).resolve()}:{name}" if where.endswith(".py") else source
