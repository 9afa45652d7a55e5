"""Finds out whether a function or a server reads only the start of a text. It does not say.

It has not read a message if it answers filler followed by that message exactly as it answers the
filler alone, and yet heeds the message where it comes first.
"""

from __future__ import annotations

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from heapq import nsmallest
from itertools import islice

from robuststance.core import Example, ModelError, Prediction, model_input
from robuststance.engine.predicting import Predictor

_LEAST_WORDS = 32
"""No limit is looked for below this, so a test set of short texts costs no query."""
_PROBES = 4
_FILLER = "that"
"""One token of a common length, so that a limit in tokens or characters is not overstated."""
_WORD = re.compile(r"\S+")


def find_reach(examples: Sequence[Example], ask: Predictor) -> int | None:
    """The words that the model reads, if some text is longer than that."""
    longest = max(len(example.text.split()) for example in examples)
    says_so_itself = ask.classifier.info.settings.get("kind") in ("huggingface", "onnx")
    if longest <= _LEAST_WORDS or ask.shape == "pair" or says_so_itself:
        return None
    try:
        return _reach(_probes(examples), longest, ask)
    except ModelError:
        return None  # It refuses filler. If it refuses the test set too, the run will say so.


def _reach(probes: Sequence[Example], longest: int, ask: Predictor) -> int | None:
    def heeds(example: Example, words: int, before: int, after: int = 0) -> bool:
        """Whether its first words count between so much filler."""
        message = example.text.split()[:words]
        texts = (
            " ".join([_FILLER] * before + middle + [_FILLER] * after)
            for middle in (message, [_FILLER] * len(message))
        )
        inputs = [model_input(ask.shape, text, example.target, None) for text in texts]
        return not alike(*ask.predict(inputs))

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


def _probes(examples: Sequence[Example]) -> list[Example]:
    """Of different labels where there are any, and chosen by content, not by order."""
    by_label: dict[object, list[Example]] = {}
    for example in examples:
        by_label.setdefault(example.label, []).append(example)
    labels = sorted(by_label, key=str)[:_PROBES]
    each = _PROBES // len(labels)
    return [
        example
        for label in labels
        for example in nsmallest(each, by_label[label], key=lambda one: (len(one.text), one.text))
    ]


def end_of_word(text: str, number: int) -> int:
    """Where that word of the text ends, or the text if it is shorter."""
    word = next(islice(_WORD.finditer(text), number - 1, None), None)
    return word.end() if word else len(text)


def alike(one: Prediction, other: Prediction) -> bool:
    scores, others = one.probabilities or {}, other.probabilities or {}
    same = (math.isclose(scores[label], others.get(label, 0), rel_tol=1e-4) for label in scores)
    return one.label == other.label and all(same)
