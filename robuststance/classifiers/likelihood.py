"""The log-likelihood that a language model gives each label as its answer to a prompt."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import partial

import torch

from robuststance.classifiers.batching import attention_mask, in_batches, padded
from robuststance.classifiers.deciding import Scores
from robuststance.classifiers.encoding import ControlTokens, Encoded, encodable
from robuststance.classifiers.templates import Template
from robuststance.classifiers.weights import Loaded
from robuststance.core import InputError, ModelInput


class Likelihood:
    def __init__(self, loaded: Loaded, template: Template, labels: tuple[str, ...]) -> None:
        self._model, self._tokenizer, self._device, max_length = loaded
        self._template = template
        self._listing = ", ".join(labels)
        self._control = ControlTokens(self._tokenizer)
        self._seq2seq = self._model.config.is_encoder_decoder
        self._chat = not self._seq2seq and bool(self._tokenizer.chat_template)
        self._answers = self._tokenize_labels(labels)
        self._room = max_length - (0 if self._seq2seq else max(map(len, self._answers)) - 1)
        self._trims_logits = "logits_to_keep" in inspect.signature(self._model.forward).parameters

    def score(self, inputs: Sequence[ModelInput], bf16: bool) -> Scores:
        encoded = [self._encode(item) for item in inputs]
        prompts = [item.ids for item in encoded]
        run = self._score_seq2seq if self._seq2seq else self._score_causal
        with torch.autocast(self._device.type, torch.bfloat16, enabled=bf16):
            scores = in_batches(run, prompts, list(map(len, prompts)), self._device)
        return Scores(scores, [item.read for item in encoded])

    def _render(self, values: dict[str, str]) -> str:
        safe = {name: self._control.defuse(encodable(text)) for name, text in values.items()}
        # A space belongs to the answer's first token; left on the prompt it would be a token too.
        prompt = self._template.fill(labels=self._listing, **safe).rstrip(" ")
        if not self._chat:
            return prompt
        messages = [{"role": "user", "content": prompt}]
        return str(
            self._tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )

    def _ids(self, text: str, *, framed: bool) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=framed, verbose=False)["input_ids"])

    def _prompt_ids(self, prompt: str) -> list[int]:
        ids = self._ids(prompt, framed=not self._chat)
        if not (self._seq2seq or self._chat) and ids[-1:] == [self._tokenizer.eos_token_id]:
            ids.pop()  # The answer is still to come.
        return ids or [self._tokenizer.bos_token_id or 0]

    def _encode(self, item: ModelInput) -> Encoded:
        """Shortens the input's longest field until the prompt fits, never the question itself."""
        whole = self._template.values(item)
        values = dict(whole)
        while len(ids := self._prompt_ids(self._render(values))) > self._room:
            name = max(values, key=lambda name: len(values[name]))
            text = values[name]
            if not text:
                raise InputError(
                    f"--prompt takes {len(ids)} tokens by itself; the model reads {self._room}."
                )
            tokens = len(self._ids(encodable(text), framed=False)) or 1
            share = max(0.5, 1 - (len(ids) - self._room) / tokens)
            values[name] = text[: int(len(text) * share)]
        return Encoded(ids, read=None if values == whole else tuple(map(len, values.values())))

    def _tokenize_labels(self, labels: tuple[str, ...]) -> list[list[int]]:
        if self._seq2seq:
            answers = [self._tokenizer(text_target=label)["input_ids"] for label in labels]
        else:
            answers = [self._continuation(label) for label in labels]
        for label, answer in zip(labels, answers, strict=True):
            if not answer or answers.count(answer) > 1 or self._tokenizer.unk_token_id in answer:
                raise InputError(
                    f"The model cannot spell the label {label!r} apart from the others. "
                    "Give other words with --classes."
                )
        # "pro" would always beat "pro life", unless the answer has to end there.
        if any(one != other and one == other[: len(one)] for one in answers for other in answers):
            newline = [] if self._chat else self._ids("\n", framed=False)[-1:]
            return [answer + (newline or [self._tokenizer.eos_token_id]) for answer in answers]
        return answers

    def _continuation(self, label: str) -> list[int]:
        """The label's tokens as they are after the prompt, which differ from those it has alone."""
        prompt = self._render(dict.fromkeys(("text", "target", "second"), "text"))
        answer = label if prompt[-1].isspace() or self._chat else f" {label}"
        before, after = self._ids(prompt, framed=False), self._ids(prompt + answer, framed=False)
        if after[: len(before)] == before:
            return after[len(before) :]
        return self._ids(answer, framed=False)

    def _score_causal(self, prompts: list[list[int]]) -> torch.Tensor:
        """One pass serves every label whose tokens but the last begin those of a longer one."""
        columns: dict[int, torch.Tensor] = {}
        for longest in sorted(self._answers, key=len, reverse=True):
            served = {
                index: answer
                for index, answer in enumerate(self._answers)
                if index not in columns and answer[:-1] == longest[: len(answer) - 1]
            }
            if served:
                logits = self._causal_logits(prompts, longest[:-1])
                columns |= {index: _log_likelihood(logits, served[index]) for index in served}
        return torch.stack([columns[index] for index in sorted(columns)], dim=1)

    def _causal_logits(self, prompts: list[list[int]], stem: list[int]) -> torch.Tensor:
        """For the token after each prompt, and after each token of the stem that follows it."""
        rows = [prompt + stem for prompt in prompts]
        ids = padded(rows, 0, self._device)
        first = min(map(len, prompts)) - 1 if self._trims_logits else 0
        settings = {"logits_to_keep": ids.shape[1] - first} if self._trims_logits else {}
        mask = attention_mask(rows, self._device)
        logits = self._model(input_ids=ids, attention_mask=mask, use_cache=False, **settings).logits
        starts = [len(prompt) - 1 - first for prompt in prompts]
        return torch.stack([logits[i, at : at + len(stem) + 1] for i, at in enumerate(starts)])

    def _score_seq2seq(self, prompts: list[list[int]]) -> torch.Tensor:
        ids, mask = padded(prompts, 0, self._device), attention_mask(prompts, self._device)
        encoded = self._model.get_encoder()(input_ids=ids, attention_mask=mask)
        decode = partial(self._model, encoder_outputs=encoded, attention_mask=mask, use_cache=False)
        columns = []
        for answer in self._answers:
            logits = decode(labels=padded([answer] * len(prompts), 0, self._device)).logits
            columns.append(_log_likelihood(logits, answer))
        return torch.stack(columns, dim=1)


def _log_likelihood(logits: torch.Tensor, answer: list[int]) -> torch.Tensor:
    steps = logits[:, : len(answer)].float().log_softmax(dim=2)
    return steps[:, range(len(answer)), answer].sum(dim=1)
