"""Samples from a sequence-to-sequence model, with a random stream for each text."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import torch

from robuststance.attacks.rewriting.writers import PROMPT, SAMPLING, Order
from robuststance.classifiers.huggingface.checkpoint import Checkpoint
from robuststance.classifiers.huggingface.runtime.onednn import FrozenLinear
from robuststance.classifiers.huggingface.runtime.precision import has_fast_bf16
from robuststance.classifiers.huggingface.runtime.weights import Loaded, load_weights
from robuststance.classifiers.options import ModelOptions


@lru_cache(maxsize=1)
def for_sampling(checkpoint: Checkpoint, device: str) -> Loaded:
    loaded = load_weights(checkpoint, ModelOptions(device=device), None)
    dtype = torch.bfloat16 if has_fast_bf16(loaded.device) else torch.float32
    # The loaded model is shared with whoever else opens the checkpoint.
    model = copy.deepcopy(loaded.model).to(dtype).requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = FrozenLinear(layer.weight, layer.bias, dtype, usual_rows=64)
    return loaded._replace(model=model)


def sample(loaded: Loaded, orders: Sequence[Order]) -> list[str]:
    """An unlikely answer is given up, and is empty. Unlike `generate`, ended rows cost nothing."""
    model, tokenizer, device, _ = loaded
    unused, mask, encoded = _encoded(loaded, [order.text for order in orders])
    special = unused.new_tensor(tokenizer.all_special_ids)
    unused = unused.masked_fill(torch.isin(unused, special), tokenizer.pad_token_id)
    rngs = [Random(order.draw) for order in orders]
    written: list[list[int]] = [[] for _ in orders]
    rows, cache = torch.arange(len(orders), device=device), None
    allowance = SAMPLING.surprise + SAMPLING.surprise_a_token * mask.sum(-1)
    allowance = allowance.clamp(max=SAMPLING.most_surprise)
    allowance += allowance.new_tensor([order.leeway for order in orders])
    tokens = mask.new_full((len(orders), 1), model.config.decoder_start_token_id)
    for _ in range(8 + 3 * mask.shape[1] // 2):
        step = model(
            encoder_outputs=(encoded,),
            attention_mask=mask,
            decoder_input_ids=tokens,
            cache=cache,
            use_cache=True,
        )
        cache, likelihoods = step.cache, _favouring(unused, step.logits[:, -1].float())
        tokens = _drawn(likelihoods, [rngs[row] for row in rows.tolist()])
        allowance += likelihoods.gather(-1, tokens)[:, 0]
        unused = unused.masked_fill(unused == tokens, tokenizer.pad_token_id)
        is_likely = allowance >= 0
        for row, token in zip(rows[is_likely].tolist(), tokens[is_likely, 0].tolist(), strict=True):
            written[row].append(token)
        going = (is_likely & (tokens[:, 0] != tokenizer.eos_token_id)).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(rows):
            state = rows, encoded, mask, unused, allowance, tokens
            rows, encoded, mask, unused, allowance, tokens = (part[going] for part in state)
            cache.batch_select_indices(going)
    whole = [answer if answer[-1:] == [tokenizer.eos_token_id] else [] for answer in written]
    return [tokenizer.decode(answer, skip_special_tokens=True) for answer in whole]


def _encoded(loaded: Loaded, texts: Sequence[str]) -> tuple[Any, Any, Any]:
    """The tokens, mask and encoding of each text's prompt. Equal texts are encoded once."""
    distinct = list(dict.fromkeys(texts))
    prompts = list(map(PROMPT.format, distinct))
    inputs = loaded.tokenizer(prompts, padding=True, return_tensors="pt").to(loaded.device)
    tokens, mask = inputs["input_ids"], inputs["attention_mask"]
    encoded = loaded.model.get_encoder()(input_ids=tokens, attention_mask=mask)[0]
    rows = list(map(distinct.index, texts))
    return tokens[rows], mask[rows], encoded[rows]


def _favouring(unused: Any, logits: Any) -> Any:
    bonus = torch.zeros_like(logits).scatter_(-1, unused, SAMPLING.copy_bonus)
    return (logits + bonus).log_softmax(-1)


def _drawn(likelihoods: Any, rngs: Sequence[Random]) -> Any:
    best = likelihoods.topk(SAMPLING.choices)
    reached = (best.values / SAMPLING.temperature).softmax(-1).cumsum(-1)
    draws = reached.new_tensor([[rng.random()] for rng in rngs])
    return best.indices.gather(-1, (reached[:, :-1] < draws).sum(-1, keepdim=True))
