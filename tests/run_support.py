"""Runs made from stated answers, with no model and no attack."""

from robuststance.core import Dataset, Example
from robuststance.criterion import Criterion
from robuststance.results.run import RunBuilder
from robuststance.spec import AttackSpec, RunSpec, SearchSpec

OPPOSITES = {"pro": "con", "con": "pro"}


def attack_settings(kind="keep", **changes):
    if search := changes.pop("search", None):
        changes |= {"search": SearchSpec(**search), "family": "search"}
    return AttackSpec(kind=kind, **changes)


def line(example, clean, attack, kind, draw, answer):
    """`answer` is a label, None (not applicable), or a dict of the fields to set."""
    row = {
        "id": example.id,
        "attack": attack,
        "draw": draw,
        "text": example.text,
        "target": example.target,
        "second": example.second,
        "variant": f"{example.text} {attack}",
        "variant_second": example.second,
        "edits": [
            {
                "side": "text",
                "start": len(example.text),
                "end": len(example.text),
                "old": "",
                "new": f" {attack}",
            }
        ],
        "kind": kind,
        "label": example.label,
        "expected": OPPOSITES.get(example.label) if kind == "flip" else example.label,
        "status": "valid",
        "reason": None,
        "meta": example.meta,
        "clean_prediction": clean,
        "prediction": None,
    }
    row |= answer if isinstance(answer, dict) else {"prediction": answer}
    if row["status"] == "valid" and row["prediction"] is None:
        row |= {"status": "not_applicable", "variant": None, "variant_second": None, "edits": []}
    return row


def make_run(gold, clean, answers, *, attacks=None, columns=None, interrupted=False, **settings):
    """`answers[attack][i]` is example i's answer (see `line`), or a list with one for each draw.

    `attacks` overrides the settings of some attacks; `columns` gives Example fields as lists.
    """
    columns = {"text": [f"text {i}" for i in range(len(gold))], **(columns or {})}
    examples = [
        Example(id=i, label=label, **{name: values[i] for name, values in columns.items()})
        for i, label in enumerate(gold)
    ]
    attacks = {name: (attacks or {}).get(name, attack_settings()) for name in answers}
    settings["criterion"] = Criterion(**settings.get("criterion", {}))
    spec = RunSpec(**{"model": "model", "opposites": OPPOSITES, "attacks": attacks, **settings})
    builder = RunBuilder(Dataset("test.csv", examples), spec, model_fingerprint=None)
    builder.add(
        line(example, clean[i], name, attacks[name].kind, draw, answer)
        | ({"spared": True} if example.label not in settings.get("only", [example.label]) else {})
        for i, example in enumerate(examples)
        for name, given in answers.items()
        for draw, answer in enumerate(given[i] if isinstance(given[i], list) else [given[i]])
    )
    return builder.finish(interrupted=interrupted)


def balanced(rows):
    return ["pro", "con"] * (rows // 2)


def wrong_at(labels, positions):
    positions = set(positions)
    return [OPPOSITES[label] if i in positions else label for i, label in enumerate(labels)]


SEARCH = {"search": attack_settings(search={"queries": 100, "words": 4})}


def search_line(outcome, queries=50, found_at=None, words=None, answer=None):
    found = {"outcome": outcome, "queries": queries, "found_at": found_at, "words": words}
    return {"prediction": answer, "search": found}
