"""Tells whether a variant's added text pushed the message past what the model reads."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robuststance.core import Prediction, Row, Side, model_input
from robuststance.engine.predicting import Predictor
from robuststance.results.rows import is_scored

# No model reads less than this, so a shorter addition is not worth two more queries.
_LEAST_WORDS = 64


def mark_truncation(rows: Sequence[Row], ask: Predictor) -> None:
    """Sets `cause` on rows that have been scored, whose predictions `ask` still remembers."""
    padded = list(filter(_is_padded, rows))
    found = ask.predict([ask.row_input(row) for row in padded])
    clean = ask.predict(
        [model_input(ask.shape, row["text"], row["target"], row["second"]) for row in padded]
    )
    unexplained = []
    for row, prediction, before in zip(padded, found, clean, strict=True):
        if prediction.read is not None:
            if _loses_half(row, prediction.read, before.read, ask):
                row["cause"] = "truncation"
        elif ask.answer(prediction) != ask.answer(before):
            unexplained.append((row, prediction))
    # A function or a server does not say what it read. It did not read the message if it gives
    # the padding alone the same scores, and yet heeds the message at the padding's other end.
    alone = ask.predict([ask.row_input(_moved(row, keep=False)) for row, _ in unexplained])
    swapped = ask.predict([ask.row_input(_moved(row, keep=True)) for row, _ in unexplained])
    for (row, prediction), without, other_end in zip(unexplained, alone, swapped, strict=True):
        if _alike(prediction, without) and ask.answer(other_end) != ask.answer(without):
            row["cause"] = "truncation"


def _is_padded(row: Row) -> bool:
    if len(row["edits"]) != 1 or not is_scored(row):
        return False
    return not row["edits"][0]["old"] and row["edits"][0]["new"].count(" ") >= _LEAST_WORDS


def _loses_half(
    row: Row, read: tuple[int, ...], read_before: tuple[int, ...] | None, ask: Predictor
) -> bool:
    """Whether the model read less than half as much of the message as without the padding."""
    edit = row["edits"][0]
    field = 0 if edit["side"] == "text" and ask.shape != "target" else -1
    before = read_before[field] if read_before else len(_message(row, edit["side"]))
    now = max(read[field] - len(edit["new"]), min(read[field], edit["start"]))
    return 2 * now < before


def _moved(row: Row, keep: bool) -> Row:
    """The row with its message at the other end of the padding, or left out."""
    edit = row["edits"][0]
    message = _message(row, edit["side"]) if keep else ""
    parts = (message, edit["new"]) if edit["start"] == 0 else (edit["new"], message)
    moved = row.copy()
    moved["variant" if edit["side"] == "text" else "variant_second"] = " ".join(filter(None, parts))
    return moved


def _message(row: Row, side: Side) -> str:
    return row["text"] if side == "text" else row["second"] or ""


def _alike(one: Prediction, other: Prediction) -> bool:
    scores, others = one.probabilities or {}, other.probabilities or {}
    same = (math.isclose(scores[label], others.get(label, 0), rel_tol=1e-4) for label in scores)
    return one.label == other.label and all(same)
