"""From scores to labels: bf16 where it is fast, and fp32 for every call that it could turn."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from robuststance.classifiers.options import Precision
from robuststance.classifiers.subject import fields_of
from robuststance.core import ModelError, ModelInput, Prediction

_LEAST_MARGIN = 0.3
_SAFETY_FACTOR = 3
_CALIBRATION_INPUTS = 16


class Logits(NamedTuple):
    logits: torch.Tensor
    """fp32 on the CPU: a row for each input, a column for each label."""
    read: Sequence[tuple[int, ...] | None]


LogitFunction = Callable[[Sequence[ModelInput], bool], Logits]
"""Its second argument asks for bf16."""


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.get_device_capability(device) >= (8, 0))
    # oneDNN also claims bf16 on AVX-512 processors that only emulate it, slower than fp32.
    return bool(device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())


class Decider:
    """A call is close when its two best logits, or an independent one and 0, lie within `margin`.

    The margin is a multiple of the largest error that bf16 has made on this model so far. Every
    input scored both ways adds to that evidence, and the closest of the first ones always are.
    """

    def __init__(
        self,
        score: LogitFunction,
        labels: tuple[str, ...],
        precision: Precision,
        device: torch.device,
        multi_label: bool = False,
        gives_logits: bool = True,
    ) -> None:
        """An ONNX graph, which runs in fp32 alone, may give probabilities in place of logits."""
        self._multi_label, self._gives_logits = multi_label, gives_logits
        self._score = score
        self._labels = labels
        self._bf16 = precision == "bf16" or (precision == "auto" and has_fast_bf16(device))
        self._compared = 0
        self.margin = _LEAST_MARGIN

    @torch.inference_mode()  # type: ignore[untyped-decorator]
    def predict(self, inputs: Sequence[ModelInput], exact: bool) -> list[Prediction]:
        bf16 = self._bf16 and not exact
        logits, read = self._logits(inputs, bf16)
        tolerances = [0.0] * len(inputs)
        if bf16:
            settled = self._settle_close_calls(inputs, logits)
            tolerances = [0.0 if at in settled else self.margin for at in range(len(inputs))]
        scores = logits.double()
        if self._gives_logits:
            scores = scores.sigmoid() if self._multi_label else scores.softmax(1)
        for index in scores.isnan().any(dim=1).nonzero().flatten().tolist():
            raise ModelError(f"The model gave NaN for {fields_of(inputs[index])[-1][:60]!r}.")
        rows = zip(logits.argmax(dim=1).tolist(), scores.tolist(), read, tolerances, strict=True)
        return [
            Prediction(self._labels[best], dict(zip(self._labels, row, strict=True)), cut, error)
            for best, row, cut, error in rows
        ]

    def _logits(self, inputs: Sequence[ModelInput], bf16: bool) -> Logits:
        logits, read = self._score(inputs, bf16)
        if logits.shape[1] < len(self._labels):  # The softmax of (0, x) is the sigmoid of x.
            first = torch.zeros_like(logits) if self._gives_logits else 1 - logits
            logits = torch.cat([first, logits], dim=1)
        return Logits(logits, read)

    def _settle_close_calls(self, inputs: Sequence[ModelInput], logits: torch.Tensor) -> set[int]:
        """Puts their exact logits in place, and returns their positions."""
        if self._multi_label:
            distances = logits.abs().amin(dim=1)
        else:
            best = logits.topk(2, dim=1).values
            distances = best[:, 0] - best[:, 1]
        gaps, order = distances.nan_to_num(nan=0, posinf=0).sort()
        done = 0
        while True:
            close = int((gaps < self.margin).sum())
            end = min(len(inputs), max(close, done + _CALIBRATION_INPUTS - self._compared))
            if end <= done:
                return set(order[:done].tolist())
            chosen = order[done:end]
            exact = self._logits([inputs[index] for index in chosen.tolist()], False).logits
            errors = (exact - logits[chosen]).nan_to_num(nan=0, posinf=0, neginf=0)
            # Under a softmax only differences decide, so a shift common to a row is no error.
            spread = errors.abs() if self._multi_label else errors.amax(dim=1) - errors.amin(dim=1)
            worst = float(spread.max())
            self.margin = max(self.margin, _SAFETY_FACTOR * worst)
            self._compared += len(chosen)
            logits[chosen] = exact
            done = end
