"""A correctness check by a natural language inference model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robuststance.classifiers.huggingface.head import relation
from robuststance.core import Classifier, InputError, Variant

_SENTENCE_END = re.compile(r"[.!?]\s|\Z")


@dataclass(frozen=True)
class NliJudge:
    """A variant must entail its original if it keeps the label, and contradict it if it flips it.

    The variant is the premise: one that adds a citation or a tautology says more than the original,
    so only this direction can be an entailment.
    """

    classifier: Classifier
    both_ways: bool = False
    """For a paraphrase, which may say neither more nor less."""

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
        found = {pair: relation(p.label) for pair, p in zip(distinct, predictions, strict=True)}
        reasons: list[str | None] = []
        for variant, pairs in zip(variants, questions, strict=True):
            wanted = "contradiction" if variant.kind == "flip" else "entailment"
            agrees = all(found[pair] == wanted for pair in pairs)
            reasons.append(None if agrees else f"the judge found no {wanted}")
        return reasons


def _questions(variant: Variant) -> Iterator[tuple[str, str]]:
    """A premise and a hypothesis for each text that changed."""
    original = variant.original
    if (variant.second, variant.text) == (original.text, original.second):
        return  # The texts of a pair only changed places.
    for side in variant.changed_sides():
        old, new = original.side(side), variant.side(side)
        # The sentences after the last edit are the same in both, and would drown the difference.
        last_edit = max(edit.end for edit in variant.edits if edit.side == side)
        stop = _SENTENCE_END.search(old, last_edit)
        rest = len(old) - stop.end() if stop else 0
        yield new[: len(new) - rest], old[: len(old) - rest]
