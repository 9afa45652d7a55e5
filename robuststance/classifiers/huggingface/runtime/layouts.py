"""Where the BERT-like architectures keep the parts that they have in common."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import torch


class Layer(NamedTuple):
    query: Any
    key: Any
    value: Any
    mix: Any
    first_norm: Any
    widen: Any
    activate: Any
    narrow: Any
    second_norm: Any


class EncoderLayout(NamedTuple):
    embed: Callable[..., torch.Tensor]
    layers: list[Layer]
    head: Callable[[torch.Tensor], torch.Tensor]
    """Takes texts × tokens × width, and reads the first token."""
    heads: int
    activation: str


_BERT_LAYER = attrgetter(
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_LAYER = attrgetter(
    *("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"),
    *("sa_layer_norm", "ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)
_ALBERT_LAYER = attrgetter(
    *("attention.query", "attention.key", "attention.value", "attention.dense"),
    *("attention.LayerNorm", "ffn", "activation", "ffn_output", "full_layer_layer_norm"),
)


def layout_of(model: Any) -> EncoderLayout | None:
    """None unless the model is one of transformers' own, with plain linear layers."""
    kind = type(model)
    read = _READERS.get(kind.__name__.removesuffix("ForSequenceClassification"))
    if read is None or not kind.__module__.startswith("transformers.models."):
        return None
    if getattr(model.config, "is_decoder", False):
        return None
    layout = read(model, model.base_model)
    linears = attrgetter("query", "key", "value", "mix", "widen", "narrow")
    plain = all(type(part) is torch.nn.Linear for layer in layout.layers for part in linears(layer))
    return layout if plain else None


def _roberta(model: Any, body: Any) -> EncoderLayout:
    layers = [Layer(*_BERT_LAYER(layer)) for layer in body.encoder.layer]
    config = model.config
    return EncoderLayout(
        body.embeddings, layers, model.classifier, config.num_attention_heads, config.hidden_act
    )


def _bert(model: Any, body: Any) -> EncoderLayout:
    return _roberta(model, body)._replace(head=lambda states: model.classifier(body.pooler(states)))


def _electra(model: Any, body: Any) -> EncoderLayout:
    widen = getattr(body, "embeddings_project", torch.nn.Identity())
    return _roberta(model, body)._replace(embed=lambda **ids: widen(body.embeddings(**ids)))


def _distilbert(model: Any, body: Any) -> EncoderLayout:
    return EncoderLayout(
        body.embeddings,
        [Layer(*_DISTILBERT_LAYER(layer)) for layer in body.transformer.layer],
        lambda states: model.classifier(model.pre_classifier(states[:, 0]).relu()),
        model.config.n_heads,
        model.config.activation,
    )


def _albert(model: Any, body: Any) -> EncoderLayout:
    config, groups = model.config, body.encoder.albert_layer_groups
    depth = config.num_hidden_layers
    used = [groups[index * len(groups) // depth] for index in range(depth)]
    return EncoderLayout(
        lambda **ids: body.encoder.embedding_hidden_mapping_in(body.embeddings(**ids)),
        [Layer(*_ALBERT_LAYER(layer)) for group in used for layer in group.albert_layers],
        lambda states: model.classifier(body.pooler(states[:, 0]).tanh()),
        config.num_attention_heads,
        config.hidden_act,
    )


_READERS = {
    "Albert": _albert,
    "Bert": _bert,
    "Camembert": _roberta,
    "DistilBert": _distilbert,
    "Electra": _electra,
    "Roberta": _roberta,
    "XLMRoberta": _roberta,
}
