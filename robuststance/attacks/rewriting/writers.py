"""Models that write paraphrases, and the cache of their answers."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple, Protocol

from robuststance.attacks.rewriting.equivalents import Equivalents, content_words, forms, marked
from robuststance.classifiers.cache.fingerprint import digest_of
from robuststance.classifiers.cache.store import Store
from robuststance.classifiers.huggingface.checkpoint import Checkpoint
from robuststance.classifiers.huggingface.startup import import_transformers

PROMPT = "Paraphrase: {}"
_BATCH = 128


class _Sampling(NamedTuple):
    """Bolder sampling makes harder variants, but mostly by making wrong ones."""

    temperature: float = 0.55
    choices: int = 8
    copy_bonus: float = 1.5
    """Added to the logit of each token of the text that the answer has not used yet."""
    marked_bonus: float = -3.5
    equivalent_bonus: float = 1.5
    """For the sure equivalents of a marked word."""
    stranger_bonus: float = -6
    """For a word that is neither in the text nor an equivalent of one that is."""
    opening_bonus: float = -2.5
    """For the text's own opening, in half of the answers. To forbid it scrambles the sentence."""
    surprise: float = 0.18
    """In nats for each token of the prompt, that an answer may cost. Unlikely ones are wrong."""
    most_surprise: float = 6


SAMPLING = _Sampling()


class Order(NamedTuple):
    """A text to paraphrase. An order has one answer, which can be kept."""

    text: str
    kept: tuple[str, ...]
    """Its protected parts."""
    draw: int
    leeway: float = 0
    """Further nats that a sampled answer may cost."""


class Prompt(NamedTuple):
    order: Order
    text: str
    bonuses: dict[str, float] | None = None
    """By word. If there are any, other words are strangers."""
    opens_anew: bool = False


class Round(NamedTuple):
    answers: int = 1
    leeway: float = 0
    takes_one_word: bool = False
    """Whether to exchange a single content word is enough."""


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
    rounds: Sequence[Round] = Round(2), Round(2, 1), Round(3, 2, True), Round(5, 3.5, True)
    longest = 16

    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._checkpoint, self._device = checkpoint, device
        table = checkpoint.adapter and checkpoint.adapter.file("equivalents.txt")
        listing = table.read_text(encoding="utf-8") if table else ""
        self._equivalents = Equivalents(listing) if listing else None
        self.identity = digest_of(checkpoint.fingerprint, listing, PROMPT, SAMPLING)

    def answers(self, orders: Sequence[Order]) -> Iterator[tuple[int, str]]:
        import_transformers()
        from robuststance.attacks.rewriting.sampling import for_sampling, sample

        loaded = for_sampling(self._checkpoint, self._device)
        by_length = sorted(range(len(orders)), key=lambda at: (len(orders[at].text), orders[at]))
        for start in range(0, len(orders), _BATCH):
            batch = by_length[start : start + _BATCH]
            written = sample(loaded, [self._prompt(orders[at]) for at in batch])
            for at, answer in zip(batch, written, strict=True):
                yield at, answer if self._is_sound(orders[at].text, answer) else ""

    def _prompt(self, order: Order) -> Prompt:
        if not (table := self._equivalents):
            return Prompt(order, PROMPT.format(order.text))
        rng = Random(order.draw)
        own, chosen = content_words(order.text), table.to_replace(order.text, rng)
        bonuses = {other: 0.0 for word in own for other in table.every(word)}
        bonuses |= {sure: SAMPLING.equivalent_bonus for word in chosen for sure in table.sure(word)}
        bonuses |= {form: 0.0 for word in own for form in forms(word)}
        bonuses |= {form: SAMPLING.marked_bonus for word in chosen for form in forms(word)}
        return Prompt(order, PROMPT.format(marked(order.text, chosen)), bonuses, rng.random() < 0.5)

    def _is_sound(self, text: str, answer: str) -> bool:
        return not self._equivalents or self._equivalents.account_for(text, answer)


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
