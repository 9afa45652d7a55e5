"""A person's verdicts on a random sample of a run's variants, and resilience weighted by them."""

from __future__ import annotations

import hashlib
import heapq
import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple, TypedDict

import numpy as np

from robuststance.core import InputError, Kind, Row
from robuststance.files import StrPath, write_text
from robuststance.results.intervals import LEVEL, RESAMPLES, Bootstrap
from robuststance.results.metrics import SIGNED, number, ratio
from robuststance.results.run import load_run
from robuststance.results.schema import AuditedAttack, AuditFigures
from robuststance.results.storage import folder_of, read_document, to_json
from robuststance.results.tally import Counts, Floats

AUDIT_FORMAT = 1
AUDIT_FILE = "audit.json"
VERDICTS = ("same", "opposite", "broken")
_VALID: dict[Kind, str] = {"keep": "same", "flip": "opposite"}
_WEIGHTED = (*SIGNED, "thorne", *SIGNED.values())


class Item(NamedTuple):
    key: str
    """Names the variant by its content, without giving its attack away."""
    row: Row


class Verdict(TypedDict):
    id: int
    attack: str
    draw: int
    verdict: str


class Audit:
    """The audit of a saved run. It goes on from the verdicts already in the run's folder."""

    def __init__(self, folder: StrPath) -> None:
        self.run = load_run(folder)
        self.path = folder_of(folder) / AUDIT_FILE
        self._attacks = self.run.summary()["settings"]["attacks"]
        self.verdicts: dict[str, Verdict] = {}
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
        bootstrap, rng = self._bootstrap, np.random.default_rng(0)
        attacks: dict[str, AuditedAttack] = {}
        ratios: dict[str, Floats] = {}
        resampled: dict[str, Floats] = {}
        for name, attack in self._attacks.items():
            given = [each["verdict"] for each in self.verdicts.values() if each["attack"] == name]
            if not given:
                continue
            judged, valid = len(given), given.count(_VALID[attack["kind"]])
            sampled_from = _scored_share(bootstrap.whole[name])
            ratios[name] = sampled_from * valid / judged
            plausible = rng.beta(valid + 0.5, judged - valid + 0.5, RESAMPLES)
            resampled[name] = _scored_share(bootstrap.resampled[name]) * plausible
            attacks[name] = {
                "judged": judged,
                "valid": valid,
                "correctness": round(ratios[name].item(), 10),
                "interval": [round(sampled_from.item() * end, 10) for end in wilson(valid, judged)],
            }
        values = bootstrap.scorer.values(bootstrap.whole, ratios)
        intervals = bootstrap.intervals(bootstrap.scorer.values(bootstrap.resampled, resampled))
        resilience = {key: number(values["resilience", key][0]) for key in _WEIGHTED}
        return {
            "attacks": attacks,
            "resilience": resilience,
            "intervals": {
                key: None if value is None else intervals["resilience", key]
                for key, value in resilience.items()
            },
        }

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.run.outcomes, self.run.scorer)

    def _items(self) -> Iterator[Item]:
        for row in self.run.iter_rows():
            attack = self._attacks[row["attack"]]
            rejected_too = attack["scores_rejected"] and attack["kind"] == "keep"
            counts = row["status"] == "valid" or (rejected_too and row["status"] == "rejected")
            if counts and row["prediction"] is not None:
                place = row["attack"], row["id"], row["draw"]
                texts = row["target"], row["text"], row["variant"], row["variant_second"]
                # The letter keeps a spreadsheet from reading the key as a number.
                yield Item(f"v{_digest([*place, *texts]).hex()}", row)

    def _note(self, item: Item, verdict: str) -> None:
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
        stored = read_document(self.path, AUDIT_FORMAT).get("verdicts")
        if not isinstance(stored, Mapping) or not all(
            isinstance(each, Mapping) and each.get("verdict") in VERDICTS
            for each in stored.values()
        ):
            raise InputError(f"{self.path} is damaged. Move it away to start again.")
        items = self.find(stored)
        if len(items) < len(stored):
            raise InputError(
                f"{self.path} judges variants that are not in this run. "
                "Move it away to start again."
            )
        for key, each in stored.items():
            self._note(items[key], each["verdict"])


def wilson(successes: int, trials: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + LEVEL) / 2)
    centre = successes + z**2 / 2
    reach = z * (successes * (trials - successes) / trials + z**2 / 4) ** 0.5
    return max(0, centre - reach) / (trials + z**2), min(1, (centre + reach) / (trials + z**2))


def _scored_share(counts: Counts) -> Floats:
    """Variants that checks kept out of the score stay invalid; the sample stands for the rest."""
    return ratio(counts["scored"], counts["valid"] + counts["rejected"])


def _digest(parts: list[object]) -> bytes:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=8).digest()
