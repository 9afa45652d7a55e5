"""Python functions and scikit-learn estimators, whose every answer is checked."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from robuststance.classifiers.options import label_name
from robuststance.classifiers.subject import Answers, Subject, fields_of
from robuststance.core import (
    NO_ANSWER,
    InputError,
    Mode,
    ModelError,
    ModelInfo,
    ModelInput,
    Prediction,
)

_ROUNDING = 1e-3


class _BadAnswer(Exception):
    """Its message ends the sentence "It answered X, ..."."""


class FunctionSubject(Subject):
    def __init__(self, thing: Any, name: str | None, labels: tuple[str, ...] | None) -> None:
        name = name or getattr(thing, "__name__", type(thing).__name__)
        if isinstance(thing, type):
            raise InputError(f"{name} is a class. Give an instance of it.")
        self._is_estimator = not callable(thing) and hasattr(thing, "predict")
        if not (self._is_estimator or callable(thing)):
            raise InputError(
                f"{name} is not a classifier (its type is {type(thing).__name__}). Give a function "
                "of a list of texts, an estimator, a pipeline or a (model, tokenizer) pair."
            )
        classes = _classes(thing)
        if labels and classes and len(labels) != len(classes):
            raise InputError(
                f"--classes names {len(labels)} labels, but {name} has {len(classes)}."
            )
        if labels and classes and labels != classes and set(labels) == set(classes):
            raise InputError(f"{name} orders its classes as {list(classes)}. Leave out --classes.")
        self._thing = thing
        self._names = dict(zip(classes or labels or (), labels or classes or (), strict=True))
        self.info = ModelInfo(name, labels or classes, settings={"kind": "python"})

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        thing = self._thing
        predictions = self._ask(thing.predict if self._is_estimator else thing, inputs)
        if self._is_estimator and self.info.labels and hasattr(thing, "predict_proba"):
            # An estimator's own decision need not be its likeliest class: thresholds get tuned.
            scored = self._ask(thing.predict_proba, inputs)
            predictions = [
                Prediction(decided.label, scores.probabilities)
                for decided, scores in zip(predictions, scored, strict=True)
            ]
        yield enumerate(predictions)

    def _ask(self, function: Callable[..., Any], inputs: Sequence[ModelInput]) -> list[Prediction]:
        name = self.info.name
        try:
            answers = _as_list(function(list(inputs)))
        except (Exception, SystemExit) as error:
            given = "texts" if isinstance(inputs[0], str) else "tuples of two texts"
            raise ModelError(
                f"{name} failed on a list of {len(inputs)} {given}: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(answers, list) or len(answers) != len(inputs):
            got = f"{len(answers)} answers" if isinstance(answers, list) else f"{answers!r:.80}"
            raise ModelError(
                f"{name} returned {got} for a list of {len(inputs)} inputs. "
                "It must return a list with one answer for each."
            )
        predictions = []
        plain: dict[tuple[type, object], Prediction] = {}
        for item, answer in zip(inputs, answers, strict=True):
            try:
                if isinstance(answer, str | int):
                    key = type(answer), answer
                    prediction = plain.get(key) or plain.setdefault(key, self._read(answer))
                else:
                    prediction = self._read(answer)
            except _BadAnswer as problem:
                raise ModelError(
                    f"For the text {fields_of(item)[-1][:60]!r}, {name} answered "
                    f"{answer!r:.120}, {problem}"
                ) from None
            predictions.append(prediction)
        return predictions

    def _read(self, answer: Any) -> Prediction:
        if isinstance(answer, Prediction):
            return answer._replace(label=self._label(answer.label))
        if hasattr(answer, "tolist"):
            answer = answer.tolist()
        if isinstance(answer, list | tuple):
            if answer and all(_is_pipeline_answer(part) for part in answer):
                return self._likeliest({part["label"]: part["score"] for part in answer})
            return self._row(answer)
        if _is_pipeline_answer(answer):
            return Prediction(self._likeliest({answer["label"]: answer["score"]}).label)
        if isinstance(answer, Mapping):
            return self._likeliest(answer)
        return Prediction(self._label(answer))

    def _label(self, answer: object) -> str:
        if isinstance(answer, float) and not answer.is_integer():
            raise _BadAnswer("which is no label. For a probability p, return the row [1 - p, p].")
        if not isinstance(answer, str | int | float):
            raise _BadAnswer("which is no label, {label: probability} or row of probabilities.")
        label, known = label_name(answer), self.info.labels
        if label in self._names:
            return self._names[label]
        if known and label not in known and label != NO_ANSWER:
            raise _BadAnswer(f"but {label!r} is none of its labels: {', '.join(known)}.")
        return label

    def _row(self, row: Sequence[Any]) -> Prediction:
        labels = self.info.labels or tuple(f"LABEL_{index}" for index in range(len(row)))
        if len(row) != len(labels) or len(row) < 2:
            count = len(labels) if self.info.labels else "two or more"
            raise _BadAnswer(f"but a row has one probability for each of its {count} labels.")
        scores = dict(zip(labels, map(_probability, row), strict=True))
        return Prediction(max(scores, key=scores.__getitem__), scores)

    def _likeliest(self, given: Mapping[Any, Any]) -> Prediction:
        scores = {
            self._label(key.item() if hasattr(key, "item") else key): _probability(value)
            for key, value in given.items()
        }
        if not scores:
            raise _BadAnswer("which names no label.")
        # Sorted, so that the order of the keys never decides a tie.
        return Prediction(max(sorted(scores), key=scores.__getitem__), scores)


def _probability(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise _BadAnswer(f"but {value!r:.40} is not a probability.") from None
    if number != number:
        raise _BadAnswer("which holds NaN.")
    if not -_ROUNDING <= number <= 1 + _ROUNDING:
        raise _BadAnswer("but probabilities lie between 0 and 1. Apply softmax to logits.")
    return number


def _is_pipeline_answer(answer: object) -> bool:
    return isinstance(answer, dict) and isinstance(answer.get("label"), str) and "score" in answer


def _as_list(returned: Any) -> Any:
    if hasattr(returned, "columns") and hasattr(returned, "to_dict"):
        return returned.to_dict("records")
    if hasattr(returned, "tolist"):
        return returned.tolist()
    if isinstance(returned, str | bytes | Mapping | set) or not isinstance(returned, Iterable):
        return returned
    return list(returned)


def _classes(thing: object) -> tuple[str, ...] | None:
    """`classes_`, also where the function is an estimator's method."""
    for owner in (thing, getattr(thing, "__self__", None)):
        classes = getattr(owner, "classes_", None)
        if classes is not None:
            return tuple(map(label_name, _as_list(classes)))
    return None
