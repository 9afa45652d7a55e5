"""What a model did not read: edits beyond its reach, and messages that padding pushed there."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from robuststance.classifiers.subject import fields_of
from robuststance.core import ModelInput, Prediction, Row, Side, model_input
from robuststance.engine.predicting import Predictor
from robuststance.engine.reach import alike
from robuststance.results.rows import is_scored

# No model reads less than this, so a shorter addition is not worth two more queries.
_LEAST_WORDS = 64
_WORD = re.compile(r"\S+")


def read_by(ask: Predictor, item: ModelInput, prediction: Prediction) -> tuple[int, ...] | None:
    """As `Prediction.read`, also for a model that does not say."""
    if prediction.read is not None or not ask.reach:
        return prediction.read
    fields = fields_of(item)
    ends = list(map(len, fields))
    for side, reach in ask.reach.items():
        place = _field(side, ask)
        text = fields[place][::-1] if reach.from_end else fields[place]
        words = list(islice(_WORD.finditer(text), reach.words - 1, reach.words + 1))
        if len(words) > 1:
            ends[place] = -words[0].end() if reach.from_end else words[0].end()
    return None if ends == list(map(len, fields)) else tuple(ends)


def _field(side: Side, ask: Predictor) -> int:
    return 0 if side == "text" and ask.shape != "target" else -1


def mark_unread(row: Row, prediction: Prediction, clean: Prediction, ask: Predictor) -> None:
    """Sets `truncated` and `unread` on a row that has its answer."""
    if prediction.read is None and not ask.reach:
        return
    if not (ends := read_by(ask, ask.row_input(row), prediction)):
        return
    read: dict[Side, int] = {"text": ends[_field("text", ask)], "second": ends[-1]}
    length = {"text": len(row["variant"] or ""), "second": len(row["variant_second"] or "")}
    shift, beyond = dict.fromkeys(read, 0), 0
    for edit in row["edits"]:
        side = edit["side"]
        start = edit["start"] + shift[side]
        if read[side] < 0:
            beyond += start + len(edit["new"]) <= length[side] + read[side]
        else:
            beyond += read[side] < length[side] and start >= read[side]
        shift[side] += len(edit["new"]) - len(edit["old"])
    if beyond:
        row["truncated"] = True
        is_the_same = row["prediction"] == ask.answer(clean)
        if beyond == len(row["edits"]) and row["kind"] == "keep" and is_the_same:
            row["unread"] = True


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
        if alike(prediction, without) and ask.answer(other_end) != ask.answer(without):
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
    field = _field(edit["side"], ask)
    length = len(_message(row, edit["side"]))
    before, reach = abs(read_before[field]) if read_before else length, abs(read[field])
    ahead = length - edit["start"] if read[field] < 0 else edit["start"]
    now = max(reach - len(edit["new"]), min(reach, ahead))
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
