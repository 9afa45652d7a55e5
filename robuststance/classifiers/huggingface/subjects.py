"""The ways to use a transformers model as a classifier: by its head, zero-shot, or prompted."""

from __future__ import annotations

import re
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import groupby
from typing import TYPE_CHECKING, Any

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.huggingface.checkpoint import InMemory, Origin, find_checkpoint
from robuststance.classifiers.huggingface.head import read_head, relation
from robuststance.classifiers.huggingface.startup import import_transformers
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.reference import find_reference
from robuststance.classifiers.subject import Answers, Source, Subject, fields_of
from robuststance.classifiers.templates import PromptTemplate, prompt_template
from robuststance.core import (
    InputError,
    Mode,
    ModelError,
    ModelInfo,
    ModelInput,
    RobustStanceError,
    Shape,
)

if TYPE_CHECKING:
    from robuststance.classifiers.huggingface.runtime.precision import Decider

# About what a killed run loses: answers reach the cache after this much text.
_CHARACTERS_A_ROUND = 50_000
# Copies of a subject share a tokenizer and a model, and a call changes the settings of both.
_ONE_AT_A_TIME = threading.Lock()
_NOT_GENERATIVE = ("Classification", "ForMaskedLM", "ForPreTraining", "ForQuestionAnswering")


def open_huggingface(source: Source) -> Subject | None:
    origin, options = _origin(source), source.options
    if origin is None:
        return None
    if options.zero_shot is not None:
        return ZeroShotSubject(origin, options.zero_shot, options)
    if options.prompt is not None:
        return PromptSubject(origin, options.prompt, options)
    return HeadSubject(origin, options)


def _origin(source: Source) -> Origin | None:
    given = source.given
    if isinstance(given, str) and source.name is None:
        return find_checkpoint(given, find_reference(given), source.store)
    if isinstance(given, tuple | list) and len(given) == 2 and hasattr(given[0], "config"):
        return InMemory(given[0], given[1], source.name)
    if any(kind.__module__ == "transformers.pipelines.base" for kind in type(given).__mro__):
        return InMemory(given.model, given.tokenizer, source.name, _pipeline_length(given))
    if hasattr(given, "config") and hasattr(given, "save_pretrained"):
        raise InputError("A transformers model needs its tokenizer: give (model, tokenizer).")
    return None


def _pipeline_length(pipeline: Any) -> int | None:
    settings = getattr(pipeline, "_preprocess_params", {})
    return settings.get("max_length") if settings.get("truncation") is not False else None


class LocalSubject(Subject):
    """A network that reads tokens. It is loaded at its first prediction, in each process."""

    _decider: Decider | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_decider": None}

    @abstractmethod
    def load(self, labels: tuple[str, ...]) -> Decider:
        """Imports torch and loads the weights."""

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        if self.info.labels is None:
            raise InputError(f"{self.info.name} needs labels to choose from: give --classes.")
        try:
            for indices in _rounds(inputs):
                with _ONE_AT_A_TIME:
                    if self._decider is None:
                        import_transformers()
                        self._decider = self.load(self.info.labels)
                    answers = self._decider.predict([inputs[i] for i in indices], mode == "exact")
                yield zip(indices, answers, strict=True)
        except RobustStanceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.info.name} failed: {type(error).__name__}: {error}") from error


class HeadSubject(LocalSubject):
    """Any `AutoModelForSequenceClassification`."""

    def __init__(self, origin: Origin, options: ModelOptions) -> None:
        self._origin, self._options = origin, options
        self._head = read_head(origin, options.labels, options.multi_label)
        info = _describe(
            origin, options, self._head.labels, origin.record.get("shape"), kind="huggingface"
        )
        self.info = replace(info, multi_label=self._head.multi_label)

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.huggingface.runtime.network import load_head_runner
        from robuststance.classifiers.huggingface.runtime.precision import Decider

        network = load_head_runner(self._origin, self._options, self._head.outputs)
        precision = self._options.precision
        return Decider(network.score, labels, precision, network.device, self.info.multi_label)


class ZeroShotSubject(LocalSubject):
    """An NLI model as a classifier: the label whose hypothesis the text entails most."""

    def __init__(self, origin: Origin, template: str, options: ModelOptions) -> None:
        self._origin, self._options = origin, options
        self._template = PromptTemplate(template, "--zero-shot", "label", ("target",))
        self._head = read_head(origin, None)
        relations = list(map(relation, self._head.labels))
        if relations.count("entailment") != 1:
            raise InputError(
                f"--zero-shot needs an NLI model, with one label called entailment. "
                f"{origin.name} has {', '.join(self._head.labels)}."
            )
        columns = {name: index for index, name in enumerate(relations)}
        self._entailment = columns["entailment"]
        self._contradiction = columns.get("contradiction", -1 if self._entailment == 0 else 0)
        labels, shape = options.labels, self._template.shape
        self.info = _describe(origin, options, labels, shape, kind="zero-shot", template=template)

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.huggingface.runtime.network import load_head_runner
        from robuststance.classifiers.huggingface.runtime.precision import Decider, Logits

        options, template, count = self._options, self._template, len(labels)
        network = load_head_runner(self._origin, options, self._head.outputs)

        def score(inputs: Sequence[ModelInput], bf16: bool) -> Logits:
            rows = [template.values(item) for item in inputs]
            pairs = [
                (row["text"], template.fill(label=label, **row)) for row in rows for label in labels
            ]
            logits, read = network.score(pairs, bf16, keep_second=True)
            support = logits[:, self._entailment]
            if options.multi_label:  # Against contradiction alone.
                support = support - logits[:, self._contradiction]
            return Logits(
                support.reshape(-1, count),
                [_least_read(row, read[i * count : (i + 1) * count]) for i, row in enumerate(rows)],
            )

        return Decider(score, labels, options.precision, network.device, options.multi_label)


class PromptSubject(LocalSubject):
    """A language model as a classifier: the label that is the likeliest answer to a prompt."""

    def __init__(self, origin: Origin, template: str, options: ModelOptions) -> None:
        self._origin, self._options = origin, options
        self._template = prompt_template(template)
        if options.multi_label:
            raise InputError(
                "A local --prompt model chooses one label. For several, use --zero-shot with an "
                "NLI model, or serve the language model and give --endpoint."
            )
        # transformers would load BERT as a causal model, which then reads the answer it is to give.
        for kind in origin.config.get("architectures") or ():
            if kind.endswith(_NOT_GENERATIVE):
                raise InputError(
                    f"--prompt needs a causal or seq2seq language model. {origin.name} is a {kind}."
                )
        labels, shape = options.labels, self._template.shape
        self.info = _describe(origin, options, labels, shape, kind="prompt", template=template)

    def load(self, labels: tuple[str, ...]) -> Decider:
        from robuststance.classifiers.huggingface.runtime.likelihood import Likelihood
        from robuststance.classifiers.huggingface.runtime.precision import Decider
        from robuststance.classifiers.huggingface.runtime.weights import load_weights

        loaded = load_weights(self._origin, self._options, outputs=None)
        likelihood = Likelihood(loaded, self._template, labels, self._options)
        return Decider(likelihood.score, labels, self._options.precision, loaded.device)


def _describe(
    origin: Origin,
    options: ModelOptions,
    labels: tuple[str, ...] | None,
    shape: Shape | None,
    **use: str,
) -> ModelInfo:
    _check_options(origin, options)
    return ModelInfo(
        origin.name,
        labels,
        origin.fingerprint and digest_of(origin.fingerprint, labels, use),
        shape,
        settings={
            **use,
            "precision": options.precision,
            "device": options.device,
            "max_length": options.max_length or origin.max_length,
            "trust_remote_code": options.trust_remote_code,
            "transformers": version("transformers"),
            **({"keep_special_tokens": True} if options.keep_special_tokens else {}),
        },
        multi_label=options.multi_label,
    )


def _least_read(
    values: dict[str, str], reads: Sequence[tuple[int, ...] | None]
) -> tuple[int, ...] | None:
    """How much of the text stood beside every one of its hypotheses."""
    cuts = [read[0] for read in reads if read]
    if not cuts:
        return None
    return tuple(min(cuts) if name == "text" else len(value) for name, value in values.items())


def _rounds(inputs: Sequence[ModelInput]) -> Iterator[list[int]]:
    """Groups of inputs of like length, either all single texts or all pairs."""
    sizes = [(len(fields), sum(map(len, fields))) for fields in map(fields_of, inputs)]
    order = sorted(range(len(inputs)), key=sizes.__getitem__)
    for _, indices in groupby(order, key=lambda index: sizes[index][0]):
        group: list[int] = []
        characters = 0
        for index in indices:
            if characters > _CHARACTERS_A_ROUND:
                yield group
                group, characters = [], 0
            group.append(index)
            characters += sizes[index][1]
        yield group


def _check_options(origin: Origin, options: ModelOptions) -> None:
    if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", options.device):
        raise InputError(f"--device is auto, cpu, cuda, cuda:N or mps, not '{options.device}'.")
    positions = origin.config.get("max_position_embeddings")
    if origin.config.get("position_biased_input") is False:  # DeBERTa's positions are relative.
        return
    if options.max_length and isinstance(positions, int) and 0 < positions < options.max_length:
        raise InputError(f"--max-length is above the {positions} positions of {origin.name}.")
