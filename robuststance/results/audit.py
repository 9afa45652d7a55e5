"""A person's verdicts on a random sample of a run's variants, and resilience weighted by them."""

from __future__ import annotations

import hashlib
import heapq
import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from robuststance.core import InputError, Kind, Row
from robuststance.files import StrPath, write_text
from robuststance.results.run import load_run
from robuststance.results.schema import AuditFigures, AuditFile, Judgement
from robuststance.results.stats.audited import audited
from robuststance.results.storage import folder_of, read_document, to_json

AUDIT_FORMAT = 1
AUDIT_FILE = "audit.json"
VERDICTS = ("same", "opposite", "broken")
_VALID: dict[Kind, str] = {"keep": "same", "flip": "opposite"}


class Item(NamedTuple):
    key: str
    """Names the variant by its content, without giving its attack away."""
    row: Row


class Audit:
    """The audit of a saved run. It goes on from the verdicts already in the run's folder."""

    def __init__(self, folder: StrPath) -> None:
        self.run = load_run(folder)
        self.path = folder_of(folder) / AUDIT_FILE
        self._attacks = self.run.spec.attacks
        self.verdicts: dict[str, Judgement] = {}
        if self.path.exists():
            self._resume()

    def sample(self, size: int, seed: int = 0) -> list[Item]:
        """`size` scored variants of each attack, shuffled. A larger sample holds any smaller."""
        drawn: dict[str, list[tuple[bytes, int, Item]]] = {name: [] for name in self._attacks}
        for position, item in enumerate(self._items()):
            heap = drawn[item.row["attack"]]
            entry = _digest([seed, item.key]), position, item
            (heapq.heappush if len(heap) < size else heapq.heappushpop)(heap, entry)
        items = [item for heap in drawn.values() for *_, item in heap]
        # Shuffled anew, since an attack with many variants holds the highest tickets.
        return sorted(items, key=lambda item: _digest([seed, item.key, "order"]))

    def find(self, keys: Collection[str]) -> dict[str, Item]:
        return {item.key: item for item in self._items() if item.key in keys}

    def record(self, verdicts: Collection[tuple[Item, str]]) -> None:
        """Saves the verdicts and the figures that follow from them, here and in run.json."""
        for item, verdict in verdicts:
            self._note(item, verdict)
        if self.verdicts:
            figures = self.figures()
            document = {"format": AUDIT_FORMAT, **figures, "verdicts": self.verdicts}
            write_text(self.path, to_json(document))
            self.run.record_audit(figures)

    def figures(self) -> AuditFigures:
        counts = {}
        for name, attack in self._attacks.items():
            given = [each["verdict"] for each in self.verdicts.values() if each["attack"] == name]
            if given:
                counts[name] = sum(each == _VALID[attack.kind] for each in given), len(given)
        return audited(self.run.outcomes, self.run.scorer, counts)

    def _items(self) -> Iterator[Item]:
        for row in self.run.iter_rows():
            attack = self._attacks[row["attack"]]
            rejected_too = attack.scores_rejected and attack.kind == "keep"
            counts = row["status"] == "valid" or (rejected_too and row["status"] == "rejected")
            if counts and row["prediction"] is not None:
                place = row["attack"], row["id"], row["draw"]
                texts = row["target"], row["text"], row["variant"], row["variant_second"]
                # The letter keeps a spreadsheet from reading the key as a number.
                yield Item(f"v{_digest([*place, *texts]).hex()}", row)

    def _note(self, item: Item, verdict: Any) -> None:
        if verdict not in VERDICTS:
            raise InputError(f"A verdict is one of {', '.join(VERDICTS)}, not {verdict!r}.")
        row = item.row
        self.verdicts[item.key] = {
            "id": row["id"],
            "attack": row["attack"],
            "draw": row["draw"],
            "verdict": verdict,
        }

    def _resume(self) -> None:
        fix = "Move it away to start again."
        stored = read_document(self.path, AUDIT_FORMAT, AuditFile, fix)["verdicts"]
        items = self.find(stored)
        if len(items) < len(stored):
            raise InputError(f"{self.path} judges variants that are not in this run. {fix}")
        for key, each in stored.items():
            self._note(items[key], each["verdict"])


def _digest(parts: list[object]) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).digest()
