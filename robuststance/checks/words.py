"""What is known of single English words. scripts/build_word_list.py derives the real ones."""

from __future__ import annotations

import gzip
from functools import cache
from importlib.resources import files

NEGATORS = frozenset(
    "no not never none nor neither nobody nothing nowhere cannot without hardly barely scarcely "
    "aint arent cant couldnt didnt doesnt dont hadnt hasnt havent isnt mustnt shouldnt wasnt "
    "werent wont wouldnt".split()
)


def is_negator(word: str) -> bool:
    lower = word.lower().replace("’", "'")
    return lower in NEGATORS or lower.endswith("n't")


def is_real_word(word: str) -> bool:
    return word.lower() in _words()


@cache
def _words() -> frozenset[str]:
    packed = files("robuststance.attack_data").joinpath("words.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
