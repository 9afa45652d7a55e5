"""The log-likelihood that a language model gives each label as its answer to a prompt."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import torch

from robuststance.classifiers.huggingface.encoding import ControlTokens, TokenIds
from robuststance.classifiers.huggingface.runtime.batching import attention_mask, in_batches, padded
from robuststance.classifiers.huggingface.runtime.causal import CausalScorer, Prefix, log_likelihood
from robuststance.classifiers.huggingface.runtime.precision import Logits
from robuststance.classifiers.huggingface.runtime.weights import Loaded
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import encodable, fields_of
from robuststance.classifiers.templates import PromptTemplate
from robuststance.core import InputError, ModelInput

_FIELDS = ("text", "target", "second")
_OPEN_THINKING = re.compile(r"<([\w:]*(?:think|reason)\w*)>\s*\Z")
_TOKENS_WORTH_A_PASS = 100


class Likelihood:
    def __init__(
        self,
        loaded: Loaded,
        template: PromptTemplate,
        labels: tuple[str, ...],
        options: ModelOptions,
    ) -> None:
        self._model, self._tokenizer, self._device, max_length = loaded
        self._template = template
        self._listing = ", ".join(labels)
        self._batch_size = options.batch_size
        self._control = ControlTokens(self._tokenizer, options.keep_special_tokens)
        self._seq2seq = self._model.config.is_encoder_decoder
        self._chat = not self._seq2seq and bool(self._tokenizer.chat_template)
        self._answers = self._tokenize_labels(labels)
        self._room = max_length - (0 if self._seq2seq else max(map(len, self._answers)) - 1)
        self._causal = CausalScorer(self._model, self._answers, self._device, options.batch_size)
        self._instruction = None if self._seq2seq else self._prefix({})

    def score(self, inputs: Sequence[ModelInput], bf16: bool) -> Logits:
        self._control.warn_of(text for item in inputs for text in fields_of(item))
        encoded = [self._encode(item) for item in inputs]
        prompts = [item.ids for item in encoded]
        if self._instruction is None:
            lengths = list(map(len, prompts))
            with torch.autocast(self._device.type, torch.bfloat16, enabled=bf16):
                scores = in_batches(
                    self._score_seq2seq, prompts, lengths, self._device, most=self._batch_size
                )
        else:
            scores = self._causal.score(prompts, self._prefixes(inputs, self._instruction), bf16)
        return Logits(scores, [item.read for item in encoded])

    def _prefix(self, known: dict[str, str]) -> Prefix:
        """The tokens that a prompt starts with, whatever its other fields are."""
        one, other = (
            self._prompt_ids(self._render({**dict.fromkeys(_FIELDS, filler), **known}))
            for filler in ("A", "1")
        )
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
        # The last one may merge with the start of a text.
        return tuple(token for token, _ in shared)[:-1]

    def _prefixes(self, inputs: Sequence[ModelInput], instruction: Prefix) -> list[Prefix]:
        """Texts with one target also share what stands between the target and the text."""
        targets = [self._template.values(item).get("target") for item in inputs]
        longer = {
            target: prefix
            for target, count in Counter(targets).items()
            if target is not None and count > 1
            if (len(prefix := self._prefix({"target": target})) - len(instruction)) * (count - 1)
            > len(instruction) + _TOKENS_WORTH_A_PASS
        }
        return [longer.get(target or "", instruction) for target in targets]

    def _render(self, values: dict[str, str]) -> str:
        safe = {name: self._control.defuse(encodable(text)) for name, text in values.items()}
        # A space belongs to the answer's first token; left on the prompt it would be a token too.
        prompt = self._template.fill(labels=self._listing, **safe).rstrip(" ")
        if not self._chat:
            return prompt
        opened = self._conversation(prompt).rstrip(" ")
        # The label is the answer, not the first word of the reasoning.
        thinking = _OPEN_THINKING.search(opened)
        return f"{opened}\n</{thinking[1]}>\n\n" if thinking else opened

    def _conversation(self, prompt: str, *answer: str) -> str:
        turns = zip(("user", "assistant"), (prompt, *answer), strict=False)
        return str(
            self._tokenizer.apply_chat_template(
                [{"role": role, "content": content} for role, content in turns],
                tokenize=False,
                add_generation_prompt=not answer,
                enable_thinking=False,
            )
        )

    def _space_before_answer(self, prompt: str) -> str:
        if not self._chat:
            return "" if prompt[-1].isspace() else " "
        asked = self._conversation("?")
        opened, whole = asked.rstrip(" "), self._conversation("?", "answer")
        if _OPEN_THINKING.search(opened):
            return ""
        written = (
            re.match(r"(\s*)answer", whole[len(opened) :]) if whole.startswith(opened) else None
        )
        return written[1] if written else asked[len(opened) :]

    def _ids(self, text: str, *, framed: bool) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=framed, verbose=False)["input_ids"])

    def _prompt_ids(self, prompt: str) -> list[int]:
        ids = self._ids(prompt, framed=not self._chat)
        if not (self._seq2seq or self._chat) and ids[-1:] == [self._tokenizer.eos_token_id]:
            ids.pop()  # The answer is still to come.
        return ids or [self._tokenizer.bos_token_id or 0]

    def _encode(self, item: ModelInput) -> TokenIds:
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
        return TokenIds(ids, read=None if values == whole else tuple(map(len, values.values())))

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
        prompt = self._render(dict.fromkeys(_FIELDS, "text"))
        answer = self._space_before_answer(prompt) + label
        before, after = self._ids(prompt, framed=False), self._ids(prompt + answer, framed=False)
        if after[: len(before)] == before:
            return after[len(before) :]
        return self._ids(answer, framed=False)

    def _score_seq2seq(self, prompts: list[list[int]]) -> torch.Tensor:
        ids, mask = padded(prompts, 0, self._device), attention_mask(prompts, self._device)
        encoded = self._model.get_encoder()(input_ids=ids, attention_mask=mask)
        decode = partial(self._model, encoder_outputs=encoded, attention_mask=mask, use_cache=False)
        columns = []
        for answer in self._answers:
            logits = decode(labels=padded([answer] * len(prompts), 0, self._device)).logits
            columns.append(log_likelihood(logits, answer))
        return torch.stack(columns, dim=1)
