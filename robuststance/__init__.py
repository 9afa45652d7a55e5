"""Find out whether a text classifier survives harmless rewording."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robuststance.telemetry import switch_off

if TYPE_CHECKING:
    from robuststance.api import evaluate, load_model, perturb, score
    from robuststance.attacks.base import EditAttack, WordAttack
    from robuststance.attacks.plugins.functions import attack, check
    from robuststance.core import (
        Edit,
        InputError,
        ModelError,
        NotApplicable,
        RobustStanceError,
        Variant,
    )
    from robuststance.data.pairs.making import make_pairs
    from robuststance.gate.checking import GateFailed, assert_robust, check_gate
    from robuststance.normalizing.normalizer import normalize
    from robuststance.results.comparison import Comparison, compare
    from robuststance.results.run import Run, load_run
    from robuststance.results.typed import AttackResult, Figure
    from robuststance.spec import RunSpec
    from robuststance.text.passage import Passage
    from robuststance.training import train_s3c, train_stance
    from robuststance.training.hardening.task import harden

__version__ = "0.2.0"

switch_off()

# Imported on first use, so that the command starts at once.
_HOMES = {
    "api": ["evaluate", "load_model", "perturb", "score"],
    "attacks.base": ["EditAttack", "WordAttack"],
    "attacks.plugins.functions": ["attack", "check"],
    "normalizing.normalizer": ["normalize"],
    "text.passage": ["Passage"],
    "core": ["Edit", "InputError", "ModelError", "NotApplicable", "RobustStanceError", "Variant"],
    "data.pairs.making": ["make_pairs"],
    "training.hardening.task": ["harden"],
    "results.comparison": ["Comparison", "compare"],
    "gate.checking": ["GateFailed", "assert_robust", "check_gate"],
    "results.typed": ["AttackResult", "Figure"],
    "spec": ["RunSpec"],
    "results.run": ["Run", "load_run"],
    "training": ["train_s3c", "train_stance"],
}

__all__ = [
    "AttackResult",
    "Comparison",
    "Edit",
    "EditAttack",
    "Figure",
    "GateFailed",
    "InputError",
    "ModelError",
    "NotApplicable",
    "Passage",
    "RobustStanceError",
    "Run",
    "RunSpec",
    "Variant",
    "WordAttack",
    "assert_robust",
    "attack",
    "check",
    "check_gate",
    "compare",
    "evaluate",
    "harden",
    "load_model",
    "load_run",
    "make_pairs",
    "normalize",
    "perturb",
    "score",
    "train_s3c",
    "train_stance",
]


def _public(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# A type checker that saw this would accept any name, even a misspelt one.
if not TYPE_CHECKING:
    __getattr__ = _public


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
