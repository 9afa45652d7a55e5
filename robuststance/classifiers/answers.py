"""Reads what a function or a server answered, in the forms that common libraries use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from robuststance.classifiers.options import ModelOptions, label_name
from robuststance.classifiers.subject import fields_of
from robuststance.core import NO_ANSWER, ModelError, ModelInput, Prediction

_ROUNDING = 1e-3
_LABEL_KEYS = ("label", "intent", "name", "class", "category", "prediction")
_SCORE_KEYS = ("score", "confidence", "probability")


class _BadAnswer(Exception):
    """Its message ends the sentence "It answered X, ..."."""


class AnswerReader:
    """`classes` are the model's own names, which `--classes` may replace."""

    def __init__(
        self,
        name: str,
        options: ModelOptions,
        classes: tuple[str, ...] | None = None,
        advice: str = "",
    ) -> None:
        self._name = name
        self._advice = advice
        self.labels = options.labels or classes
        self._names = dict(zip(classes or self.labels or (), self.labels or (), strict=True))
        self._expected = self.labels or options.data_labels
        self._multi_label = options.multi_label
        self._gives_fractions = False

    def read(self, inputs: Sequence[ModelInput], returned: Any) -> list[Prediction]:
        answers = self._one_for_each(inputs, as_list(returned))
        # Among fractions, 1.0 is a score. Otherwise it is the label 1.
        self._gives_fractions = self._gives_fractions or any(
            isinstance(answer, float) and not answer.is_integer() for answer in answers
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
                    f"For the text {fields_of(item)[-1][:60]!r}, {self._name} answered "
                    f"{answer!r:.120}, {problem}{self._advice}"
                ) from None
            predictions.append(prediction)
        return predictions

    def _one_for_each(self, inputs: Sequence[ModelInput], answers: Any) -> list[Any]:
        count = len(inputs)
        if isinstance(answers, Mapping) and not (count == 1 and "sequence" in answers):
            # A list of scores for each label, as Detoxify gives.
            columns = [as_list(column) for column in answers.values()]
            if columns and all(isinstance(one, list) and len(one) == count for one in columns):
                rows = [dict(zip(answers, row, strict=True)) for row in zip(*columns, strict=True)]
                if all(isinstance(x, int | float) for x in rows[0].values()) or _scored(rows[0]):
                    return rows
        elif isinstance(answers, Mapping):  # The zero-shot pipeline unwraps a list of one.
            return [answers]
        if not isinstance(answers, list) or len(answers) != count:
            got = f"{len(answers)} answers" if isinstance(answers, list) else f"{answers!r:.200}"
            raise ModelError(
                f"{self._name} returned {got} for a list of {count} inputs. "
                f"It must return a list with one answer for each.{self._advice}"
            )
        return answers

    def _read(self, answer: Any) -> Prediction:
        if isinstance(answer, Prediction):
            if self._multi_label:
                return self._likeliest(answer.probabilities or {answer.label: 1})
            return answer._replace(label=self._label(answer.label))
        if hasattr(answer, "tolist"):
            answer = answer.tolist()
        if isinstance(answer, list | tuple | set | frozenset):
            return self._from_list(list(answer))
        if isinstance(answer, Mapping):
            return self._from_mapping(answer)
        if isinstance(answer, float) and (self._gives_fractions or self._is_a_bound(answer)):
            return self._one_score(answer)
        label = self._label(answer)
        return Prediction(label, {label: 1.0} if self._multi_label else None)

    def _is_a_bound(self, number: float) -> bool:
        names = (*self._names, *self._names.values())
        return number in (0, 1) and 0 < len(self._names) <= 2 and label_name(number) not in names

    def _from_list(self, parts: list[Any]) -> Prediction:
        if parts and isinstance(parts[0], Mapping):
            if not all(scored := list(map(_scored, parts))):
                raise _BadAnswer('but each of these needs a "label" and a "score".')
            return self._likeliest(dict(filter(None, scored)))
        if all(isinstance(part, str) for part in parts) and not any(map(_is_number, parts)):
            if self._multi_label:
                return self._likeliest(dict.fromkeys(parts, 1))
            raise _BadAnswer(
                "which is a set of labels. For a model that gives those: --multi-label."
            )
        if len(parts) == 1:
            return self._one_score(parts[0])
        if self._multi_label and not (self.labels or all(map(str.isdigit, self._expected))):
            raise _BadAnswer("which does not name its labels. Name them in order with --classes.")
        prefix = "" if self._multi_label else "LABEL_"
        labels = self.labels or tuple(f"{prefix}{index}" for index in range(len(parts)))
        if len(parts) != len(labels):
            raise _BadAnswer(f"but a row has one probability for each of its {len(labels)} labels.")
        scores = dict(zip(labels, map(_probability, parts), strict=True))
        return Prediction(max(scores, key=scores.__getitem__), scores)

    def _from_mapping(self, answer: Mapping[Any, Any]) -> Prediction:
        if isinstance(as_list(answer.get("labels")), list) and "scores" in answer:
            if len(answer["labels"]) != len(answer["scores"]):
                raise _BadAnswer("but it has not as many scores as labels.")
            return self._likeliest(dict(zip(answer["labels"], answer["scores"], strict=True)))
        if best := _scored(answer):
            prediction = self._likeliest(dict([best]))
            if self._multi_label:
                return prediction
            # The best label alone: of two labels the other has the rest, and of more it is unknown.
            other = self._other(prediction.label)
            score = _probability(best[1])
            known = other is not None and score >= 0.5
            scores = {prediction.label: score, str(other): 1 - score} if known else None
            return Prediction(prediction.label, scores)
        if named := [answer[key] for key in _LABEL_KEYS if isinstance(answer.get(key), str)]:
            return self._read(named[0])
        if len(answer) == 1 and not self._multi_label:
            return self._lone_label(*next(iter(answer.items())))
        return self._likeliest(answer)

    def _one_score(self, value: Any) -> Prediction:
        """The probability of the second of two labels, or of the only one."""
        if len(self._expected) > 2:
            raise _BadAnswer(
                f"but one score cannot choose among {len(self._expected)} labels. "
                "Give a score for each."
            )
        if self._multi_label:
            if len(self._expected) != 1:
                raise _BadAnswer("but with --multi-label each label needs a score of its own.")
            return Prediction(self._expected[0], {self._expected[0]: _probability(value)})
        first, second = self.labels or ("0", "1")
        return _binary(first, second, _probability(value))

    def _lone_label(self, key: object, value: Any) -> Prediction:
        """`{label: score}` is one label's score, as spaCy gives, or the best label's."""
        label, score, count = self._label(key), _probability(value), len(self._expected)
        if 0 < count <= 2:
            return _binary(self._other(label) or f"not {label}", label, score)
        if score < 1 / (count or 2) - _ROUNDING:
            raise _BadAnswer(
                "which scores one label alone, and too low for it to be the answer. If a low "
                f"score means one other label, name both: --classes OTHER,{label}. "
                "Otherwise give a score for each label."
            )
        return Prediction(label, {label: score})

    def _other(self, label: str) -> str | None:
        others = [one for one in self._expected if one.casefold() != label.casefold()]
        return others[0] if len(others) == 1 and len(self._expected) == 2 else None

    def _label(self, answer: Any) -> str:
        answer = answer.item() if hasattr(answer, "item") else answer
        if not isinstance(answer, str | int | float):
            raise _BadAnswer("which is no label, {label: probability} or row of probabilities.")
        label, known = label_name(answer), self.labels
        if label in self._names:
            return self._names[label]
        if known and label not in known and label != NO_ANSWER:
            raise _BadAnswer(f"but {label!r} is none of its labels: {', '.join(known)}.")
        return label

    def _likeliest(self, given: Mapping[Any, Any]) -> Prediction:
        scores = {self._label(key): _probability(value) for key, value in given.items()}
        if not (scores or self._multi_label):
            raise _BadAnswer("which names no label.")
        # Sorted, so that the order of the keys never decides a tie.
        return Prediction(max(sorted(scores), key=scores.__getitem__, default=NO_ANSWER), scores)


def as_list(returned: Any) -> Any:
    """An array, frame or iterator as a list; anything else as it is."""
    if hasattr(returned, "columns") and hasattr(returned, "to_dict"):
        return returned.to_dict("records")
    if hasattr(returned, "toarray"):
        returned = returned.toarray()
    if hasattr(returned, "tolist"):
        return returned.tolist()
    if isinstance(returned, str | bytes | Mapping | set) or not isinstance(returned, Iterable):
        return returned
    return list(returned)


def _binary(first: str, second: str, score: float) -> Prediction:
    return Prediction(second if score >= 0.5 else first, {first: 1 - score, second: score})


def _scored(answer: Any) -> tuple[Any, Any] | None:
    """The two parts of `{"label": "spam", "score": 0.9}`, under these names or the like."""
    if not isinstance(answer, Mapping):
        return None
    # A label that is a fraction would be the score of a class that is called `label`.
    labels = [answer[key] for key in _LABEL_KEYS if isinstance(answer.get(key), str | int)]
    scores = [answer[key] for key in _SCORE_KEYS if key in answer]
    return (labels[0], scores[0]) if labels and scores else None


def _is_number(text: str) -> bool:
    return "." in text and text.replace(".", "", 1).isdecimal()


def _probability(value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        raise _BadAnswer(f"but {value!r:.40} is not a probability.") from None
    if number != number:
        raise _BadAnswer("which holds NaN.")
    if not -_ROUNDING <= number <= 1 + _ROUNDING:
        raise _BadAnswer(
            "but probabilities lie between 0 and 1. Apply softmax to logits, or a sigmoid to one."
        )
    return number
