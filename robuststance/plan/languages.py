"""The language of a run: named, detected, or taken over from a baseline."""

from __future__ import annotations

import heapq
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from zlib import crc32

from robuststance.attacks.language_folder import checked_language
from robuststance.core import Dataset, Scope
from robuststance.plan.options import AttackOptions, listed
from robuststance.spec import RunSpec
from robuststance.text.language import CODE, load_language, prose_words, shipped_codes
from robuststance.text.mixtures import detect, language_of
from robuststance.text.passage import protect_pattern

log = logging.getLogger("robuststance")

_NO_LANGUAGE = "und"
_SAMPLED_ROWS = 400
_MIXED_SHARE = 0.02
"""With this share of texts in other languages, a text must show that it is in the main one."""
_DOUBTFUL_SHARE = 0.2
_OWN_ATTACKS_SHARE = 0.1
"""A further language with this share of the texts gets its own attacks."""


def scope_in_language(dataset: Dataset, options: AttackOptions, baseline: RunSpec | None) -> Scope:
    scope = named_scope(options)
    if baseline is not None:
        return _as_stored(scope, baseline, is_named=options.language is not None)
    texts = _sample(dataset)
    if options.language is None:
        return _detected(scope, texts)
    language = load_language(scope.language)
    others = sum(language_of(text, scope.language, False) is not language for text in texts)
    log.info("Language: %s.", language.name)
    if others > len(texts) / 2:
        log.warning(
            "Most rows do not look like %s, and get only the attacks that suit any language.",
            language.name,
        )
    return replace(scope, mixed=others > _MIXED_SHARE * len(texts))


def named_scope(options: AttackOptions) -> Scope:
    """As far as the options alone say."""
    language = Scope.language if options.language is None else checked_language(options.language)
    return Scope(options.window, tuple(map(protect_pattern, listed(options.protect))), language)


def language_to_read(scope: Scope) -> str | tuple[str, ...] | None:
    """For `--normalize`: those of the run's languages that have a folder."""
    sources = scope.language, *scope.other_languages
    usable = tuple(source for source in sources if load_language(source).settings)
    return usable if usable[1:] else next(iter(usable), None)


def lacks_folder(baseline: RunSpec, language: str) -> bool:
    """Whether the baseline used a folder of its user's, and this command names none."""
    return not CODE.fullmatch(baseline.language) and language == _NO_LANGUAGE


def _as_stored(scope: Scope, stored: RunSpec, *, is_named: bool) -> Scope:
    """A run may come from anyone, so a folder is read only if the command names it."""
    language = stored.language
    if not CODE.fullmatch(language):
        names_folder = is_named and not CODE.fullmatch(scope.language)
        language = scope.language if names_folder else _NO_LANGUAGE
    others = tuple(code for code in stored.other_languages if code in shipped_codes())
    return replace(scope, language=language, other_languages=others, mixed=stored.mixed)


def _sample(dataset: Dataset) -> list[str]:
    """Texts with words, chosen regardless of the order of the rows."""
    texts = (example.text for example in dataset.examples)
    sample = heapq.nsmallest(_SAMPLED_ROWS, texts, key=lambda t: crc32(t.encode(errors="replace")))
    return [text for text in sample if prose_words(text)]


def _detected(scope: Scope, texts: Sequence[str]) -> Scope:
    votes = _votes(texts)
    ranked = sorted(votes, key=lambda code: (-votes[code], code))
    main = ranked[0] if ranked else "en"
    least = _OWN_ATTACKS_SHARE * votes.total()
    others = [code for code in ranked[1:] if code in shipped_codes() and votes[code] >= least]
    mixed = votes.total() - votes[main] > _MIXED_SHARE * votes.total()
    name = load_language(main).name
    if others:
        shares = (
            f"{load_language(code).name} ({votes[code] / votes.total():.0%})"
            for code in [main, *others]
        )
        log.info("Languages: %s, detected. Name one with --language.", ", ".join(shares))
    elif main in shipped_codes():
        log.info("Language: %s (%s), detected. Change it with --language.", name, main)
    if main not in shipped_codes():
        log.warning(
            "Language: %s, detected. There is no folder for it, so its rows get only the attacks "
            "that suit any language. Change it with --language %s|FOLDER.",
            name,
            "|".join(shipped_codes()),
        )
    return replace(scope, language=main, other_languages=tuple(others), mixed=mixed)


def _votes(texts: Sequence[str]) -> Counter[str]:
    """How many texts are in each language. The detector takes a second to load."""
    english = load_language("en")
    foreign = {text for text in texts if language_of(text, "en", False) is not english}
    doubtful = sum(text in foreign or not _is_mostly_english(text) for text in texts)
    if len(foreign) <= _MIXED_SHARE * len(texts) and doubtful <= _DOUBTFUL_SHARE * len(texts):
        return Counter(en=len(texts))
    votes = Counter[str]()
    for text in texts:
        code = detect(text)
        # On a few words of slang or jargon it names any language, so the word lists must agree.
        if code in shipped_codes():
            votes[code] += language_of(text, code, True) is load_language(code)
        elif text not in foreign:
            votes["en"] += _is_mostly_english(text)
        elif CODE.fullmatch(code):
            votes[code] += len(prose_words(text)) > 2 or not text.isascii()
    return +votes


def _is_mostly_english(text: str) -> bool:
    words = prose_words(text)
    return sum(map(load_language("en").is_word, words)) > len(words) / 2
