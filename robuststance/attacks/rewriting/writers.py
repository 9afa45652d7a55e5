"""Language models that answer a chat: behind an endpoint, or in this process."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Protocol

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.endpoint.chat import chat_client, read_reply
from robuststance.classifiers.huggingface.checkpoint import find_checkpoint
from robuststance.classifiers.huggingface.startup import import_transformers
from robuststance.classifiers.options import ModelOptions
from robuststance.classifiers.subject import encodable
from robuststance.core import InputError

Chat = Sequence[dict[str, str]]

_LOCAL_BATCH = 16
_TOKENS_TO_THINK = 512


class Writer(Protocol):
    """Decodes greedily, so that a chat has one answer, which can be kept."""

    identity: str

    def answers(self, chats: Sequence[Chat]) -> Iterator[tuple[int, str]]:
        """Each chat's position and answer, as they come. One that was cut off is empty."""


class RemoteWriter:
    def __init__(self, model: str, url: str, options: ModelOptions) -> None:
        self._model = model
        self._client = chat_client(url, options, "'rewrite': endpoint")
        self.identity = digest_of(url, model)

    def answers(self, chats: Sequence[Chat]) -> Iterator[tuple[int, str]]:
        bodies = [
            {
                "model": self._model,
                "messages": chat,
                "temperature": 0,
                "max_tokens": _TOKENS_TO_THINK + len(chat[-1]["content"]),
            }
            for chat in chats
        ]
        replies = self._client.post_all(bodies, lambda _, reply: read_reply(self._client, reply))
        for index, reply in replies:
            # It becomes a variant, which is stored.
            yield index, self._client.hide_in_reply(reply.text) if reply.end == "whole" else ""


class LocalWriter:
    def __init__(self, model: str, options: ModelOptions, store: Store | None) -> None:
        self._checkpoint = find_checkpoint(model, None, store)
        self._options = options
        self.identity = self._checkpoint.fingerprint

    def answers(self, chats: Sequence[Chat]) -> Iterator[tuple[int, str]]:
        import_transformers()
        from robuststance.classifiers.huggingface.runtime.weights import load_weights, quietly

        model, tokenizer, device, _ = load_weights(self._checkpoint, self._options, None)
        if not tokenizer.chat_template:
            raise InputError(
                f"'rewrite': {self._checkpoint.name} has no chat template. Name an instruct model."
            )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        order = sorted(range(len(chats)), key=lambda index: len(chats[index][-1]["content"]))
        for start in range(0, len(order), _LOCAL_BATCH):
            batch = order[start : start + _LOCAL_BATCH]
            prompts = tokenizer.apply_chat_template(
                [chats[index] for index in batch], tokenize=False, add_generation_prompt=True
            )
            inputs = tokenizer(
                prompts,
                add_special_tokens=False,
                padding=True,
                padding_side="left",
                return_token_type_ids=False,
                return_tensors="pt",
            ).to(device)
            room = 16 + 2 * len(tokenizer.tokenize(chats[batch[-1]][-1]["content"]))
            with quietly():
                tokens = model.generate(
                    **inputs,
                    do_sample=False,
                    max_new_tokens=room,
                    pad_token_id=tokenizer.pad_token_id,
                )
            for index, new in zip(batch, tokens[:, inputs["input_ids"].shape[1] :], strict=True):
                ended = len(new) < room or new[-1].item() in tokenizer.all_special_ids
                yield index, tokenizer.decode(new, skip_special_tokens=True) if ended else ""


def ask(writer: Writer, chats: Sequence[Chat], store: Store | None) -> list[str]:
    """Each answer is stored as it comes, so a run that is stopped goes on where it was."""
    chats = [[turn | {"content": encodable(turn["content"])} for turn in chat] for chat in chats]
    keys = [bytes.fromhex(digest_of("rewrite", writer.identity, chat)) for chat in chats]
    found = store.read(keys) if store else {}
    missing = {key: chat for key, chat in zip(keys, chats, strict=True) if key not in found}
    waiting = list(missing)
    if missing:
        for index, answer in writer.answers(list(missing.values())):
            key = waiting[index]
            found[key] = json.dumps(answer).encode()
            if store:
                store.write([(key, found[key])])
    return [json.loads(found[key]) for key in keys]
