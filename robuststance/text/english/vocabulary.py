"""What a word can be, whatever its context."""

from __future__ import annotations

import re
from functools import lru_cache

from robuststance.text.english.dictionary import conjugation, lemmas_of
from robuststance.text.language import load_language
from robuststance.text.words import plain, words

ENGLISH = load_language("en")
is_negator = ENGLISH.is_negator

BE = words("am is are was were 'm 're 's")
MODALS = words("can cannot ca could may might must shall should will wo would 'll ought")
HAVE = words("has have had 've")
DO = words("do does did")
AUXILIARIES = BE | MODALS | HAVE | DO
DETERMINERS = words("a an the my your his her its our their thy every another")
SUBJECT_PRONOUNS = words("i you he she it we they there")
RELATIVES = words("who that which whose whom where")
SUBORDINATORS = words("if when whenever because since although though while whilst unless whereas")
WH_WORDS = words("what why how who whom whose which where whether whatever whoever")
CONJUNCTIONS = words("and but or so yet nor plus")
FUNCTION_WORDS = words(
    "a an the this that these those my your his her its our their some any no every each all both "
    "either neither another such many much more most few fewer less several you he she it we they "
    "there here one two three everyone everybody everything someone somebody something anyone "
    "anybody anything nobody nothing none who whoever what whatever which when whenever where why "
    "how if unless because since as while whilst although though whether once until and but or "
    "nor so yet not in on at by for from of to with without within into through throughout during "
    "before after under over between among against about across despite unlike like upon than "
    "towards per via am is are was were do does did has have had can cannot could should would "
    "must shall let please yes today tomorrow tonight yesterday"
)
# Words with a common sense that, at the head of a sentence, are more often names.
_NAMES = words("trump bill lord mark pope allah apple brexit labour sanders")
_VOWEL_SOUND = re.compile(
    r"(?!uni(?![mn]|d)|unanim|u[rst][aeiou]|eu|onc?e\b)[aeiou]|hono|hour|heir|hones"
)


@lru_cache(maxsize=50_000)
def article_for(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"


@lru_cache(maxsize=50_000)
def lemmas(word: str) -> dict[str, str]:
    """The word's lemma for each part of speech (NOUN, VERB, ADJ, ADV) that it can have."""
    return lemmas_of(word.lower())


@lru_cache(maxsize=50_000)
def verb_forms(word: str) -> frozenset[str]:
    """The Penn verb tags that the word can have."""
    if "VERB" not in lemmas(word):
        return frozenset()
    forms = conjugation(lemmas(word)["VERB"])
    forms.setdefault("VBN", forms.get("VBD", []))
    forms.setdefault("VBP", forms.get("VB", []))
    return frozenset(tag for tag, spellings in forms.items() if word.lower() in spellings)


@lru_cache(maxsize=50_000)
def is_common_word(word: str) -> bool:
    """Whether the word is known, and is written in lower case inside a sentence."""
    head = plain(word).removesuffix("n't").split("'")[0].split("-")[0]
    if head in FUNCTION_WORDS or head in ("non", "co", "pre", "anti", "pro", "wo", "ca"):
        return True
    is_name = head in _NAMES or "NOUN" in lemmas_of(head.capitalize())
    return not is_name and (bool(lemmas(head)) or head.endswith(("tion", "ising", "izing", "ity")))


def loses_capital(word: str, before_capital: bool) -> bool:
    """Whether a sentence's first word is surely no name, nor the start of one."""
    if before_capital and word.lower() not in FUNCTION_WORDS and not word.endswith("ing"):
        return False
    return is_common_word(word)


@lru_cache(maxsize=50_000)
def inflect(lemma: str, tag: str) -> str:
    """The form of a known verb for a Penn tag."""
    forms = conjugation(lemma)
    return (forms.get(tag) or forms[{"VBD": "VBN", "VBN": "VBD"}[tag]])[0]
