"""Models that write paraphrases, and the cache of their answers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.checkpoint import Checkpoint
from robuststance.classifiers.huggingface.startup import import_transformers

PROMPT = "Paraphrase: {}"
_BATCH = 64


class Order(NamedTuple):
    """A text to paraphrase. An order has one answer, which can be kept."""

    text: str
    kept: tuple[str, ...]
    """Its protected parts."""
    draw: int


class Writer(Protocol):
    identity: str
    draws: int
    """How many answers it has for a text."""
    longest: int
    """The most words that it rewrites at once, unless a sentence is longer."""

    def answers(self, orders: Sequence[Order]) -> Iterator[tuple[int, str]]:
        """Each order's position and answer, as they come. One that was cut off is empty."""


class Paraphraser:
    """A sequence-to-sequence model that was trained to paraphrase, such as the shipped one."""

    draws = 1 << 30
    longest = 28

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._checkpoint, self._device = checkpoint, device
        self.identity = checkpoint.fingerprint

    def answers(self, orders: Sequence[Order]) -> Iterator[tuple[int, str]]:
        import_transformers()
        from robuststance.attacks.rewriting.sampling import for_sampling, sample

        loaded = for_sampling(self._checkpoint, self._device)
        by_length = sorted(range(len(orders)), key=lambda index: len(orders[index].text))
        for start in range(0, len(orders), _BATCH):
            batch = by_length[start : start + _BATCH]
            prompts = [PROMPT.format(orders[index].text) for index in batch]
            rngs = [Random(orders[index].draw) for index in batch]
            yield from zip(batch, sample(loaded, prompts, rngs), strict=True)


def ask(writer: Writer, orders: Sequence[Order], store: Store | None) -> list[str]:
    """Each answer is stored as it comes, so a run that is stopped goes on where it was."""
    keys = [bytes.fromhex(digest_of("rewrite", writer.identity, order)) for order in orders]
    found = store.read(keys) if store else {}
    missing = {key: order for key, order in zip(keys, orders, strict=True) if key not in found}
    waiting = list(missing)
    if missing:
        for index, answer in writer.answers(list(missing.values())):
            key = waiting[index]
            found[key] = json.dumps(answer).encode()
            if store:
                store.write([(key, found[key])])
    return [json.loads(found[key]) for key in keys]
