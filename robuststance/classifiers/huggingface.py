"""Any `AutoModelForSequenceClassification`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robuststance.classifiers.head import read_head
from robuststance.classifiers.local import LocalSubject, Origin
from robuststance.classifiers.options import ModelOptions

if TYPE_CHECKING:
    from robuststance.classifiers.deciding import Decider


class HeadSubject(LocalSubject):
    def __init__(self, origin: Origin, options: ModelOptions) -> None:
        self._head = read_head(origin, options.labels)
        shape = origin.record.get("shape")
        super().__init__(origin, options, self._head.labels, shape, {"kind": "huggingface"})

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.deciding import Decider
        from robuststance.classifiers.network import load_network

        network = load_network(self.origin, self.options, self._head.outputs)
        return Decider(network.score, labels, self.options.precision, network.device)
