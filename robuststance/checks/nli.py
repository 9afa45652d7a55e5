"""A correctness check by a natural language inference model."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robuststance.classifiers.huggingface.head import relation
from robuststance.core import Classifier, Edit, InputError, Prediction, Variant, apply_edits
from robuststance.text.words import stretches

_SENTENCE_END = re.compile(r"[.!?]\s|\Z")
_ONE_DOUBT_IN = 5


@dataclass(frozen=True)
class NliJudge:
    """A variant must entail its original if it keeps the label, and contradict it if it flips it.

    The variant is the premise: one that adds a citation or a tautology says more than the original,
    so only this direction can be an entailment.
    """

    classifier: Classifier
    both_ways: bool = False
    """For a paraphrase, which may say neither more nor less."""
    least: float = 0
    """The probability below which an entailment counts as a doubt."""

    def __post_init__(self) -> None:
        info = self.classifier.info
        if not {"entailment", "contradiction"} <= set(map(relation, info.labels or ())):
            raise InputError(
                f"The judge {info.name} needs the labels entailment and contradiction, but has "
                f"{', '.join(info.labels or ()) or 'declared none'}. "
                "Use an NLI model, such as cross-encoder/nli-MiniLM2-L6-H768."
            )

    def reasons(self, variants: Sequence[Variant]) -> list[str | None]:
        questions = [list(_questions(variant)) for variant in variants]
        if self.both_ways:
            questions = [[*pairs, *((old, new) for new, old in pairs)] for pairs in questions]
        distinct = list(dict.fromkeys(pair for pairs in questions for pair in pairs))
        predictions = self.classifier.predict(distinct) if distinct else []
        found = dict(zip(distinct, map(self._relation, predictions), strict=True))
        reasons: list[str | None] = []
        for variant, pairs in zip(variants, questions, strict=True):
            wanted = "contradiction" if variant.kind == "flip" else "entailment"
            # The judge errs now and then, and a long text asks it many times.
            doubts = [found[pair] for pair in pairs if found[pair] != wanted]
            agrees = len(doubts) <= len(pairs) // _ONE_DOUBT_IN and "contradiction" not in doubts
            reasons.append(None if agrees else f"the judge found no {wanted}")
        return reasons

    def _relation(self, prediction: Prediction) -> str | None:
        found, scores = relation(prediction.label), prediction.probabilities
        is_unsure = found == "entailment" and scores and scores[prediction.label] < self.least
        return "neutral" if is_unsure else found


def _questions(variant: Variant) -> Iterator[tuple[str, str]]:
    """A premise and a hypothesis for each stretch of text that changed."""
    original = variant.original
    if (variant.second, variant.text) == (original.text, original.second):
        return  # The texts of a pair only changed places.
    for side in variant.changed_sides():
        old = original.side(side)
        edits = [edit for edit in variant.edits if edit.side == side]
        inside = {at for edit in edits for at in range(edit.start + 1, edit.end)}
        starts = [at for at, _ in stretches(old) if at not in inside]
        starts = starts if variant.kind == "keep" else [0]  # A reversal is of the whole.
        by_start: dict[int, list[Edit]] = {}
        for edit in edits:
            by_start.setdefault(starts[bisect_right(starts, edit.start) - 1], []).append(edit)
        for start, own in by_start.items():
            # The sentences after the last edit are the same in both, and would drown the change.
            stop = _SENTENCE_END.search(old, max(edit.end for edit in own))
            part = old[start : stop.end() if stop else None]
            moved = (Edit(edit.start - start, edit.end - start, edit.new) for edit in own)
            yield apply_edits(part, moved), part
