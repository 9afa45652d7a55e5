"""Building the lines of `rows.jsonl`."""

from __future__ import annotations

import hashlib
from random import Random

from robuststance.core import Example, Row, Status, Variant
from robuststance.spec import AttackSpec

ROW_FORMAT = 1


def row_rng(seed: int, attack: str, draw: int, example: Example) -> Random:
    """Depends on the text and not on its position, so order and sharding change nothing."""
    key = f"{seed}\0{attack}\0{draw}\0{example.text}\0{example.second or ''}"
    digest = hashlib.blake2b(key.encode(errors="surrogatepass"), digest_size=8).digest()
    return Random(int.from_bytes(digest))


def new_row(example: Example, attack: str, spec: AttackSpec, draw: int = 0) -> Row:
    """A row that has no variant yet."""
    row: Row = {
        "id": example.id,
        "attack": attack,
        "draw": draw,
        "text": example.text,
        "target": example.target,
        "second": example.second,
        "variant": None,
        "variant_second": None,
        "edits": [],
        "kind": spec.kind,
        "family": spec.family,
        "label": example.label,
        "expected": example.label if spec.kind == "keep" else None,
        "status": "not_applicable",
        "reason": None,
        "meta": example.meta,
        "format": ROW_FORMAT,
    }
    if not spec.in_partial:
        row["in_partial"] = False
    return row


def set_variant(row: Row, variant: Variant, status: Status, reason: str | None = None) -> None:
    row["variant"], row["variant_second"] = variant.text, variant.second
    row["status"], row["reason"] = status, reason
    row.pop("group", None)
    edits = variant.edits
    for edit in reversed(edits):
        if edit.group:
            row["group"] = edit.group
    if len(edits) > 1:
        edits = tuple(sorted(edits, key=lambda e: (e.side != "text", e.start, e.end)))
    row["edits"] = [
        {"side": e.side, "start": e.start, "end": e.end, "old": variant.old(e), "new": e.new}
        for e in edits
    ]


def is_scored(row: Row) -> bool:
    return row["status"] == "valid" or row.get("scored", False)
