"""How many of an attack's variants a blind judge found valid. benchmarks/validity.py records it."""

from __future__ import annotations

from robuststance.core import Scope
from robuststance.spec import JudgedValidity
from robuststance.text.language import load_language


def judged_validity(attack: str, scope: Scope) -> JudgedValidity | None:
    """For the attack with its default keys, on text of this task. Languages are pooled."""
    languages = map(load_language, (scope.language, *scope.other_languages))
    tables = (one.table("validity") for one in languages if one.is_shipped and one.has("validity"))
    samples = list(filter(None, (table.get(scope.task, {}).get(attack) for table in tables)))
    if not samples:
        return None
    return JudgedValidity(
        valid=sum(sample["valid"] for sample in samples),
        judged=sum(sample["judged"] for sample in samples),
        data=" and ".join(sample["data"] for sample in samples),
    )
