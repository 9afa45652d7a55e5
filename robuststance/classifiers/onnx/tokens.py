"""A transformer's graph, with the tokenizer and config that Optimum saves beside it."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.estimators import scores_of
from robuststance.classifiers.huggingface.checkpoint import read_record
from robuststance.classifiers.huggingface.encoding import (
    Encoder,
    TokenIds,
    like_lengths,
)
from robuststance.classifiers.huggingface.head import name_outputs
from robuststance.classifiers.huggingface.location import Location
from robuststance.classifiers.huggingface.subjects import rounds
from robuststance.classifiers.onnx.graph import Graph
from robuststance.classifiers.subject import Answers, Source, Subject, fields_of
from robuststance.core import (
    InputError,
    Mode,
    ModelError,
    ModelInfo,
    ModelInput,
    Prediction,
    RobustStanceError,
)

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_TYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": np.bool_}
_PROBES = ["Yes.", "It is not a good idea, and nobody that I have asked about it thinks so."]
_TOKENS_A_BATCH = 1024
_FALLBACK_LENGTH = 512
_UNSET_LENGTH = 10_000_000


class TokenGraphSubject(Subject):
    def __init__(self, graph: Graph, source: Source) -> None:
        name, options = source.given, source.options
        self._graph, self._options = graph, options
        inputs = {one.name: one for one in graph.session.get_inputs()}
        if "input_ids" not in inputs or set(inputs) - set(_INPUTS):
            raise InputError(
                f"{name} takes {', '.join(inputs)}, which are neither texts nor a tokenizer's "
                "input_ids. Export the vectorizer with it, or wrap it in a Python function."
            )
        self._types = {key: _TYPES.get(one.type, np.int64) for key, one in inputs.items()}
        self._rows, self._width = (_fixed(size) for size in inputs["input_ids"].shape)
        self._home = _home(name, graph)
        self._config = self._home.json("config.json") or {}
        self._record = read_record(self._home)
        output = _logits_output(name, graph.session.get_outputs())
        self._output = output.name
        count = _fixed(output.shape[-1]) if len(output.shape) == 2 else 1
        count = count or len(self._config.get("id2label") or options.labels or ()) or 2
        head = name_outputs(
            name, self._config, self._record, count, options.labels, options.multi_label
        )
        self._labels = head.labels
        self._length = options.max_length or self._record.get("max_length")
        if self._width and (self._length or 0) > self._width:
            raise InputError(f"{name} reads at most {self._width} tokens: lower --max-length.")
        self._encoder: Encoder | None = None
        self._lock = threading.Lock()
        settings = {"max_length": self._length, "batch_size": options.batch_size}
        self.info = ModelInfo(
            name,
            head.labels,
            digest_of(graph.fingerprint, self._home.fingerprint(source.store)),
            self._record.get("shape"),
            settings={
                **graph.settings,
                **settings,
                "keep_special_tokens": options.keep_special_tokens,
            },
            multi_label=head.multi_label,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_encoder": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())

    def stream(self, inputs: Sequence[ModelInput], mode: Mode) -> Iterator[Answers]:
        try:
            for indices in rounds(inputs):
                with self._lock:
                    predictions = self._predict([inputs[index] for index in indices])
                yield zip(indices, predictions, strict=True)
        except RobustStanceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.info.name} failed: {type(error).__name__}: {error}") from error

    def _predict(self, inputs: list[ModelInput]) -> list[Prediction]:
        self._encoder = encoder = self._encoder or self._load()
        encoded = encoder.encode(inputs)
        scores = self._outputs(encoded)
        if self._record.get("symmetric") and not isinstance(inputs[0], str):
            scores = (scores + self._outputs(encoder.encode([(x[1], x[0]) for x in inputs]))) / 2
        for index in np.isnan(scores).any(axis=1).nonzero()[0]:
            raise ModelError(f"The model gave NaN for {fields_of(inputs[index])[-1][:60]!r}.")
        if self._gives_logits:
            scores = scores_of(scores, self.info.multi_label)
        if scores.shape[1] < len(self._labels):
            scores = np.hstack([1 - scores, scores])
        rows = zip(scores.argmax(axis=1).tolist(), scores.tolist(), encoded, strict=True)
        return [
            Prediction(self._labels[best], dict(zip(self._labels, row, strict=True)), item.read)
            for best, row, item in rows
        ]

    def _outputs(self, encoded: list[TokenIds]) -> Any:
        lengths = [len(item.ids) for item in encoded]
        most = self._rows or self._options.batch_size or (None if self._can_batch else 1)
        budget = sum(lengths) * len(lengths) if self._rows else _TOKENS_A_BATCH
        batches = list(like_lengths(lengths, budget, "attention_mask" not in self._types, most))
        rows = np.vstack([self._run([encoded[index] for index in batch]) for batch in batches])
        return rows[np.argsort([index for batch in batches for index in batch])]

    def _run(self, batch: list[TokenIds]) -> Any:
        filled = batch + batch[:1] * (self._rows - len(batch))
        width = self._width or max(len(item.ids) for item in batch)
        feed = {name: np.zeros((len(filled), width), np.int64) for name in _INPUTS}
        feed["input_ids"][:] = self._pad
        feed["position_ids"][:] = range(width)
        for row, (ids, segments, _) in enumerate(filled):
            feed["input_ids"][row, : len(ids)] = ids
            feed["attention_mask"][row, : len(ids)] = 1
            feed["token_type_ids"][row, : len(ids)] = segments or 0
        feed = {name: feed[name].astype(kind, copy=False) for name, kind in self._types.items()}
        (output,) = self._graph.session.run([self._output], feed)
        return output.reshape(len(filled), -1)[: len(batch)].astype(float)

    def _load(self) -> Encoder:
        from robuststance.classifiers.huggingface.startup import import_transformers

        import_transformers()
        from transformers import AutoTokenizer

        from robuststance.classifiers.huggingface.runtime.weights import loading, pretrained

        config = self._config
        with loading(self.info.name):
            tokenizer = pretrained(AutoTokenizer, self._home, self._options.trust_remote_code)
        if len(tokenizer) < config.get("vocab_size", 0) / 2:
            raise InputError(
                f"{self.info.name} has no tokenizer that fits it. Save the model's own."
            )
        pads = (config.get("pad_token_id"), tokenizer.pad_token_id, 0)
        self._pad = next(pad for pad in pads if pad is not None)
        positions = config.get("max_position_embeddings") or 0
        if any(kind in config.get("model_type", "") for kind in ("roberta", "camembert", "mpnet")):
            positions -= self._pad + 1  # They count positions from after the padding index.
        limits = (self._width, positions, tokenizer.model_max_length)
        limit = min((n for n in limits if 0 < n < _UNSET_LENGTH), default=_FALLBACK_LENGTH)
        # A graph has an input for segments only if its tokenizer made them at the export.
        segments = "token_type_ids" in self._types and config.get("type_vocab_size") != 1
        encoder = Encoder(
            tokenizer, self._length or limit, segments, self._options.keep_special_tokens
        )
        self._probe(encoder.encode(_PROBES))
        return encoder

    def _probe(self, probes: list[TokenIds]) -> None:
        alone = np.vstack([self._run([probe]) for probe in probes])
        sums_to_one = alone.shape[1] > 1 and np.allclose(alone.sum(axis=1), 1, atol=1e-4)
        is_named_so = any(word in self._output.lower() for word in ("prob", "sigmoid"))
        self._gives_logits = not (
            (sums_to_one or is_named_so) and 0 <= alone.min() <= alone.max() <= 1
        )
        # Dynamic quantisation takes its scale from the whole batch, so that an answer would depend
        # on the other texts. Such a graph reads one text at a time.
        if "attention_mask" not in self._types:
            probes[1] = probes[1]._replace(ids=probes[0].ids[::-1], segments=probes[0].segments)
            alone[1] = self._run(probes[1:])
        together = alone if self._rows == 1 else self._run(probes)
        self._can_batch = np.abs(together - alone).max() <= 1e-4 * np.abs(alone).max()


def _fixed(size: object) -> int:
    """A dimension's size, or 0 where it may be any."""
    return size if isinstance(size, int) and size > 0 else 0


def _home(name: str, graph: Graph) -> Location:
    folder = graph.path.parent
    for home in (folder, folder.parent) if folder.name == "onnx" else (folder,):
        if (location := Location(str(home))).has_tokenizer():
            return location
    raise InputError(
        f"{name} takes token ids, and has no tokenizer beside it. Save that in {folder} with "
        "tokenizer.save_pretrained, and the labels' names with model.config.save_pretrained."
    )


def _logits_output(name: str, outputs: Sequence[Any]) -> Any:
    rows = [one for one in outputs if "float" in one.type and len(one.shape) in (1, 2)]
    named = [one for one in rows if one.name == "logits"]
    is_encoder = any(one.name in ("last_hidden_state", "sentence_embedding") for one in outputs)
    if not named and (is_encoder or not rows):
        raise InputError(
            f"{name} gives {', '.join(one.name for one in outputs)}, and no score for each label. "
            "Export it with the task text-classification."
        )
    return (named or rows)[0]
