"""The worst-case search: each round pools the queries of all examples still unfinished."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import attrgetter

from robuststance.attacks.base import SEARCHED_IN_FULL
from robuststance.core import Example, Judge, Prediction, Row, Search
from robuststance.engine.perturbing import batches
from robuststance.engine.predicting import Advance, Predictor
from robuststance.engine.search.moves import MoveSpace, words_in
from robuststance.engine.search.strategy import Query, QueryResult, RowSearch
from robuststance.engine.search.sweep import LongSearch
from robuststance.plan.plan import Plan
from robuststance.results.rows import new_row, row_rng, set_variant
from robuststance.spec import AttackPlan, RunSpec
from robuststance.text.passage import passage

# Each search holds all moves of its example, so only this many are alive at once.
_SEARCHES_AT_ONCE, _CHARACTERS_AT_ONCE = 256, 60_000
_REASONS = {
    "held": "the model held within the budget",
    "already_wrong": "the model is wrong on the unchanged text",
    "no_moves": "nothing to edit",
}


def search_rows(
    planned: AttackPlan,
    examples: Sequence[Example],
    clean: Sequence[Prediction],
    plan: Plan,
    predictor: Predictor,
    advance: Advance,
) -> list[Row]:
    settings, spec = planned.attack, plan.spec
    scope = spec.scope_of(planned.spec)
    assert isinstance(settings, Search)

    def start(example: Example, prediction: Prediction) -> RowSearch | None:
        if spec.reason_to_spare(example) or not spec.criterion.holds(
            example.label, predictor.answer(prediction)
        ):
            return None
        rng = row_rng(spec.seed, planned.name, 0, example)
        space = MoveSpace(example, settings, scope, rng)
        margin = _margin(prediction, example, predictor) if _is_graded(prediction) else None
        text = max(
            (passage(example.side(side), scope) for side in space.words), key=attrgetter("length")
        )
        if text.length <= SEARCHED_IN_FULL:
            return RowSearch(space, rng, settings.queries, settings.words, margin)
        words = text.budget(settings.words)
        return LongSearch(space, rng, settings.queries, words, margin, few_words=settings.words)

    rows: list[Row] = []
    for part in batches(examples, _SEARCHES_AT_ONCE, _CHARACTERS_AT_ONCE):
        searches = list(map(start, examples[part], clean[part]))

        def advance_part(share: float, first: int = part.start, size: int = len(searches)) -> None:
            advance((first + share * size) / len(examples))

        _run_together(
            [search for search in searches if search], predictor, plan.judge, advance_part
        )
        rows += (_row(planned, spec, *pair) for pair in zip(examples[part], searches, strict=True))
    return rows


def _run_together(
    searches: Sequence[RowSearch], predictor: Predictor, judge: Judge | None, advance: Advance
) -> None:
    unfinished = [(run, query) for search in searches if (query := next(run := search.run(), None))]
    while unfinished:
        answers = _answer([query for _, query in unfinished], predictor, judge)
        asked, unfinished = unfinished, []
        for (run, _), answer in zip(asked, answers, strict=True):
            try:
                unfinished.append((run, run.send(answer)))
            except StopIteration:
                continue
        advance(1 - len(unfinished) / len(searches))


def _answer(queries: list[Query], predictor: Predictor, judge: Judge | None) -> list[QueryResult]:
    probes = [query.variant for query in queries if not query.confirms]
    finds = [query.variant for query in queries if query.confirms]
    usual = iter(predictor.predict([predictor.variant_input(variant) for variant in probes]))
    exact = iter(predictor.predict([predictor.variant_input(v) for v in finds], "exact"))
    objections = iter(judge.reasons(finds) if judge and finds else [None] * len(finds))
    answers = []
    for variant, confirms in queries:
        prediction = next(exact if confirms else usual)
        rejected = confirms and next(objections) is not None
        label = predictor.answer_to(variant, prediction)
        fooled = predictor.criterion.is_fooled(variant.original.label, label) and not rejected
        margin = math.inf if rejected else _margin(prediction, variant.original, predictor)
        answers.append(QueryResult(label, fooled, margin))
    return answers


def _is_graded(prediction: Prediction) -> bool:
    """Scores that are all 0 or 1 say no more than a label."""
    return any(0 < score < 1 for score in (prediction.probabilities or {}).values())


def _margin(prediction: Prediction, example: Example, predictor: Predictor) -> float:
    # Rounded, so that the last bits of a float, which vary with the batch, steer nothing.
    return round(predictor.criterion.margin(example.label, predictor.scores(prediction)), 3)


def _row(planned: AttackPlan, spec: RunSpec, example: Example, search: RowSearch | None) -> Row:
    row = new_row(example, planned.name, planned.spec)
    row["prediction"] = None
    spared = spec.reason_to_spare(example)
    record = row["search"] = {
        "outcome": "skipped" if spared else "already_wrong",
        "queries": search.queries if search else 1,
        "found_at": None,
        "words": None,
    }
    if search and search.found:
        set_variant(row, search.space.variant(search.found), "valid")
        row["prediction"] = search.label
        record["outcome"], record["found_at"] = "fooled", search.found_at
        record["words"] = words_in(search.found)
        record["using"] = sorted({search.space.names[move.source] for move in search.found})
        return row
    if search:
        record["outcome"] = "held" if search.queries > 1 else "no_moves"
    row["reason"] = spared or _REASONS[record["outcome"]]
    return row
