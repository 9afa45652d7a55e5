"""Opening a saved run. Its figures are worked out from its rows again, and must agree."""

from __future__ import annotations

import json
import math
import struct
from pathlib import Path
from typing import Any

from robuststance import migrate
from robuststance.core import InputError, Row
from robuststance.results import storage
from robuststance.results.schema import RunRecord
from robuststance.results.spool import Spool
from robuststance.results.stats.audited import audited_again
from robuststance.results.stats.confusion import cells
from robuststance.results.stats.findings import data_counts, findings
from robuststance.results.stats.metrics import Scorer
from robuststance.results.stats.outcomes import Outcomes
from robuststance.results.stats.recording import OutcomeRecorder
from robuststance.validation import validated

_ROUNDING = 1e-6
_OF_A_FAULTY_ROW = (
    KeyError,
    TypeError,
    ValueError,
    AttributeError,
    OverflowError,
    struct.error,
    RecursionError,
)
_BY_NAME = {"attacks", "by", "groups", "labels", "variants"}
"""Their keys are users' names, which may look like ours."""


def load(folder: Path, *, renew: bool) -> tuple[RunRecord, Spool, Outcomes]:
    """The run gains any figures that it lacks. `renew` replaces its intervals too."""
    stored, rows = storage.load(folder)
    try:
        recorder = _recorded(stored, rows)
        outcomes = recorder.outcomes()
        if (positive := stored["data"]["positive_label"]) not in (None, *outcomes.classes):
            raise InputError(f"no row has its 'data.positive_label', {positive!r}.")
        scorer = Scorer.of(outcomes, positive)
        if differ := stored["attacks"].keys() ^ outcomes.attacks.keys():
            raise InputError(f"its figures and its settings differ on the attack '{min(differ)}'.")
        found = {
            "data": data_counts(outcomes),
            **findings(outcomes, scorer),
            "audit": stored["audit"] and audited_again(outcomes, scorer, stored["audit"]),
            "fingerprints": {"variants": recorder.variant_fingerprints()},
        }
        return _reconciled(stored, found, (), renew), rows, outcomes
    except InputError as error:
        raise InputError(
            f"{folder / storage.SUMMARY_FILE} does not match {storage.ROWS_FILE}: {error} "
            "It has been edited or damaged. Copy the folder again, or repeat the run."
        ) from None


def _recorded(summary: RunRecord, rows: Spool) -> OutcomeRecorder:
    attacks, recorder = summary["settings"].attacks, OutcomeRecorder(summary["settings"])
    number = 0
    for number, line in enumerate(rows.lines(), 1):
        row: Any = None
        try:
            recorder.add(row := json.loads(line))
        except _OF_A_FAULTY_ROW as error:
            try:
                validated(migrate.run_row(row), Row)
            except InputError as fault:
                raise InputError(f"on line {number}, {fault}") from None
            raise InputError(f"line {number} does not fit the run's attacks ({error}).") from None
        if row["kind"] != attacks[row["attack"]].kind:
            raise InputError(f"line {number} gives {row['attack']} another kind.")
    if not number:
        raise InputError("there are no rows.")
    return recorder


def _reconciled(stored: Any, found: Any, place: tuple[str, ...], renew: bool) -> Any:
    key = place[-1] if place and not _BY_NAME.intersection(place[-2:-1]) else None
    if key in ("beats_chance", "omitted"):
        return found
    if key == "intervals":
        # These come of a random draw, and no verdict reads them.
        return found if renew else _completed(stored, found)
    if key == "groups":
        known = {group["name"]: group for group in stored}
        return [
            _reconciled(known.get(new["name"], {}), new, (*place, new["name"]), renew)
            for new in found
        ]
    if key == "confusion":
        agrees = _cells(stored) == _cells(found)
    elif isinstance(stored, dict) and isinstance(found, dict):
        shared = {
            n: _reconciled(stored[n], found[n], (*place, n), renew) for n in stored if n in found
        }
        return stored | found | shared
    elif isinstance(stored, list) and isinstance(found, list) and len(stored) == len(found):
        return [_reconciled(*pair, place, renew) for pair in zip(stored, found, strict=True)]
    elif isinstance(stored, int | float) and isinstance(found, int | float):
        agrees = math.isclose(stored, found, abs_tol=_ROUNDING)
    else:
        agrees = stored == found
    if not agrees:
        raise InputError(f"'{'.'.join(place)}' is {stored!r:.60}, but the rows give {found!r:.60}.")
    return stored


def _cells(confusion: Any) -> object:
    try:
        return sorted(cells(confusion))
    except (IndexError, ValueError):
        return None


def _completed(stored: Any, found: Any) -> Any:
    if not isinstance(stored, dict) or not isinstance(found, dict):
        return stored
    return found | {key: _completed(value, found.get(key)) for key, value in stored.items()}
