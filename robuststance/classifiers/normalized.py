"""`--normalize`: any classifier behind `robuststance.normalize`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from robuststance.classifiers.model import Model
from robuststance.core import Classifier, InputError, Mode, ModelInfo, ModelInput, Prediction
from robuststance.text.diff import edits_between


@dataclass(frozen=True, repr=False)
class Normalized(Model):
    """It stands in front of the cache, so a text that it leaves alone is never predicted twice."""

    classifier: Classifier
    language: str | tuple[str, ...]
    name: str | None = None

    @cached_property
    def info(self) -> ModelInfo:
        from robuststance.normalizing.normalizer import VERSION

        info = self.classifier.info
        fingerprint = info.fingerprint and f"{info.fingerprint}+normalize{VERSION}-{self.language}"
        return replace(
            info,
            name=self.name or f"{info.name} + normalize",
            fingerprint=fingerprint,
            settings={
                **info.settings,
                "normalize": {"version": VERSION, "language": self.language},
            },
        )

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]:
        if isinstance(inputs, str):
            raise InputError("predict takes a list of texts. For one text, call the model itself.")
        plain = list(map(self._plain, inputs))
        distinct = list(dict.fromkeys(plain))
        found = dict(zip(distinct, self.classifier.predict(distinct, mode), strict=True))
        return [_for_given(found[new], old, new) for old, new in zip(inputs, plain, strict=True)]

    def withdraw(self, inputs: Sequence[ModelInput], mode: Mode) -> str:
        return self.classifier.withdraw(list(map(self._plain, inputs)), mode)

    def announce(self, inputs: Mapping[Mode, Sequence[ModelInput]]) -> None:
        self.classifier.announce(
            {mode: [*dict.fromkeys(map(self._plain, items))] for mode, items in inputs.items()}
        )

    def _plain(self, item: ModelInput) -> ModelInput:
        from robuststance.normalizing.normalizer import normalize

        first, *rest = normalize(_fields(item), self.language)
        return (first, rest[0]) if rest else first


def _fields(item: ModelInput) -> Sequence[str]:
    return [item] if isinstance(item, str) else item


def _for_given(prediction: Prediction, given: ModelInput, plain: ModelInput) -> Prediction:
    """With `read` counted in the characters of the text as it was given."""
    if prediction.read is None or given == plain:
        return prediction
    read = tuple(
        end + sum(len(e.new) - (e.end - e.start) for e in edits_between(new, old) if e.end <= end)
        for end, old, new in zip(prediction.read, _fields(given), _fields(plain), strict=True)
    )
    return prediction._replace(read=read)
