from random import Random

import pytest
import regex

from robuststance.checks import template_fit
from robuststance.text import language, layout, passage, traits, words
from robuststance.text.english import analysis
from robuststance.text.scanner import Scanner

SCANNERS = [
    *template_fit._FAULTS.values(),
    words.find_words.__self__,
    *(
        found
        for module in (analysis, language, layout, passage, traits)
        for found in vars(module).values()
        if isinstance(found, Scanner)
    ),
]
PIECES = [
    *map(chr, range(128)),
    *" " * 60,
    *("the", "The the", "can't", "'s", "U.S.", "etc.", "3.5", "http://a.b", "www.", "RT", "a e"),
    *("an b", "and but", "haha", "sooo", "<b>", "&amp;", "well-known", "...", "é", "’"),
]


@pytest.mark.parametrize("scanner", SCANNERS, ids=lambda scanner: scanner.pattern[:20])
def test_ascii_text_gives_what_regex_finds(scanner):
    rng, reference = Random(0), regex.compile(scanner.pattern)
    texts = ["".join(rng.choices(PIECES, k=20)) for _ in range(2000)]
    assert any(scanner.finds(text) for text in texts if text.isascii())
    assert list(map(scanner.findall, texts)) == list(map(reference.findall, texts))
