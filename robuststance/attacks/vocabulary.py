"""What a word can be, whatever its context. lemminflect is loaded at the first question."""

from __future__ import annotations

from functools import lru_cache


def words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


FUNCTION_WORDS = words(
    "a an the this that these those my your his her its our their some any no every each all both "
    "either neither another such many much more most few fewer less several you he she it we they "
    "there here one two three everyone everybody everything someone somebody something anyone "
    "anybody anything nobody nothing none who whoever what whatever which when whenever where why "
    "how if unless because since as while whilst although though whether once until and but or "
    "nor so yet not in on at by for from of to with without within into through throughout during "
    "before after under over between among against about across despite unlike like upon than "
    "towards per via am is are was were do does did has have had can cannot could should would "
    "must shall let please yes"
)
# Words with a common sense that, at the head of a sentence, are more often names.
_NAMES = words("trump bill lord mark pope allah apple brexit labour sanders")


@lru_cache(maxsize=50_000)
def lemmas(word: str) -> dict[str, str]:
    """The word's lemma for each part of speech (NOUN, VERB, ADJ, ADV) that it can have."""
    from lemminflect import getAllLemmas

    return {part: found[0] for part, found in getAllLemmas(word.lower()).items()}


@lru_cache(maxsize=50_000)
def verb_forms(word: str) -> frozenset[str]:
    """The Penn verb tags that the word can have."""
    from lemminflect import getAllInflections

    if "VERB" not in lemmas(word):
        return frozenset()
    forms = getAllInflections(lemmas(word)["VERB"], upos="VERB")
    forms.setdefault("VBN", forms.get("VBD", ()))
    forms.setdefault("VBP", forms.get("VB", ()))
    return frozenset(tag for tag, spellings in forms.items() if word.lower() in spellings)


def is_common_word(word: str) -> bool:
    """Whether the word is known, and is written in lower case inside a sentence."""
    head = word.lower().replace("’", "'").removesuffix("n't").split("'")[0].split("-")[0]
    if head in FUNCTION_WORDS or head in ("non", "co", "pre", "anti", "pro", "wo", "ca"):
        return True
    from lemminflect import getAllLemmas

    is_name = head in _NAMES or bool(getAllLemmas(head, upos="PROPN"))
    return not is_name and (bool(lemmas(head)) or head.endswith(("tion", "ising", "izing", "ity")))


def inflect(lemma: str, tag: str) -> str:
    """The form of a known verb for a Penn tag."""
    from lemminflect import getInflection

    return str(getInflection(lemma, tag, inflect_oov=False)[0])
