"""Samples from a sequence-to-sequence model, with a random stream for each text."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from functools import lru_cache, partial
from random import Random
from typing import Any

import torch
from torch.nn.functional import gelu
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation

from robuststance.attacks.rewriting.equivalents import LIGHT_WORDS
from robuststance.attacks.rewriting.writers import SAMPLING, Prompt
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
        elif isinstance(layer, NewGELUActivation):
            layer.forward = partial(gelu, approximate="tanh")  # The same, in one operation.
        elif isinstance(layer, PreTrainedModel):
            # For one new token at a time, the fused kernel is five times as slow on a CPU.
            layer.set_attn_implementation("eager")
    return loaded._replace(model=model)


def sample(loaded: Loaded, prompts: Sequence[Prompt]) -> list[str]:
    """An unlikely answer is given up, and is empty. Unlike `generate`, ended rows cost nothing."""
    model, tokenizer, device, _ = loaded
    orders, bonuses = [prompt.order for prompt in prompts], _bonuses(loaded, prompts)
    unused, mask, encoded = _encoded(loaded, [prompt.text for prompt in prompts])
    special = unused.new_tensor(tokenizer.all_special_ids)
    unused = unused.masked_fill(torch.isin(unused, special), tokenizer.pad_token_id)
    rngs = [Random(order.draw) for order in orders]
    written: list[list[int]] = [[] for _ in orders]
    rows, cache = torch.arange(len(orders), device=device), None
    allowance = (SAMPLING.surprise * mask.sum(-1)).clamp(max=SAMPLING.most_surprise)
    allowance += allowance.new_tensor([order.leeway for order in orders])
    tokens = mask.new_full((len(orders), 1), model.config.decoder_start_token_id)
    for position in range(8 + 3 * mask.shape[1] // 2):
        step = model(
            encoder_outputs=(encoded,),
            attention_mask=mask,
            decoder_input_ids=tokens,
            cache=cache,
            use_cache=True,
        )
        logits = step.logits[:, -1] + bonuses[rows]
        if not position:
            _discourage_openings(logits, prompts, tokenizer)
        cache, likelihoods = step.cache, _favouring(unused, logits)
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
    """The tokens, mask and encoding of each prompt. Equal ones are encoded once."""
    distinct = list(dict.fromkeys(texts))
    inputs = loaded.tokenizer(distinct, padding=True, return_tensors="pt").to(loaded.device)
    tokens, mask = inputs["input_ids"], inputs["attention_mask"]
    encoded = loaded.model.get_encoder()(input_ids=tokens, attention_mask=mask)[0]
    rows = list(map(distinct.index, texts))
    return tokens[rows], mask[rows], encoded[rows]


def _discourage_openings(logits: Any, prompts: Sequence[Prompt], tokenizer: Any) -> None:
    for row, prompt in zip(logits, prompts, strict=True):
        if prompt.opens_anew:
            row[tokenizer.encode(prompt.order.text)[0]] += SAMPLING.opening_bonus


def _bonuses(loaded: Loaded, prompts: Sequence[Prompt]) -> Any:
    """For each prompt and token. A word's bonus goes to its first token that has letters."""
    tokenizer = loaded.tokenizer
    table = torch.zeros(len(prompts), loaded.model.config.vocab_size)
    for row, prompt in zip(table, prompts, strict=True):
        if prompt.bonuses is None:
            continue
        row[_strangers(tokenizer)] = SAMPLING.stranger_bonus
        by_token = dict.fromkeys(tokenizer.encode(prompt.order.text), 0.0)
        for word, bonus in sorted(prompt.bonuses.items()):  # Words may share a first token.
            for tokens in _spellings(tokenizer, word):
                by_token = dict.fromkeys(tokens, 0.0) | by_token
                if bonus:
                    by_token[tokens[0]] = bonus
        row[list(by_token)] = row.new_tensor(list(by_token.values()))
    return table.to(loaded.device)


@lru_cache(maxsize=1)
def _strangers(tokenizer: Any) -> Any:
    """The tokens with letters that no light word needs."""
    lettered = {token for piece, token in tokenizer.get_vocab().items() if piece[-1].isalpha()}
    light = (tokens for word in LIGHT_WORDS for tokens in _spellings(tokenizer, word))
    return torch.tensor(list(lettered.difference(*light)))


@lru_cache(maxsize=50_000)
def _spellings(tokenizer: Any, word: str) -> list[list[int]]:
    """The word's tokens with and without a capital, less the one that is only a space."""
    pieces = (tokenizer.tokenize(form) for form in (word, word.capitalize()))
    return [tokenizer.convert_tokens_to_ids([p for p in each if p != "▁"]) for each in pieces]


def _favouring(unused: Any, logits: Any) -> Any:
    bonus = torch.zeros_like(logits).scatter_(-1, unused, SAMPLING.copy_bonus)
    return (logits + bonus).log_softmax(-1)


def _drawn(likelihoods: Any, rngs: Sequence[Random]) -> Any:
    best = likelihoods.topk(SAMPLING.choices)
    reached = (best.values / SAMPLING.temperature).softmax(-1).cumsum(-1)
    draws = reached.new_tensor([[rng.random()] for rng in rngs])
    return best.indices.gather(-1, (reached[:, :-1] < draws).sum(-1, keepdim=True))
