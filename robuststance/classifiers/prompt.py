"""A local language model as a classifier: the label that is the likeliest answer to a prompt."""

from __future__ import annotations

from typing import TYPE_CHECKING

from robuststance.classifiers.local import LocalSubject, Origin
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.templates import prompt_template
from robuststance.core import InputError

if TYPE_CHECKING:
    from robuststance.classifiers.deciding import Decider

_NOT_GENERATIVE = ("Classification", "ForMaskedLM", "ForPreTraining", "ForQuestionAnswering")


class PromptSubject(LocalSubject):
    def __init__(self, origin: Origin, template: str, options: ModelOptions) -> None:
        self._template = prompt_template(template)
        # transformers would load BERT as a causal model, which then reads the answer it is to give.
        for kind in origin.config.get("architectures") or ():
            if kind.endswith(_NOT_GENERATIVE):
                raise InputError(
                    f"--prompt needs a causal or seq2seq language model. {origin.name} is a {kind}."
                )
        settings = {"kind": "prompt", "template": template}
        super().__init__(origin, options, options.labels, self._template.shape, settings)

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.deciding import Decider
        from robuststance.classifiers.likelihood import Likelihood
        from robuststance.classifiers.weights import load_weights

        loaded = load_weights(self.origin, self.options, outputs=None)
        likelihood = Likelihood(loaded, self._template, labels)
        return Decider(likelihood.score, labels, self.options.precision, loaded.device)
