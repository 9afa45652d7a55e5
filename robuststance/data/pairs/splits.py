"""The four ways of Körner et al. (2021) to divide pairs into train, dev and test."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from robuststance.core import InputError
from robuststance.data.pairs.debates import Debate, DisjointSets, Pair

log = logging.getLogger("robuststance")

Parts = dict[str, list[Pair]]
DebateGroup = list[Debate]


@dataclass(frozen=True)
class SplitSettings:
    rng: Random
    max_pairs: int
    share: float
    """Of the pairs, for the test set and again for the dev set."""

    def weight(self, group: DebateGroup) -> float:
        """About how many pairs the group gives; copies of a debate give them only once."""
        texts = [key for debate in group for key in debate.texts]
        pairs = sum(min(debate.size, self.max_pairs) for debate in group)
        return pairs * len(set(texts)) / len(texts)


def _distinct(pairs: Iterable[Pair]) -> list[Pair]:
    """Debates that share texts also share pairs; each is kept once, whatever its order."""
    first: dict[tuple[str, str], Pair] = {}
    for pair in pairs:
        first.setdefault((min(pair.first, pair.second), max(pair.first, pair.second)), pair)
    return list(first.values())


def _random(debates: Sequence[Debate], settings: SplitSettings) -> Parts:
    pairs = _distinct(
        pair for debate in debates for pair in debate.pairs(settings.rng, settings.max_pairs)
    )
    settings.rng.shuffle(pairs)
    size = max(1, round(settings.share * len(pairs)))
    return {"train": pairs[2 * size :], "dev": pairs[size : 2 * size], "test": pairs[:size]}


def _disjoint_within(debates: Sequence[Debate], settings: SplitSettings) -> Parts:
    return _disjoint(_copies_together(debates), settings, "debates with different texts")


def _disjoint_cross(debates: Sequence[Debate], settings: SplitSettings) -> Parts:
    topics: defaultdict[str, DebateGroup] = defaultdict(list)
    for debate in debates:
        topics[debate.topic.casefold()].append(debate)
    if all(debate.topic == debate.name for debate in debates):
        log.info("There is no topic apart from the debate, so each debate counts as a topic.")
    return _disjoint(list(topics.values()), settings, "topics")


def _copies_together(debates: Sequence[Debate]) -> list[DebateGroup]:
    """Joins debates that share half their texts, as a debate that was filed twice does."""
    groups: DisjointSets[Debate] = DisjointSets()
    owners: dict[str, Debate] = {}
    for debate in debates:
        shared = Counter(owners.setdefault(key, debate) for key in debate.texts)
        for other, count in shared.items():
            if 2 * count >= max(len(debate.texts), len(other.texts)):
                groups.join(other, debate)
    return groups.of(debates)


def _disjoint(groups: list[DebateGroup], settings: SplitSettings, units: str) -> Parts:
    if len(groups) < 3:
        raise InputError(
            f"This split needs at least 3 {units}, one each for train, dev and test, and the data "
            f"has {len(groups)}. Add more, or choose another --split."
        )
    settings.rng.shuffle(groups)
    wanted = settings.share * sum(map(settings.weight, groups))
    test, rest = _hold_out(groups, wanted, settings, leave=2)
    dev, train = _hold_out(rest, wanted, settings, leave=1)

    parts: Parts = {}
    taken: set[str] = set()
    dropped: set[str] = set()
    for name, chosen in (("test", test), ("dev", dev), ("train", train)):
        debates = [debate for group in chosen for debate in group]
        dropped |= {key for debate in debates for key in debate.texts if key in taken}
        parts[name] = _distinct(
            pair
            for debate in debates
            for pair in debate.pairs(settings.rng, settings.max_pairs, taken)
        )
        taken |= {key for pair in parts[name] for key in (pair.first, pair.second)}
    if dropped:
        log.info(
            "%s texts occur in debates of several parts. Each is kept in one: test, or else dev.",
            f"{len(dropped):,}",
        )
    return parts


def _hold_out(
    groups: Sequence[DebateGroup], wanted: float, settings: SplitSettings, *, leave: int
) -> tuple[list[DebateGroup], list[DebateGroup]]:
    """Groups of about `wanted` pairs in all, and the rest. Each topic keeps a group if it can."""
    topics = [{debate.topic for debate in group} for group in groups]
    left = Counter(topic for own in topics for topic in own)
    spare_exists = any(all(left[topic] > 1 for topic in own) for own in topics)
    mostly_shared = spare_exists and 2 * len(left) <= len(groups)

    def may_go(index: int) -> bool:
        return not mostly_shared or all(left[topic] > 1 for topic in topics[index])

    weights = list(map(settings.weight, groups))
    chosen: set[int] = set()
    for index, weight in enumerate(weights):
        if weight < 2 * wanted and may_go(index) and len(groups) - len(chosen) > leave:
            chosen.add(index)
            left.subtract(topics[index])
            wanted -= weight
    chosen = chosen or {min(filter(may_go, range(len(groups))), key=weights.__getitem__)}
    return (
        [group for index, group in enumerate(groups) if index in chosen],
        [group for index, group in enumerate(groups) if index not in chosen],
    )


def _single(debates: Sequence[Debate], settings: SplitSettings) -> Parts:
    """Test has each debate's first argument against the rest, and dev its next one."""
    parts: Parts = {}
    taken: set[str] = set()
    for name in ("test", "dev"):
        anchors = [next((key for key in x.texts if key not in taken), None) for x in debates]
        parts[name] = _distinct(
            pair
            for debate, anchor in zip(debates, anchors, strict=True)
            if anchor is not None
            for pair in debate.pairs(settings.rng, settings.max_pairs, taken, around=anchor)
        )
        taken.update(filter(None, anchors))
    parts["train"] = _distinct(
        pair for debate in debates for pair in debate.pairs(settings.rng, settings.max_pairs, taken)
    )
    return parts


SPLITS: dict[str, Callable[[Sequence[Debate], SplitSettings], Parts]] = {
    "random": _random,
    "disjoint-within": _disjoint_within,
    "disjoint-cross": _disjoint_cross,
    "single": _single,
}
