"""Builds attacks/CODE/words.txt.gz for languages other than English.

    python scripts/build_word_lists.py de es fr

wordfreq knows which forms people write, typos and foreign words among them. Two
dictionaries know which of those are words of the language: simplemma's has more inflected forms,
and pyspellchecker's has the words that never inflect.
"""

import gzip
import sys
from importlib.metadata import version
from pathlib import Path

import simplemma
import wordfreq
from spellchecker import SpellChecker

ATTACKS = Path(__file__).resolve().parent.parent / "attacks"
SOURCES = "wordfreq", "simplemma", "pyspellchecker"
MOST_DOUBLE_S = 2
NOTICE = """\
words.txt.gz is derived by scripts/build_word_lists.py from three sources, and is under the
Creative Commons Attribution-ShareAlike 4.0 licence
(https://creativecommons.org/licenses/by-sa/4.0/).

The forms are those of wordfreq {wordfreq} (Robyn Speer, https://github.com/rspeer/wordfreq), whose
data is under that licence. It draws on Wikipedia, OPUS OpenSubtitles 2018 (from
OpenSubtitles.org), the SUBTLEX lists of Marc Brysbaert et al. (which are freely available data),
NewsCrawl, GlobalVoices, Google Books Ngrams, OSCAR, Twitter and Reddit.

A form was kept if simplemma {simplemma} knows it (Adrien Barbaresi, MIT licence,
https://github.com/adbar/simplemma). Its dictionaries draw on Wiktionary (CC BY-SA), Michal
Měchura's lemmatization lists (Open Database License), FreeLing, spaCy's lookups, UniMorph and
Eleni Metheniti's Wikinflection corpus (CC BY 4.0).

It was also kept if the dictionary of pyspellchecker {pyspellchecker} has it (Tyler Barrus,
MIT licence, https://github.com/barrust/pyspellchecker), which draws on OpenSubtitles.
"""


def spellings(form):
    """wordfreq folds ß to ss."""
    found = {form}
    for _ in range(MOST_DOUBLE_S):
        found |= {
            f"{word[:at]}ß{word[at + 2 :]}"
            for word in found
            for at in range(len(word))
            if word.startswith("ss", at)
        }
    return found


def main(code):
    forms = filter(str.isalpha, wordfreq.iter_wordlist(code, "large"))
    candidates = (word for form in forms for word in (spellings(form) if "ss" in form else [form]))
    listed = SpellChecker(language=code).word_frequency.dictionary
    known = (word for word in candidates if word in listed or simplemma.is_known(word, code))
    words = sorted(word for word in known if len(word) > 1)
    output = ATTACKS / code / "words.txt.gz"
    output.parent.mkdir(exist_ok=True)
    output.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
    notice = NOTICE.format(**{name: version(name) for name in SOURCES})
    output.with_name("words.NOTICE").write_text(notice, encoding="utf-8")
    print(f"{code}: {len(words)} words, {output.stat().st_size} bytes")


if __name__ == "__main__":
    for language in sys.argv[1:]:
        main(language)
