"""A training row with its variants. No model is involved."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import NamedTuple

from robuststance.core import Dataset, Example, Kind, ModelInput, Shape, model_input
from robuststance.engine.perturbing import Perturber


class Member(NamedTuple):
    input: ModelInput
    label: str
    """In the model's spelling."""


class Family(NamedTuple):
    anchor: Member
    positives: list[Member]
    negatives: list[Member]


@dataclass(frozen=True)
class FamilyMaker:
    """Gives a row up to so many valid variants of each kind, each from another attack."""

    perturber: Perturber
    shape: Shape
    to_model: Mapping[str, str]
    positives: int
    negatives: int

    def family(self, example: Example, rng: Random) -> Family:
        return Family(
            self._member(example.text, example.target, example.second, example.label),
            list(islice(self._variants(example, "keep", rng), self.positives)),
            list(islice(self._variants(example, "flip", rng), self.negatives)),
        )

    def has_variant(self, example: Example) -> bool:
        family = self.family(example, Random(0))
        return bool(family.positives or family.negatives)

    def _variants(self, example: Example, kind: Kind, rng: Random) -> Iterator[Member]:
        plans = [plan for plan in self.perturber.plans if plan.kind == kind]
        for plan in rng.sample(plans, len(plans)):
            perturber = replace(self.perturber, plans=[plan], seed=rng.getrandbits(32))
            (row,) = perturber.rows([example])
            if row["status"] == "valid" and row["variant"] and row["expected"]:
                texts = row["variant"], example.target, row["variant_second"]
                yield self._member(*texts, row["expected"])

    def _member(self, text: str, target: str | None, second: str | None, label: str) -> Member:
        return Member(
            model_input(self.shape, text, target, second), self.to_model.get(label, label)
        )


def anchors_of(train: Dataset, to_model: Mapping[str, str]) -> Sequence[Example]:
    """The rows; for a same-side model, also each first argument paired with itself.

    Pairs of two arguments never show it a text beside that text's own negation or citation.
    """
    if train.shape != "pair" or set(to_model.values()) != {"same", "different"}:
        return train.examples
    same = next(label for label, name in to_model.items() if name == "same")
    doubled = {row.text: replace(row, second=row.text, label=same) for row in train.examples}
    return [*train.examples, *doubled.values()]
