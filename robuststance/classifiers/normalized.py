"""`--normalize` as a wrapper: any classifier behind `robuststance.normalize`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from robuststance.classifiers.cache.predictions import Cached
from robuststance.classifiers.subject import fields_of
from robuststance.core import Mode, ModelInput, Prediction
from robuststance.text.diff import edits_between


class Normalized:
    """It stands in front of the cache, so a text that it leaves alone is never predicted twice."""

    def __init__(self, classifier: Cached, language: str | tuple[str, ...]) -> None:
        from robuststance.normalizing.normalizer import VERSION

        self._classifier, self._language = classifier, language
        info = classifier.info
        self.info = replace(
            info,
            name=f"{info.name} + normalize",
            fingerprint=info.fingerprint and f"{info.fingerprint}+normalize{VERSION}-{language}",
            settings={**info.settings, "normalize": {"version": VERSION, "language": language}},
        )

    def predict(self, inputs: Sequence[ModelInput], mode: Mode = "usual") -> list[Prediction]:
        asked = list(map(self.normalized, inputs))
        distinct = list(dict.fromkeys(asked))
        found = dict(zip(distinct, self._classifier.predict(distinct, mode), strict=True))
        return [_for_given(found[new], old, new) for old, new in zip(inputs, asked, strict=True)]

    def normalized(self, item: ModelInput) -> ModelInput:
        from robuststance.normalizing.normalizer import normalize

        first, *rest = normalize(fields_of(item), self._language)
        return (first, rest[0]) if rest else first


def _for_given(prediction: Prediction, given: ModelInput, asked: ModelInput) -> Prediction:
    """With `read` counted in the characters of the text as it was given."""
    if prediction.read is None or given == asked:
        return prediction
    read = tuple(map(_read_of_given, prediction.read, fields_of(given), fields_of(asked)))
    return prediction._replace(read=read)


def _read_of_given(read: int, given: str, asked: str) -> int:
    end = read + len(asked) if read < 0 else read
    end += sum(len(e.new) - (e.end - e.start) for e in edits_between(asked, given) if e.end <= end)
    return end - len(given) if read < 0 else end
