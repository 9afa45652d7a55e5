"""Python functions, whose every answer is checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from robuststance.classifiers.answers import AnswerReader, as_list
from robuststance.classifiers.options import ModelOptions, label_name
from robuststance.classifiers.subject import Answers, Source, Subject
from robuststance.core import InputError, Mode, ModelError, ModelInfo, ModelInput, Prediction


def open_function(source: Source) -> Subject:
    function = source.given
    name = source.name or getattr(function, "__name__", type(function).__name__)
    if isinstance(function, type):
        raise InputError(f"{name} is a class. Give an instance of it.")
    if not callable(function):
        raise InputError(
            f"{name} is not a classifier (its type is {type(function).__name__}). Give a function "
            "of a list of texts, an estimator, a pipeline or a (model, tokenizer) pair."
        )
    # The function may be an estimator's method.
    classes = classes_of(function) or classes_of(getattr(function, "__self__", None))
    return FunctionSubject(function, name, source.options, classes)


class FunctionSubject(Subject):
    """The base of whatever answers a list of inputs in this process; see `answer`."""

    def __init__(
        self,
        model: Any,
        name: str,
        options: ModelOptions,
        classes: tuple[str, ...] | None,
        **settings: object,
    ) -> None:
        if (options.zero_shot, options.prompt) != (None, None):
            raise InputError(f"--zero-shot and --prompt need a Hugging Face model, not {name}.")
        labels = options.labels
        if labels and classes and len(labels) != len(classes):
            raise InputError(
                f"--classes names {len(labels)} labels, but {name} has {len(classes)}."
            )
        if labels and classes and labels != classes and set(labels) == set(classes):
            raise InputError(f"{name} orders its classes as {list(classes)}. Leave out --classes.")
        self.model = model
        self._batch_size = options.batch_size
        self._reader = AnswerReader(name, options, classes)
        self.info = ModelInfo(
            name,
            self._reader.labels,
            settings={"kind": "python", **settings},
            multi_label=options.multi_label,
            chunk=chunk_for(options.batch_size),
        )

    def answer(self, inputs: list[ModelInput]) -> tuple[Any, Any]:
        """An answer for each input and, where it comes apart from them, a row of scores each."""
        return self.model(inputs), None

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        size = self._batch_size or len(inputs)
        for start in range(0, len(inputs), size):
            yield enumerate(self._predict(inputs[start : start + size]), start)

    def _predict(self, inputs: Sequence[ModelInput]) -> list[Prediction]:
        try:
            answers, scores = map(as_list, self.answer(list(inputs)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # SystemExit and CancelledError among them.
            given = "texts" if isinstance(inputs[0], str) else "tuples of two texts"
            raise ModelError(
                f"{self.info.name} failed on a list of {len(inputs)} {given}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if scores is None:
            return self._reader.read(inputs, answers)
        scored = self._reader.read(inputs, scores)
        if self.info.multi_label:
            return scored
        # A model's own decision need not be its likeliest class: thresholds get tuned.
        pairs = zip(self._reader.read(inputs, answers), scored, strict=True)
        return [Prediction(decided.label, own.probabilities) for decided, own in pairs]


def chunk_for(batch_size: int | None) -> int:
    """Whole batches, and no fewer inputs than usual."""
    size = batch_size or 1
    return -(-ModelInfo.chunk // size) * size


def classes_of(owner: object) -> tuple[str, ...] | None:
    classes = as_list(getattr(owner, "classes_", None))
    return None if classes is None else tuple(map(label_name, classes))
