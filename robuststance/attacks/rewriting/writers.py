"""Models that write paraphrases, and the cache of their answers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.checkpoint import Checkpoint
from robuststance.classifiers.huggingface.startup import import_transformers

PROMPT = "Paraphrase: {}"
_BATCH = 128


class _Sampling(NamedTuple):
    """Bolder sampling makes harder variants, but mostly by making wrong ones."""

    temperature: float = 0.65
    choices: int = 8
    copy_bonus: float = 1.5
    """Added to the logit of each token of the text that the answer has not used yet."""
    surprise: float = 2.5
    """In nats, that a whole answer may cost. Most unlikely answers are wrong."""
    surprise_a_token: float = 0.22
    """Further nats for each token of the prompt."""
    most_surprise: float = 10


SAMPLING = _Sampling()


class Order(NamedTuple):
    """A text to paraphrase. An order has one answer, which can be kept."""

    text: str
    kept: tuple[str, ...]
    """Its protected parts."""
    draw: int
    leeway: float = 0
    """Further nats that a sampled answer may cost."""


class Round(NamedTuple):
    answers: int = 1
    leeway: float = 0


class Writer(Protocol):
    identity: str
    draws: int
    """How many answers it has for a text."""
    rounds: Sequence[Round]
    """What to ask for, again and again, for a text that has no good answer yet."""
    longest: int
    """The most words that it rewrites at once, unless a sentence is longer."""

    def answers(self, orders: Sequence[Order]) -> Iterator[tuple[int, str]]:
        """Each order's position and answer, as they come. One that failed is empty."""


class Paraphraser:
    """A sequence-to-sequence model that was trained to paraphrase, such as the shipped one."""

    draws = 1 << 30
    # Most texts are done early, and only the others get less likely answers.
    rounds: Sequence[Round] = Round(1), Round(2, 0.5), Round(3, 2), Round(5, 3.5)
    longest = 16

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._checkpoint, self._device = checkpoint, device
        self.identity = digest_of(checkpoint.fingerprint, PROMPT, SAMPLING)

    def answers(self, orders: Sequence[Order]) -> Iterator[tuple[int, str]]:
        import_transformers()
        from robuststance.attacks.rewriting.sampling import for_sampling, sample

        loaded = for_sampling(self._checkpoint, self._device)
        by_length = sorted(range(len(orders)), key=lambda at: (len(orders[at].text), orders[at]))
        for start in range(0, len(orders), _BATCH):
            batch = by_length[start : start + _BATCH]
            yield from zip(batch, sample(loaded, [orders[at] for at in batch]), strict=True)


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
