"""lemminflect's tables of lemmas and verb forms, for words in lower case.

They are searched here because lemminflect parses every line first, and imports spaCy if it can.
A test holds the answers to its own.
"""

from __future__ import annotations

import gzip
from bisect import bisect_left
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_COLUMNS = "VBD", "VBN", "VBG", "VBZ"
_PAST_OF_MODALS = {"can": "could", "may": "might", "will": "would", "shall": "should"}
# lemminflect keeps these in its code.
_IRREGULAR = {
    **{verb: {"VB": verb, "VBD": past} for verb, past in _PAST_OF_MODALS.items()},
    **{verb: {"VB": verb, "VBD": verb} for verb in ("must", "ought")},
    "dare": {"VB": "dare"},
    "be": dict(VB="be", VBD="was/were", VBG="being", VBN="been", VBP="am/are", VBZ="is"),  # noqa: C408
}


def lemmas_of(word: str) -> dict[str, str]:
    """By part of speech. A name is listed with its capital."""
    entries = [*_entries("lemma_lu.csv.gz", word), *_entries("lemma_overrides.csv", word)]
    return {
        part.upper().replace("MODAL", "AUX"): lemmas.partition("/")[0].lower()
        for part, lemmas in entries
    }


def conjugation(lemma: str) -> dict[str, list[str]]:
    """A verb's spellings by Penn tag. Most verbs have no `VBN` apart from their `VBD`."""
    forms: dict[str, str] = {}
    for part, *spellings in _entries("infl_lu.csv.gz", lemma):
        if part == "verb":
            forms |= {tag: form for tag, form in zip(_COLUMNS, spellings, strict=False) if form}
            forms |= {"VB": lemma, "VBP": lemma}
    overrides = {tag: form for tag, form in _entries("infl_overrides.csv", lemma) if tag[0] == "V"}
    forms = _IRREGULAR.get(lemma, forms) | overrides
    return {tag: form.lower().split("/") for tag, form in forms.items()}


def _entries(table: str, word: str) -> list[list[str]]:
    lines = _lines(table)
    found = lines[bisect_left(lines, f"{word},") : bisect_left(lines, f"{word}-")]
    return [] if "," in word else [line.split(",")[1:] for line in found]


@cache
def _lines(table: str) -> list[str]:
    if not (package := find_spec("lemminflect")) or not package.origin:
        raise ModuleNotFoundError("No module named 'lemminflect'")
    content = Path(package.origin).with_name("resources").joinpath(table).read_bytes()
    text = (gzip.decompress(content) if table.endswith(".gz") else content).decode()
    return sorted(line for line in text.splitlines() if not line.startswith("#"))
