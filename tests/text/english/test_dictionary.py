import lemminflect

from robuststance.text.english import dictionary

ODD = ["", ",", "farms,noun", "#", "farm-", "zzzz", "é", "ß"]


def listed(*tables):
    return sorted({line.partition(",")[0] for table in tables for line in dictionary._lines(table)})


def test_lemmas_are_lemminflects():
    words = listed("lemma_lu.csv.gz", "lemma_overrides.csv")
    assert len(words) > 50_000
    for word in {*map(str.lower, words), *ODD}:
        theirs = lemminflect.getAllLemmas(word)
        assert dictionary.lemmas_of(word) == {part: found[0] for part, found in theirs.items()}
        is_name = bool(lemminflect.getAllLemmas(word, upos="PROPN"))
        assert ("NOUN" in dictionary.lemmas_of(word.capitalize())) == is_name


def test_verb_forms_are_lemminflects():
    words = listed("infl_lu.csv.gz", "infl_overrides.csv")
    for word in {*map(str.lower, words), *ODD, "can", "may", "shall", "ought", "be"}:
        theirs = lemminflect.getAllInflections(word, upos="VERB")
        assert dictionary.conjugation(word) == {tag: list(found) for tag, found in theirs.items()}
