"""A training row with its variants. No model is involved."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from random import Random
from typing import NamedTuple

from robuststance.classifiers.subject import fields_of
from robuststance.core import Answer, Dataset, Example, ModelInput, Shape, model_input
from robuststance.data.labels import LabelMap
from robuststance.engine.perturbing import variant_rows
from robuststance.normalizing.normalizer import normalize
from robuststance.plan.plan import Plan
from robuststance.spec import AttackPlan
from robuststance.training.hardening.noise import CharacterNoise
from robuststance.training.hardening.settings import HardenSettings
from robuststance.training.inputs import model_answer


class LabelledInput(NamedTuple):
    input: ModelInput
    label: Answer
    """In the model's spelling."""


class AugmentedRow(NamedTuple):
    anchor: LabelledInput
    positives: list[LabelledInput]
    noisy: list[LabelledInput]
    negatives: list[LabelledInput]


@dataclass(frozen=True)
class Augmenter:
    """Gives a row up to so many valid variants of each kind, each from another attack."""

    plan: Plan
    shape: Shape
    labels: LabelMap
    settings: HardenSettings
    symmetric: bool = False

    def augment(self, example: Example, rng: Random) -> AugmentedRow:
        settings, attacks = self.settings, rng.sample(self.plan.attacks, len(self.plan.attacks))

        def variants(attacks: Iterable[AttackPlan], count: int) -> list[LabelledInput]:
            made = (self._variant(example, planned, rng) for planned in attacks)
            return list(islice(filter(None, made), count))

        anchor = self._input(example, example.text, example.second, example.label, rng)
        noise = AttackPlan(CharacterNoise.name, CharacterNoise(share=settings.character_noise))
        noisy = variants(
            [noise] * settings.noisy, settings.noisy if settings.character_noise else 0
        )
        if settings.subword_dropout:
            noisy += [anchor] * (settings.noisy - len(noisy))
        return AugmentedRow(
            anchor,
            variants(
                (planned for planned in attacks if planned.kind == "keep"), settings.positives
            ),
            noisy,
            variants(
                (planned for planned in attacks if planned.kind == "flip"), settings.negatives
            ),
        )

    def has_variant(self, example: Example) -> bool:
        """From the attacks, unless noise is all that was asked for."""
        row, settings = self.augment(example, Random(0)), self.settings
        asked = settings.positives + settings.negatives
        return bool(row.positives + row.negatives if asked else row.noisy)

    def _variant(self, example: Example, planned: AttackPlan, rng: Random) -> LabelledInput | None:
        spec = replace(self.plan.spec, seed=rng.getrandbits(32))
        alone = replace(self.plan, spec=spec, attacks=(planned,))
        (row,) = variant_rows(alone, [example])
        if row["status"] != "valid" or not row["variant"] or row["expected"] is None:
            return None
        return self._input(example, row["variant"], row["variant_second"], row["expected"], rng)

    def _input(
        self, example: Example, text: str, second: str | None, label: Answer, rng: Random
    ) -> LabelledInput:
        if self.symmetric and second is not None and rng.random() < 0.5:
            text, second = second, text
        given = model_input(self.shape, text, example.target, second)
        if self.settings.normalize:
            first, *rest = normalize(fields_of(given), self.plan.spec.language)
            given = (first, rest[0]) if rest else first
        return LabelledInput(given, model_answer(label, self.labels))


def anchors_of(train: Dataset, to_model: Mapping[str, str]) -> Sequence[Example]:
    """The rows; for a same-side model, also each first argument paired with itself.

    Pairs of two arguments never show it a text beside that text's own negation or citation.
    """
    if train.shape != "pair" or set(to_model.values()) != {"same", "different"}:
        return train.examples
    same = next(label for label, name in to_model.items() if name == "same")
    doubled = {row.text: replace(row, second=row.text, label=same) for row in train.examples}
    return [*train.examples, *doubled.values()]
