"""The worst-case search: each round pools the questions of all examples still standing."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robuststance.core import NO_ANSWER, AttackPlan, Example, Judge, Prediction, Row, Search
from robuststance.engine.moves import MoveSpace, words_in
from robuststance.engine.perturbing import Perturber
from robuststance.engine.predicting import Advance, Predictor
from robuststance.engine.rows import new_row, row_rng, set_variant
from robuststance.engine.strategy import Answer, Hunt, Question

# Each hunt holds all moves of its example, so only this many are alive at once.
_HUNTS_AT_ONCE = 256
_SMALLEST_PROBABILITY = 1e-300
_REASONS = {
    "held": "the model held within the budget",
    "already_wrong": "the model is wrong on the unchanged text",
    "no_moves": "nothing to edit",
}


def search_rows(
    plan: AttackPlan,
    examples: Sequence[Example],
    clean: Sequence[Prediction],
    perturber: Perturber,
    predictor: Predictor,
    advance: Advance,
) -> list[Row]:
    search = plan.attack
    assert isinstance(search, Search)

    def start(example: Example, prediction: Prediction) -> Hunt | None:
        if predictor.to_data(prediction.label) != example.label:
            return None
        rng = row_rng(perturber.seed, plan.name, 0, example)
        space = MoveSpace(example, search.sources, perturber.scope, rng)
        margin = _margin(prediction, example, predictor) if prediction.probabilities else None
        return Hunt(space, rng, search.queries, search.words, margin)

    rows: list[Row] = []
    for first in range(0, len(examples), _HUNTS_AT_ONCE):
        part = slice(first, first + _HUNTS_AT_ONCE)
        hunts = list(map(start, examples[part], clean[part]))

        def advance_part(share: float, first: int = first, size: int = len(hunts)) -> None:
            advance((first + share * size) / len(examples))

        _run_together([hunt for hunt in hunts if hunt], predictor, perturber.judge, advance_part)
        rows += (_row(plan.name, *pair) for pair in zip(examples[part], hunts, strict=True))
    return rows


def _run_together(
    hunts: Sequence[Hunt], predictor: Predictor, judge: Judge | None, advance: Advance
) -> None:
    standing = [(run, question) for hunt in hunts if (question := next(run := hunt.run(), None))]
    while standing:
        answers = _answer([question for _, question in standing], predictor, judge)
        asked, standing = standing, []
        for (run, _), answer in zip(asked, answers, strict=True):
            try:
                standing.append((run, run.send(answer)))
            except StopIteration:
                continue
        advance(1 - len(standing) / len(hunts))


def _answer(questions: list[Question], predictor: Predictor, judge: Judge | None) -> list[Answer]:
    probes = [question.variant for question in questions if not question.confirms]
    finds = [question.variant for question in questions if question.confirms]
    usual = iter(predictor.predict([predictor.variant_input(variant) for variant in probes]))
    exact = iter(predictor.predict([predictor.variant_input(v) for v in finds], "exact"))
    objections = iter(judge.reasons(finds) if judge and finds else [None] * len(finds))
    answers = []
    for variant, confirms in questions:
        prediction = next(exact if confirms else usual)
        rejected = confirms and next(objections) is not None
        label = predictor.to_data(prediction.label)
        fooled = label not in (variant.original.label, NO_ANSWER) and not rejected
        margin = math.inf if rejected else _margin(prediction, variant.original, predictor)
        answers.append(Answer(label, fooled, margin))
    return answers


def _margin(prediction: Prediction, example: Example, predictor: Predictor) -> float:
    right = rival = _SMALLEST_PROBABILITY
    for label, probability in (prediction.probabilities or {}).items():
        if predictor.to_data(label) == example.label:
            right = max(right, probability)
        else:
            rival = max(rival, probability)
    # Rounded, so that the last bits of a float, which vary with the batch, steer nothing.
    return round(math.log(right) - math.log(rival), 3)


def _row(attack: str, example: Example, hunt: Hunt | None) -> Row:
    row = new_row(example, attack, "keep")
    row["prediction"] = None
    record = row["search"] = {
        "outcome": "already_wrong",
        "queries": hunt.queries if hunt else 1,
        "found_at": None,
        "words": None,
    }
    if hunt and hunt.found and (variant := hunt.space.variant(hunt.found)):
        set_variant(row, variant, "valid")
        row["prediction"] = hunt.label
        record["outcome"], record["found_at"] = "fooled", hunt.found_at
        record["words"] = words_in(hunt.found)
        return row
    if hunt:
        record["outcome"] = "held" if hunt.queries > 1 else "no_moves"
    row["reason"] = _REASONS[record["outcome"]]
    return row
