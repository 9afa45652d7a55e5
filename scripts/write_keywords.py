"""Writes robuststance/keywords.py, the typed keywords of the Python functions, from the options."""

import dataclasses
import subprocess
import sys
from pathlib import Path

from robuststance.classifiers.options import ModelOptions
from robuststance.plan import options
from robuststance.training.hardening.settings import ATTACK_OPTIONS, HardenSettings
from robuststance.training.settings import S3CSettings, StanceSettings

FILE = Path(__file__).resolve().parent.parent / "robuststance" / "keywords.py"
OPENING = '''"""The functions' keywords as types. scripts/write_keywords.py writes this file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from robuststance.classifiers.options import Precision
from robuststance.core import Task
from robuststance.files import StrPath
'''
STRATEGY = 'Literal["baseline", "random", "random2", "hard", "hard-easy"]'


def flags(kind, *names):
    """The type of each field that is a flag, or of those named."""
    return {
        field.name: field.type.replace("Strategy", STRATEGY)
        for field in dataclasses.fields(kind)
        if (field.name in names if names else "flag" in field.metadata)
    }


def classes():
    """By name: the bases of each class, and all of its keywords."""
    columns = flags(options.ColumnOptions)
    perturb = flags(options.DataOptions) | flags(options.AttackOptions)
    perturb |= flags(options.RunOptions, "only")
    del perturb["attacks"]  # An argument of its own.
    score = flags(options.GateOptions) | flags(options.OutputOptions)
    model = flags(ModelOptions) | flags(ModelOptions, "multi_label", "language")
    # Without its own arguments, `labels` also takes what --labels does.
    model["labels"] = "Sequence[object] | Mapping[Any, Any] | None"
    shared = {key: kind for key, kind in model.items() if key not in perturb}
    stance, s3c, harden = map(flags, (StanceSettings, S3CSettings, HardenSettings))
    training = columns | {key: kind for key, kind in stance.items() if key in harden}
    return {
        "_Columns": ([], columns),
        "_Model": ([], shared),
        "_Training": (["_Columns"], training),
        "ModelKeywords": (["_Model"], model),
        "PerturbKeywords": (["_Columns"], perturb),
        "ScoreKeywords": ([], score),
        "EvaluateKeywords": (
            ["PerturbKeywords", "_Model", "ScoreKeywords"],
            flags(options.RunOptions),
        ),
        "StanceKeywords": (["_Training"], stance),
        "S3CKeywords": (["_Training"], s3c),
        "HardenKeywords": (["_Training"], harden | flags(options.AttackOptions, *ATTACK_OPTIONS)),
    }


def keywords():
    lines, known = [OPENING], {}
    for name, (bases, types) in classes().items():
        inherited = {key for base in bases for key in known[base]}
        known[name] = inherited | set(types)
        lines.append(f"class {name}({', '.join(bases or ['TypedDict'])}, total=False):")
        lines += (f"    {key}: {kind}" for key, kind in types.items() if key not in inherited)
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(FILE)]
    return subprocess.check_output(formatter, input="\n".join(lines), text=True)


if __name__ == "__main__":
    FILE.write_text(keywords(), encoding="utf-8")
