"""Lemmas and verb forms, from lemminflect."""

from __future__ import annotations

from functools import cache


def lemmas_of(word: str) -> dict[str, str]:
    """By part of speech, in lower case. A word with a capital is looked up among the names."""
    from lemminflect import getAllLemmas

    found = getAllLemmas(word, upos="PROPN" if word[:1].isupper() else None)
    return {part: lemmas[0].lower() for part, lemmas in found.items()}


def conjugation(lemma: str) -> dict[str, list[str]]:
    """A verb's spellings by Penn tag. Most verbs have no `VBN` apart from their `VBD`."""
    from lemminflect import getAllInflections

    return {tag: list(forms) for tag, forms in getAllInflections(lemma, upos="VERB").items()}


@cache
def forms_of(lemma: str) -> frozenset[str]:
    """With all its inflections, in any part of speech."""
    from lemminflect import getAllInflections

    return frozenset([lemma]).union(*getAllInflections(lemma).values())
