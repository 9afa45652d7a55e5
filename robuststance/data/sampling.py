"""Seeded samples in proportion to the labels."""

from __future__ import annotations

import hashlib
import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random

from robuststance.core import Answer, Example, labels_in
from robuststance.data.labels import label_sizes

_COUNTERS = 1 << 22


def _strata(counts: Mapping[Answer, int]) -> Callable[[Answer], str]:
    """A row with several labels goes with its rarest."""
    sizes = label_sizes(counts.items())
    rarest = {x: min(labels_in(x), key=lambda y: (sizes[y], y), default="") for x in counts}
    return rarest.__getitem__


def _ranked(examples: Iterable[Example], seed: int) -> Iterator[tuple[int, Example]]:
    """A random rank from each row's content, so that a sample outlasts sorting and added rows."""
    # Copies of a text must be drawn apart. Texts that share a counter just count as copies.
    copies = array("I", bytes(4 * _COUNTERS))
    for example in examples:
        content = repr((seed, example.text, example.target, example.second)).encode()
        digest = hashlib.blake2b(content, digest_size=8)
        slot = int.from_bytes(digest.digest()) % _COUNTERS
        copies[slot] += 1
        digest.update(copies[slot].to_bytes(4))
        yield int.from_bytes(digest.digest()), example


def stratified_order(examples: Sequence[Example], seed: int) -> list[Example]:
    """An order in which every prefix is a random sample in proportion to the labels."""
    stratum_of = _strata(Counter(example.label for example in examples))
    strata: defaultdict[str, list[tuple[int, Example]]] = defaultdict(list)
    for ranked in _ranked(examples, seed):
        strata[stratum_of(ranked[1].label)].append(ranked)
    spread = []
    for name, members in strata.items():
        members.sort(key=lambda ranked: ranked[0])
        offset = Random(f"{seed} {name}").random()
        spread += [((at + offset) / len(members), row) for at, (_, row) in enumerate(members)]
    return [example for _, example in sorted(spread, key=lambda pair: pair[0])]


def stratified_sample(
    examples: Iterable[Example], counts: Mapping[Answer, int], size: int, seed: int
) -> list[Example]:
    """In the file's order, holding only what is drawn. `counts` are the rows of each answer."""
    stratum_of = _strata(counts)
    sizes = label_sizes((stratum_of(answer), count) for answer, count in counts.items())
    quotas = _quotas(sizes, size, Random(seed))
    heaps: dict[str, list[tuple[int, int, Example]]] = {name: [] for name in sizes}
    best: dict[str, tuple[int, Example]] = {}
    for rank, example in _ranked(examples, seed):
        heap = heaps[stratum := stratum_of(example.label)]
        push = heapq.heappush if len(heap) < quotas[stratum] else heapq.heappushpop
        push(heap, (rank, example.id, example))
        for label in labels_in(example.label):
            if label not in best or rank > best[label][0]:
                best[label] = rank, example
    drawn = {name: [row for *_, row in sorted(heap)] for name, heap in heaps.items()}
    held = Counter(x for rows in drawn.values() for row in rows for x in labels_in(row.label))
    # A label that rounding left out takes a row from the largest stratum that can spare one.
    added = []
    for label in sorted(best, key=lambda label: (-sizes[label], label)):
        spare = (
            (rows, at)
            for rows in sorted(drawn.values(), key=len, reverse=True)
            for at, row in enumerate(rows)
            if all(held[other] > 1 for other in labels_in(row.label))
        )
        if not held[label] and (found := next(spare, None)):
            held.subtract(labels_in(found[0].pop(found[1]).label))
            added.append(best[label][1])
            held.update(labels_in(added[-1].label))
    return sorted([*added, *(x for rows in drawn.values() for x in rows)], key=lambda x: x.id)


def _quotas(sizes: Counter[str], size: int, rng: Random) -> dict[str, int]:
    """By the largest remainders; equal ones are told apart at random."""
    size, total = min(size, sizes.total()), sizes.total()
    quotas = {name: size * sizes[name] // total for name in sorted(sizes)}
    by_remainder = sorted(quotas, key=lambda name: (-(size * sizes[name] % total), rng.random()))
    for name in by_remainder[: size - sum(quotas.values())]:
        quotas[name] += 1
    return quotas
