"""A transformer's graph, with the tokenizer and config that Optimum saves beside it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.huggingface.checkpoint import read_record
from robuststance.classifiers.huggingface.encoding import Encoder, TokenIds, shortest_limit
from robuststance.classifiers.huggingface.head import name_outputs
from robuststance.classifiers.huggingface.location import Location
from robuststance.classifiers.huggingface.subjects import LocalSubject
from robuststance.classifiers.onnx.graph import Graph
from robuststance.classifiers.subject import Source
from robuststance.core import InputError, ModelInfo

if TYPE_CHECKING:
    from robuststance.classifiers.huggingface.runtime.precision import Decider

_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_TYPES = {"tensor(int32)": np.int32, "tensor(float)": np.float32, "tensor(bool)": np.bool_}
_PROBES = ["Yes.", "It is not a good idea, and nobody that I have asked about it thinks so."]


class TokenGraphSubject(LocalSubject):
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
        self._length = options.max_length or self._record.get("max_length")
        if self._width and (self._length or 0) > self._width:
            raise InputError(f"{name} reads at most {self._width} tokens: lower --max-length.")
        self.info = ModelInfo(
            name,
            head.labels,
            digest_of(graph.fingerprint, self._home.fingerprint(source.store)),
            self._record.get("shape"),
            settings={
                **graph.settings,
                "max_length": self._length,
                "batch_size": options.batch_size,
                "keep_special_tokens": options.keep_special_tokens,
            },
            multi_label=head.multi_label,
        )

    def load(self, labels: tuple[str, ...]) -> Decider:
        import torch

        from robuststance.classifiers.huggingface.runtime.batching import in_batches
        from robuststance.classifiers.huggingface.runtime.network import head_logits
        from robuststance.classifiers.huggingface.runtime.precision import Decider

        encoder, cpu = self._load_encoder(), torch.device("cpu")
        gives_logits, can_batch = self._probe(encoder.encode(_PROBES))
        symmetric = bool(self._record.get("symmetric"))

        def run(encoded: list[TokenIds]) -> torch.Tensor:
            return in_batches(
                lambda batch: torch.from_numpy(self._run(batch)),
                encoded,
                [len(item.ids) for item in encoded],
                cpu,
                equal_lengths="attention_mask" not in self._types,
                most=self._rows or self._options.batch_size or (None if can_batch else 1),
                budget=math.inf if self._rows else None,
            )

        return Decider(
            lambda inputs, _: head_logits(encoder, run, inputs, symmetric),
            labels,
            "fp32",
            cpu,
            self.info.multi_label,
            gives_logits,
        )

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

    def _load_encoder(self) -> Encoder:
        from robuststance.classifiers.huggingface.runtime.weights import fitting_tokenizer, loading

        name, config, trust = self.info.name, self._config, self._options.trust_remote_code
        with loading(name):
            tokenizer = fitting_tokenizer(name, self._home, config.get("vocab_size", 0), trust)
        pads = (config.get("pad_token_id"), tokenizer.pad_token_id, 0)
        self._pad = next(pad for pad in pads if pad is not None)
        positions = config.get("max_position_embeddings") or 0
        if any(kind in config.get("model_type", "") for kind in ("roberta", "camembert", "mpnet")):
            positions -= self._pad + 1  # They count positions from after the padding index.
        length = self._length or shortest_limit(self._width, positions, tokenizer.model_max_length)
        # A graph has an input for segments only if its tokenizer made them at the export.
        segments = "token_type_ids" in self._types and config.get("type_vocab_size") != 1
        return Encoder(tokenizer, length, segments, self._options.keep_special_tokens)

    def _probe(self, probes: list[TokenIds]) -> tuple[bool, bool]:
        """Whether the graph gives logits, and whether it can take a batch."""
        alone = np.vstack([self._run([probe]) for probe in probes])
        sums_to_one = alone.shape[1] > 1 and np.allclose(alone.sum(axis=1), 1, atol=1e-4)
        is_named_so = any(word in self._output.lower() for word in ("prob", "sigmoid"))
        gives_logits = not ((sums_to_one or is_named_so) and 0 <= alone.min() <= alone.max() <= 1)
        # Dynamic quantisation takes its scale from the whole batch, so that an answer would depend
        # on the other texts. Such a graph reads one text at a time.
        if "attention_mask" not in self._types:
            probes[1] = probes[1]._replace(ids=probes[0].ids[::-1], segments=probes[0].segments)
            alone[1] = self._run(probes[1:])
        together = alone if self._rows == 1 else self._run(probes)
        return gives_logits, np.abs(together - alone).max() <= 1e-4 * np.abs(alone).max()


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
