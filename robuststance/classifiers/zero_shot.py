"""An NLI model as a classifier: the label whose hypothesis the text entails most."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from robuststance.classifiers.head import read_head
from robuststance.classifiers.local import LocalSubject, Origin
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.templates import Template
from robuststance.core import InputError, ModelInput

if TYPE_CHECKING:
    from robuststance.classifiers.deciding import Decider


class ZeroShotSubject(LocalSubject):
    def __init__(self, origin: Origin, template: str, options: ModelOptions) -> None:
        self._template = Template(template, "--zero-shot", "label", ("target",))
        self._head = read_head(origin, None)
        entailing = [name.lower().startswith("entail") for name in self._head.labels]
        if sum(entailing) != 1:
            raise InputError(
                f"--zero-shot needs an NLI model, with one label called entailment. "
                f"{origin.name} has {', '.join(self._head.labels)}."
            )
        self._entailment = entailing.index(True)
        settings = {"kind": "zero-shot", "template": template}
        super().__init__(origin, options, options.labels, self._template.shape, settings)

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.deciding import Decider, Scores
        from robuststance.classifiers.network import load_network

        network = load_network(self.origin, self.options, self._head.outputs)
        template, count = self._template, len(labels)

        def score(inputs: Sequence[ModelInput], bf16: bool) -> Scores:
            rows = [template.values(item) for item in inputs]
            pairs = [
                (row["text"], template.fill(label=label, **row)) for row in rows for label in labels
            ]
            logits, read = network.score(pairs, bf16, keep_second=True)
            return Scores(
                logits[:, self._entailment].reshape(-1, count),
                [_least_read(row, read[i * count : (i + 1) * count]) for i, row in enumerate(rows)],
            )

        return Decider(score, labels, self.options.precision, network.device)


def _least_read(
    values: dict[str, str], reads: Sequence[tuple[int, ...] | None]
) -> tuple[int, ...] | None:
    """How much of the text stood beside every one of its hypotheses."""
    cuts = [read[0] for read in reads if read]
    if not cuts:
        return None
    return tuple(min(cuts) if name == "text" else len(value) for name, value in values.items())
