"""Asking the classifier: each distinct input once, with answers in the data's own labels."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from robuststance.classifiers.model import Model
from robuststance.core import (
    NO_ANSWER,
    Answer,
    Classifier,
    Dataset,
    Example,
    InputError,
    Mode,
    ModelError,
    ModelInput,
    Prediction,
    Row,
    Shape,
    Side,
    Variant,
    labels_in,
    model_input,
)
from robuststance.criterion import Criterion, Scores, completed
from robuststance.data.labels import LabelMap

_ALL_SCORES = 10
_TOP_SCORES = 5
_LEAST_KEPT_SCORE = 0.02
# Past this many characters of remembered inputs they are forgotten, so memory stays flat.
_MEMORY = 32_000_000

Advance = Callable[[float], None]
"""Called with the share of a step that is done."""


class Reach(NamedTuple):
    words: int
    from_end: bool


def _size(item: ModelInput) -> int:
    return len(item) if isinstance(item, str) else len(item[0]) + len(item[1])


@dataclass
class Predictor:
    classifier: Classifier
    shape: Shape
    labels: LabelMap
    criterion: Criterion
    reach: Mapping[Side, Reach] = field(default_factory=dict)
    """What the model was found to read, where it does not say so itself."""
    spellings: set[str] = field(default_factory=set)
    """The labels that the model has answered with."""
    _known: dict[Mode, dict[ModelInput, Prediction]] = field(default_factory=dict)
    _held: int = 0
    _score_names: dict[str, str | None] = field(default_factory=dict)

    def clean_input(self, example: Example) -> ModelInput:
        return model_input(self.shape, example.text, example.target, example.second)

    def variant_input(self, variant: Variant) -> ModelInput:
        return model_input(self.shape, variant.text, variant.original.target, variant.second)

    def row_input(self, row: Row) -> ModelInput:
        return model_input(self.shape, row["variant"] or "", row["target"], row["variant_second"])

    def predict(
        self, inputs: Sequence[ModelInput], mode: Mode = "usual", advance: Advance | None = None
    ) -> list[Prediction]:
        if self._held > _MEMORY:
            self._known.clear()
            self._held = 0
        known = self._known.setdefault(mode, {})
        new = sorted((item for item in dict.fromkeys(inputs) if item not in known), key=_size)
        step = self.classifier.info.chunk
        total, done = sum(map(_size, new)), 0
        for start in range(0, len(new), step):
            chunk = new[start : start + step]
            known.update(zip(chunk, self._predict_chunk(chunk, mode), strict=True))
            self._learn_spellings({item: known[item].label for item in chunk}, mode)
            done += sum(map(_size, chunk))
            if advance:
                advance(done / max(total, 1))
        self._held += total
        return [known[item] for item in inputs]

    def announce(self, inputs: Mapping[Mode, Sequence[ModelInput]]) -> None:
        """Tells a remote model all that it will be asked, so that it can refuse the cost."""
        if isinstance(self.classifier, Model):
            self.classifier.announce(inputs)

    def _learn_spellings(self, answers: dict[ModelInput, str], mode: Mode) -> None:
        """An answer that is no label ends the run, and must not come back from a cache."""
        new = set(answers.values()) - self.spellings
        self.spellings |= new
        if self.criterion.needs_scores:
            return
        refused: dict[str, ModelError] = {}
        for label in sorted(new):
            try:
                self.labels.to_data(label)
            except ModelError as error:
                refused[label] = error
        if refused:
            inputs = [item for item, label in answers.items() if label in refused]
            model = self.classifier
            advice = model.withdraw(inputs, mode) if isinstance(model, Model) else ""
            raise ModelError(f"{refused[min(refused)]}{advice}")

    def _predict_chunk(self, inputs: Sequence[ModelInput], mode: Mode) -> list[Prediction]:
        """With each score that lower precision leaves too near a threshold computed exactly."""
        found = list(self.classifier.predict(inputs, mode))
        if not self.criterion.needs_scores:
            return found
        close = [
            at
            for at, one in enumerate(found)
            if one.tolerance and self.criterion.is_close(self.scores(one), one.tolerance)
        ]
        if close:
            exact = self.classifier.predict([inputs[at] for at in close], "exact")
            for at, prediction in zip(close, exact, strict=True):
                found[at] = prediction
        return found

    def scores(self, prediction: Prediction) -> Scores:
        """In the data's spelling."""
        names, given = self._score_names, prediction.probabilities or {}
        if not given.keys() <= names.keys():
            names |= {label: self._score_name(label) for label in given if label not in names}
        scores = {name: score for label, score in given.items() if (name := names[label])}
        return scores if self.labels.multi_label else completed(scores, self._classes)

    @cached_property
    def _classes(self) -> list[str]:
        of_model = map(self.labels.to_data, self.labels.model_labels or ())
        return [*dict.fromkeys([*self.labels.data_labels, *of_model, *self.criterion.thresholds])]

    def _score_name(self, label: str) -> str | None:
        try:
            name = self.labels.to_data(label)
        except ModelError:
            # Only an answer must be one of the data's labels.
            return None if self.labels.multi_label else label
        self.spellings.add(label)
        return name

    def stored_scores(self, prediction: Prediction) -> dict[str, float]:
        """Of many labels only the highest, so that a run grows with its rows alone."""
        ranked = list(self.scores(prediction).items())
        if len(ranked) > _ALL_SCORES:
            ranked.sort(key=lambda item: -item[1])
            kept = _TOP_SCORES
            if self.criterion.needs_scores:
                limits = [self.criterion.threshold, *self.criterion.thresholds.values()]
                least = min([_LEAST_KEPT_SCORE, *(x for x in limits if x is not None)])
                kept = max(kept, 1 + sum(score >= least for _, score in ranked))
            del ranked[kept:]
        return {label: round(score, 6) for label, score in ranked}

    def answer_to(self, variant: Variant, prediction: Prediction) -> Answer:
        if not self.criterion.data_labels:
            return self.answer(prediction)
        return self.answer(prediction, *self.predict([self.clean_input(variant.original)]))

    def answer(self, prediction: Prediction, clean: Prediction | None = None) -> Answer:
        """For a variant, `clean` is the prediction for its original."""
        if not self.criterion.needs_scores:
            return self.labels.to_data(prediction.label)
        if prediction.probabilities is None and prediction.label == NO_ANSWER:
            return NO_ANSWER
        lack = "answers with labels alone"
        if prediction.probabilities is not None:
            scores = self.scores(prediction)
            if not (label := self.criterion.undecided(scores, self._classes)):
                before = self.scores(clean) if clean and self.criterion.data_labels else None
                return self.criterion.answer(NO_ANSWER, scores, before)
            lack = f"gave none for '{label}'"
        raise InputError(
            f"--threshold needs scores, and {self.classifier.info.name} {lack}. Let it return "
            "{label: score} with every label for each text, or leave the flag out."
        )


def learn_unmatched(model: Classifier, shape: Shape, dataset: Dataset, labels: LabelMap) -> None:
    """Finds the class that a multi-label function of undeclared labels gives by giving none."""
    if not labels.multi_label or labels.model_labels or not dataset.labelled:
        return
    one_of_each = {example.label: example for example in dataset.examples}
    if any(len(labels_in(label)) != 1 for label in one_of_each):
        return
    asking = Predictor(model, shape, labels, Criterion())
    found = asking.predict([asking.clean_input(example) for example in one_of_each.values()])
    # One that names only the labels that apply may simply not have given a label yet.
    scored = {frozenset(asking.scores(prediction)) for prediction in found}
    left = [label for label in dataset.labels if label not in labels.to_model]
    if len(scored) == 1 and len(left) == 1 < len(dataset.labels):
        labels.unmatched = left[0]
