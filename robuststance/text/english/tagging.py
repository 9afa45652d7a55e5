"""Part-of-speech tags, from NLTK's perceptron with the weights of scripts/train_tagger.py."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from robuststance.files import read_attack_data
from robuststance.text.english.vocabulary import ENGLISH
from robuststance.text.libraries import text_libraries
from robuststance.text.scanner import Scanner

TAGGER_FILE = ENGLISH.folder / "tagger.json.gz"
STRAIGHT_QUOTES = str.maketrans("’‘“”", "''\"\"")


def token_scanner(*abbreviations: str) -> Scanner:
    kinds = (
        r"\w++(?![-'’.,:])",  # Only a short cut, for the commonest kind.
        *abbreviations,
        r"[@#]\w+|(?:https?://|www\.)\S+",
        r"\w+(?=n['’]t\b)|n['’]t\b|['’](?:s|m|d|re|ve|ll)\b",
        r"\w+(?:(?:-|(?<=\d)[.,](?=\d)|['’](?!(?:s|m|d|re|ve|ll)\b))\w+)*",
        r"\.\.\.|--|\S",
    )
    return Scanner(rf"(?i)(?=\S)({'|'.join(kinds)})")


TOKEN = token_scanner()
"""The tokens that `tag` expects: `ca` `n't`, `it` `'s`, `well-known`, each punctuation mark."""


def tag(tokens: Sequence[str]) -> list[str]:
    """The Penn Treebank tag of each token. See `TOKEN` for how to split a text."""
    if not "".join(tokens).isascii():
        tokens = [token.translate(STRAIGHT_QUOTES) for token in tokens]
    return [name for _, name in _tagger().tag(tokens)]


@cache
def _tagger() -> Any:
    return text_libraries().tagger.decode_json_obj(read_attack_data(TAGGER_FILE, json.loads))
