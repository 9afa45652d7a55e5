"""Reads the files of a release, and finds what today's version loses of them."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import robuststance
from robuststance.cli.main import main

VARIANT = "id", "attack", "draw", "kind", "variant", "edits", "status", "expected"


def command(line, exit_code=0):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == exit_code, result.output
    return result.stdout


def stored(path):
    text = Path(path).read_text(encoding="utf-8")
    return list(map(json.loads, text.splitlines())) if path.endswith("l") else json.loads(text)


def lost(old, new, ignoring=(), at=""):
    """The places where `new` lacks or alters what `old` holds. It may hold more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        if ".settings.attacks." in at and "family" in old:
            # Before format 3, `family` was the name of an attack's sweep.
            old = {"sweep" if key == "family" else key: value for key, value in old.items()}
        kept = [key for key in old if key not in ignoring and key != "format"]
        inner = (lost(old[key], new.get(key, ...), ignoring, f"{at}.{key}") for key in kept)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        inner = (lost(each, new[i], ignoring, f"{at}[{i}]") for i, each in enumerate(old))
    else:
        same = new == (pytest.approx(old) if isinstance(old, float) else old)
        return [] if same else [f"{at}: {old!r} became {new!r}"]
    return [place for places in inner for place in places]


def narrowed(summary, like):
    """The summary with each interval that holds the one of `like` put back to that one.

    Student's t was too small on under ten degrees of freedom, so these runs' intervals have grown.
    """

    def put_back(new, old, is_interval):
        if isinstance(old, dict) and isinstance(new, dict):
            return {k: put_back(new[k], old.get(k), is_interval or k == "intervals") for k in new}
        if not (isinstance(old, list) and isinstance(new, list) and len(old) == len(new)):
            return new
        if is_interval:
            return old if new[0] <= old[0] + 1e-6 and old[1] - 1e-6 <= new[1] else new
        return [put_back(*pair, False) for pair in zip(new, old, strict=True)]

    return put_back(summary, like, False)


def only(keys, rows):
    return [{key: row[key] for key in keys} for row in rows]


def score_with_answers(variants, run):
    """The summary that `score` gives for a variant file with the answers of `run` filled in."""
    answered = [
        row | only(["clean_prediction", "prediction"], [answers])[0]
        for row, answers in zip(stored(variants), stored(f"{run}/rows.jsonl"), strict=True)
    ]
    Path("answered.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in answered))
    return robuststance.score("answered.jsonl").summary()
