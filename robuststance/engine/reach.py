"""Finds out whether a function or a server reads only one end of a text. It does not say.

It has not read a message if it answers filler followed by that message exactly as it answers the
filler alone, and yet heeds the message where it comes first. The same holds from the other end.

Baselines compare what this finds, so a keener probe would fail unchanged models unless
gate/baseline.py allowed for it.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from heapq import nsmallest
from itertools import chain, islice, zip_longest

from robuststance.core import Answer, Example, ModelError, Prediction, Side
from robuststance.engine.predicting import Predictor, Reach

_LEAST_WORDS = 32
"""No limit is looked for below this, so a test set of short texts costs no query."""
_PROBES = 4
_CANDIDATES = 8, 256
"""The rows among which to find two with different answers. The run would ask them anyway."""
_FILLER = "that"
"""One token of a common length, so that a limit in tokens or characters is not overstated."""


def find_reach(examples: Sequence[Example], ask: Predictor) -> dict[Side, Reach]:
    """How much the model reads of each side on which some text is longer than that."""
    if ask.classifier.info.settings.get("kind") in ("huggingface", "onnx"):
        return {}
    sides: list[Side] = ["text", "second"] if ask.shape == "pair" else ["text"]
    longest = {side: max(len(one.side(side).split()) for one in examples) for side in sides}
    if max(longest.values()) <= _LEAST_WORDS:
        return {}
    try:
        probes = _probes(examples, ask)
        return {
            side: Reach(words, from_end)
            for side in sides
            for from_end in (True, False)
            if longest[side] > _LEAST_WORDS
            and (words := _reach(probes, side, longest[side], from_end, ask))
        }
    except ModelError:
        return {}  # It refuses filler. If it refuses the test set too, the run will say so.


def _reach(
    probes: Sequence[Example], side: Side, longest: int, from_end: bool, ask: Predictor
) -> int | None:
    step = -1 if from_end else 1

    def heeds(example: Example, words: int, before: int, after: int = 0) -> bool:
        """Whether its first words count between so much filler, going by the end that is read."""
        message = example.side(side).split()[::step][:words]
        texts = (
            " ".join(([_FILLER] * before + middle + [_FILLER] * after)[::step])
            for middle in (message, [_FILLER] * len(message))
        )
        asked = [replace(example, **{side: text}) for text in texts]  # type: ignore[arg-type]
        return not alike(*ask.predict([*map(ask.clean_input, asked)]))

    if any(heeds(example, longest, longest) for example in probes):
        return None
    # A model that finds a message only at the very start matches it, and has no limit.
    probe = next((one for one in probes if heeds(one, longest, 1, longest)), None)
    if probe is None:
        return None
    needed = bisect_left(range(longest), True, 1, key=lambda words: heeds(probe, words, 1, longest))
    too_far = bisect_left(range(longest), True, 1, key=lambda at: not heeds(probe, needed, at))
    reach = too_far + needed - 1
    return reach if _LEAST_WORDS // 4 <= reach < longest else None


def _probes(examples: Sequence[Example], ask: Predictor) -> list[Example]:
    """Short rows that the model answers differently, chosen by content and not by order."""
    by_label: dict[Answer, list[Example]] = {}
    for example in examples:
        by_label.setdefault(example.label, []).append(example)
    shortest = [
        nsmallest(_CANDIDATES[-1], by_label[label], key=lambda x: (len(x.text), ask.clean_input(x)))
        for label in sorted(by_label, key=str)
    ]
    for count in _CANDIDATES:
        rows, by_answer = _in_turn(shortest, count), dict[Answer, list[Example]]()
        for row, found in zip(rows, ask.predict([*map(ask.clean_input, rows)]), strict=True):
            by_answer.setdefault(ask.answer(found), []).append(row)
        if len(by_answer) > 1:
            break
    return _in_turn([*by_answer.values()], _PROBES)


def _in_turn(groups: Sequence[Sequence[Example]], count: int) -> list[Example]:
    return [*islice(filter(None, chain.from_iterable(zip_longest(*groups))), count)]


def alike(one: Prediction, other: Prediction) -> bool:
    scores, others = one.probabilities or {}, other.probabilities or {}
    same = (math.isclose(scores[label], others.get(label, 0), rel_tol=1e-4) for label in scores)
    return one.label == other.label and all(same)
