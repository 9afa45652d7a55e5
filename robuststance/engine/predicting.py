"""Asking the classifier: each distinct input once, with answers in the data's own labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from robuststance.core import (
    Classifier,
    Example,
    Mode,
    ModelInput,
    Prediction,
    Row,
    Shape,
    Side,
    Variant,
    model_input,
)

_CHUNK = 512
_REMOTE_CHUNK = 128
# Past this many characters of remembered inputs they are forgotten, so memory stays flat.
_MEMORY = 32_000_000

Advance = Callable[[float], None]
"""Called with the share of a step that is done."""


def _size(item: ModelInput) -> int:
    return len(item) if isinstance(item, str) else len(item[0]) + len(item[1])


@dataclass
class Predictor:
    classifier: Classifier
    shape: Shape
    to_data: Callable[[str], str]
    """From the model's spelling of a label to the data's."""
    spellings: set[str] = field(default_factory=set)
    """The labels that the model has answered with."""
    _known: dict[Mode, dict[ModelInput, Prediction]] = field(default_factory=dict)
    _held: int = 0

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
        step = _REMOTE_CHUNK if self.classifier.info.remote else _CHUNK
        total, done = sum(map(_size, new)), 0
        for start in range(0, len(new), step):
            chunk = new[start : start + step]
            known.update(zip(chunk, self.classifier.predict(chunk, mode), strict=True))
            self.spellings.update(known[item].label for item in chunk)
            done += sum(map(_size, chunk))
            if advance:
                advance(done / max(total, 1))
        self._held += total
        return [known[item] for item in inputs]

    def misses_an_edit(self, row: Row, prediction: Prediction) -> bool:
        """Whether an edit of the row's variant begins beyond what the model read."""
        if prediction.read is None:
            return False
        read: dict[Side, int] = {
            "text": prediction.read[-1 if self.shape == "target" else 0],
            "second": prediction.read[-1],
        }
        length = {"text": len(row["variant"] or ""), "second": len(row["variant_second"] or "")}
        shift = dict.fromkeys(read, 0)
        for edit in row["edits"]:
            side = edit["side"]
            if read[side] < length[side] and edit["start"] + shift[side] >= read[side]:
                return True
            shift[side] += len(edit["new"]) - len(edit["old"])
        return False
