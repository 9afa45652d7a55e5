"""The likelihood of each answer under a causal model, with what prompts share computed once."""

from __future__ import annotations

import copy
import inspect
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from robuststance.classifiers.huggingface.checkpoint import unwrapped
from robuststance.classifiers.huggingface.runtime.batching import (
    attention_mask,
    in_batches,
    padded,
    same_logits,
)

Prefix = tuple[int, ...]

_PREFIXES_KEPT = 4
# Each row of a batch holds a copy of the prefix's keys and values, which limits the batch too.
_PREFIX_TOKENS_FOR_ONE = 16
# Under this many tokens, a pass of its own and the copies cost more than they save.
_SHORTEST_PREFIX = 4


class CausalScorer:
    """One pass serves every answer whose tokens but the last, its stem, begin a longer one's."""

    def __init__(
        self, model: Any, answers: list[list[int]], device: torch.device, batch_size: int | None
    ) -> None:
        self._model, self._answers, self._device = model, answers, device
        self._batch_size = batch_size
        self._stems: dict[Prefix, list[int]] = {}
        for index in sorted(range(len(answers)), key=lambda index: -len(answers[index])):
            own = tuple(answers[index][:-1])
            stem = next((stem for stem in self._stems if stem[: len(own)] == own), own)
            self._stems.setdefault(stem, []).append(index)
        accepted = inspect.signature(unwrapped(model).forward).parameters
        self._trims_logits = "logits_to_keep" in accepted
        # transformers renamed it within version 5.
        self._state_name = "cache" if "cache" in accepted else "past_key_values"
        self._states: dict[tuple[Prefix, bool], Any] = {}
        self.can_continue: bool | None = None
        """Whether the model's cache of keys and values gives the logits of a whole pass."""

    def score(
        self, prompts: list[list[int]], prefixes: Sequence[Prefix], bf16: bool
    ) -> torch.Tensor:
        """A row for each prompt. A prompt that does not start with its prefix is read whole."""
        if self.can_continue is None:
            self.can_continue = self._continues_as_it_reads(prompts[0])
        groups: dict[Prefix, list[int]] = defaultdict(list)
        for index, (prompt, prefix) in enumerate(zip(prompts, prefixes, strict=True)):
            usable = self.can_continue and _SHORTEST_PREFIX <= len(prefix) < len(prompt)
            shared = prefix if usable and tuple(prompt[: len(prefix)]) == prefix else ()
            groups[shared].append(index)
        # Stems can follow a batch's own keys and values only where no padding lies between.
        branches = bool(self.can_continue) and len(self._stems) > 1
        scores = torch.empty(len(prompts), len(self._answers))
        with torch.autocast(self._device.type, torch.bfloat16, enabled=bf16):
            for prefix, indices in groups.items():
                rests = [prompts[index][len(prefix) :] for index in indices]
                run = self._branching if branches else self._whole
                scores[indices] = in_batches(
                    partial(run, self._state_after(prefix, bf16), len(prefix)),
                    rests,
                    [len(rest) + len(prefix) // _PREFIX_TOKENS_FOR_ONE for rest in rests],
                    self._device,
                    equal_lengths=branches,
                    most=self._batch_size,
                )
        return scores

    def _state_after(self, prefix: Prefix, bf16: bool) -> Any:
        if not prefix:
            return None
        state = self._states.pop((prefix, bf16), None)
        if state is None:
            state = self._pass(None, 0, [list(prefix)], 1, keep=True)[self._state_name]
        self._states[prefix, bf16] = state
        if len(self._states) > _PREFIXES_KEPT:
            del self._states[next(iter(self._states))]
        return state

    def _whole(self, state: Any, past: int, rests: list[list[int]]) -> torch.Tensor:
        """A pass over the rests for each stem."""
        columns: dict[int, torch.Tensor] = {}
        for stem, served in self._stems.items():
            rows = [[*rest, *stem] for rest in rests]
            width = max(map(len, rows))
            wanted = width - min(map(len, rests)) + 1
            # Counted from the end, since prompt tuning puts virtual tokens in front.
            logits = self._pass(self._copies(state, len(rows)), past, rows, wanted).logits
            ends = [logits.shape[1] - width + len(row) for row in rows]
            own = torch.stack([logits[i, end - len(stem) - 1 : end] for i, end in enumerate(ends)])
            columns |= {index: log_likelihood(own, self._answers[index]) for index in served}
        return torch.stack([columns[index] for index in sorted(columns)], dim=1)

    def _branching(self, state: Any, past: int, rests: list[list[int]]) -> torch.Tensor:
        """One pass over rests of one length, and a short one for each stem."""
        output = self._pass(self._copies(state, len(rests)), past, rests, 1, keep=True)
        columns: dict[int, torch.Tensor] = {}
        for stem, served in self._stems.items():
            state, rows = copy.deepcopy(output[self._state_name]), [list(stem)] * len(rests)
            later = self._pass(state, past + len(rests[0]), rows, len(stem)).logits
            logits = torch.cat([output.logits[:, -1:], later], dim=1)
            columns |= {index: log_likelihood(logits, self._answers[index]) for index in served}
        return torch.stack([columns[index] for index in sorted(columns)], dim=1)

    def _copies(self, state: Any, count: int) -> Any:
        """A pass extends the state that it is given."""
        if state is not None:
            state = copy.deepcopy(state)
            state.reorder_cache(torch.zeros(count, dtype=torch.long, device=self._device))
        return state

    def _pass(
        self, state: Any, past: int, rows: list[list[int]], wanted: int, keep: bool = False
    ) -> Any:
        """Gives the logits of at least the last `wanted` positions."""
        settings = {"logits_to_keep": wanted} if self._trims_logits else {}
        if state is not None:
            settings[self._state_name] = state
        return self._model(
            input_ids=padded(rows, 0, self._device),
            attention_mask=attention_mask([[0] * past + row for row in rows], self._device),
            use_cache=keep or state is not None,
            **settings,
        )

    def _continues_as_it_reads(self, prompt: list[int]) -> bool:
        tokens = prompt[-12:]
        start, rest = tokens[: len(tokens) // 2], tokens[len(tokens) // 2 :]
        try:
            expected = self._pass(None, 0, [tokens], 1).logits[0, -1]
            state = self._pass(None, 0, [start], 1, keep=True)[self._state_name]
            rows = [rest, rest[::-1]]
            found = self._pass(self._copies(state, 2), len(start), rows, 1).logits[0, -1]
        except Exception:  # Not every kind of model keeps a state that can be copied.
            return False
        return state is not None and same_logits(found, expected)


def log_likelihood(logits: torch.Tensor, answer: list[int]) -> torch.Tensor:
    steps = logits[:, : len(answer)].float().log_softmax(dim=2)
    return steps[:, range(len(answer)), answer].sum(dim=1)
