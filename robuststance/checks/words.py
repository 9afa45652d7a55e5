"""The list of real English words, which scripts/build_word_list.py derives."""

from __future__ import annotations

import gzip
from functools import cache
from importlib.resources import files


def is_real_word(word: str) -> bool:
    return word.lower() in _words()


@cache
def _words() -> frozenset[str]:
    packed = files("robuststance.attack_data").joinpath("words.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
