"""Samples from a sequence-to-sequence model, with a random stream for each text."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import torch

from robuststance.classifiers.huggingface.checkpoint import Checkpoint
from robuststance.classifiers.huggingface.runtime.onednn import FrozenLinear
from robuststance.classifiers.huggingface.runtime.precision import has_fast_bf16
from robuststance.classifiers.huggingface.runtime.weights import Loaded, load_weights
from robuststance.classifiers.options import ModelOptions

# Bolder sampling makes harder variants, but mostly by making wrong ones.
_TEMPERATURE, _CHOICES = 0.7, 8


@lru_cache(maxsize=1)
def for_sampling(checkpoint: Checkpoint, device: str) -> Loaded:
    loaded = load_weights(checkpoint, ModelOptions(device=device), None)
    dtype = torch.bfloat16 if has_fast_bf16(loaded.device) else torch.float32
    # The loaded model is shared with whoever else opens the checkpoint.
    model = copy.deepcopy(loaded.model).to(dtype)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.forward = FrozenLinear(layer.weight, layer.bias, dtype, usual_rows=64)  # type: ignore[method-assign, assignment]
    return loaded._replace(model=model)


@torch.inference_mode()
def sample(loaded: Loaded, prompts: Sequence[str], rngs: Sequence[Random]) -> list[str]:
    """An answer that runs on is empty. Unlike `generate`, this spends nothing on ended ones."""
    model, tokenizer, device, _ = loaded
    inputs = tokenizer(list(prompts), padding=True, return_tensors="pt").to(device)
    mask = inputs["attention_mask"]
    encoded = model.get_encoder()(input_ids=inputs["input_ids"], attention_mask=mask)[0]
    written: list[list[int]] = [[] for _ in prompts]
    open_rows, past = list(range(len(prompts))), None
    tokens = mask.new_full((len(prompts), 1), model.config.decoder_start_token_id)
    for _ in range(8 + 3 * mask.shape[1] // 2):
        step = model(
            encoder_outputs=(encoded,),
            attention_mask=mask,
            decoder_input_ids=tokens,
            past_key_values=past,
            use_cache=True,
        )
        past, tokens = step.past_key_values, _drawn(step.logits, [rngs[row] for row in open_rows])
        for row, token in zip(open_rows, tokens[:, 0].tolist(), strict=True):
            written[row].append(token)
        going = (tokens[:, 0] != tokenizer.eos_token_id).nonzero()[:, 0]
        if len(going) < len(open_rows):
            open_rows = [open_rows[at] for at in going.tolist()]
            if not open_rows:
                break
            encoded, mask, tokens = encoded[going], mask[going], tokens[going]
            past.batch_select_indices(going)
    answers = tokenizer.batch_decode(written, skip_special_tokens=True)
    return ["" if row in open_rows else answer for row, answer in enumerate(answers)]


def _drawn(logits: Any, rngs: Sequence[Random]) -> Any:
    best = logits[:, -1].float().topk(_CHOICES)
    reached = (best.values / _TEMPERATURE).softmax(-1).cumsum(-1)
    draws = reached.new_tensor([[rng.random()] for rng in rngs])
    return best.indices.gather(-1, (reached[:, :-1] < draws).sum(-1, keepdim=True))
