"""Builds attacks/en/words.txt.gz, the words that a typo must not turn into.

    python scripts/build_word_list.py FOLDER

FOLDER holds NLTK's wordnet.zip and masc_tagged.zip. WordNet gives the nouns, verbs, adjectives and
adverbs, which are inflected here by rule; MASC adds function words, names and slang. A form that
the rules invent does no harm: it only rules out one typo.
"""

import gzip
import re
import sys
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

OUTPUT = Path(__file__).resolve().parent.parent / "attacks" / "en" / "words.txt.gz"
WORD = re.compile(r"[a-z]{2,}")
# A token that MASC has in fewer files may itself be a typo.
FEWEST_FILES = 3


def with_s(word):
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|ch|sh)$", word) else "s")


def with_ending(word, ending):
    if re.search(r"[^aeiou]y$", word) and ending != "ing":
        return word[:-1] + "i" + ending
    return word.removesuffix("e") + ending


def wordnet_words(archive):
    for part in ("noun", "verb", "adj", "adv"):
        lines = archive.read(f"wordnet/index.{part}").decode().splitlines()
        lemmas = [line.split(" ", 1)[0] for line in lines]
        irregular = archive.read(f"wordnet/{part}.exc").decode()
        doubling = {
            base
            for form, base, *_ in map(str.split, irregular.splitlines())
            if form.startswith(base + base[-1])
        }
        yield from irregular.split()
        for lemma in filter(WORD.fullmatch, lemmas):
            yield lemma
            if part in ("noun", "verb") and len(lemma) > 2:
                yield with_s(lemma)
            if part == "verb" and lemma not in doubling:
                yield from (with_ending(lemma, ending) for ending in ("ed", "ing"))
            if part == "adj" and 2 < len(lemma) <= 6 and lemma not in doubling:
                yield from (with_ending(lemma, ending) for ending in ("er", "est"))


def masc_words(archive):
    files = Counter()
    for name in archive.namelist():
        if name.count("/") > 1 and name.endswith(".txt"):
            tokens = archive.read(name).decode(errors="replace").lower().split()
            files.update({token.rpartition("_")[0] for token in tokens})
    return [word for word, count in files.items() if count >= FEWEST_FILES]


def main(folder):
    with ZipFile(folder / "wordnet.zip") as wordnet, ZipFile(folder / "masc_tagged.zip") as masc:
        words = sorted(set(filter(WORD.fullmatch, [*wordnet_words(wordnet), *masc_words(masc)])))
        licence = wordnet.read("wordnet/LICENSE").decode()
    OUTPUT.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
    OUTPUT.with_name("words.NOTICE").write_text(
        "words.txt.gz is derived by scripts/build_word_list.py from two sources.\n\n"
        "The MASC tagged corpus (Nancy Ide; Copyright (C) 2014 American National Corpus;\n"
        'http://www.anc.org/): "This data may be used for the purposes of linguistic education,\n'
        'research, and development, including commercial development."\n\n'
        f"WordNet, under this licence:\n\n{licence}"
    )
    print(f"{len(words)} words, {OUTPUT.stat().st_size} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
