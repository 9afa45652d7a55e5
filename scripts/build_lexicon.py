"""Builds the synonym lexicon in attacks/ from WordNet 3.0 and the review of its candidates.

python scripts/build_lexicon.py wordnet.zip
python scripts/build_lexicon.py wordnet.zip --candidates   # pairs that a review could add
python scripts/build_lexicon.py wordnet.zip --refused      # pairs that the wide tier leaves out
"""

import argparse
import gzip
import json
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations, product
from pathlib import Path

import nltk
from lemminflect import getAllLemmas, getInflection, getLemma
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader

from robuststance.attacks.lexicon import LEXICON_FILE, PHRASE_REACH, WIDE_FILE
from robuststance.attacks.spans import is_negator

REVIEW = Path(__file__).resolve().with_name("synonym_review.txt")
GROUPS = REVIEW.with_name("synonym_groups.txt")
OUTPUT = REVIEW.parent.parent / "attacks"
WORDNET_POS = {"noun": "n", "verb": "v", "adjective": "a", "adverb": "r"}
UNIVERSAL_POS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adjective", "ADV": "adverb"}
INFLECTIONS = {"noun": ("NN", "NNS"), "verb": ("VB", "VBZ", "VBG", "VBD", "VBN")}
OFFENSIVE_USAGE = {"obscenity.n.02", "ethnic_slur.n.01", "disparagement.n.01"}
DOMINANT_SHARE = 0.5
LONGEST_WITH_ER = 6  # letters: "simpler", not "more simple"
CONDITION = re.compile(r"([-+~])(?:_(.+)|(.+)_|\.\.(.+))")


class WordNet(WordNetCorpusReader):
    def __init__(self, archive: Path) -> None:
        nltk.data.path.append(str(archive.resolve().parent))
        with warnings.catch_warnings(action="ignore"):  # about the absent multilingual data
            super().__init__(nltk.data.ZipFilePathPointer(str(archive.resolve()), "wordnet/"), None)

    def map_wn(self, version: str = "wordnet") -> None:
        """Mapping between versions needs a second, installed WordNet."""

    @cache  # noqa: B019
    def senses(self, word: str, pos: str) -> frozenset[Synset]:
        found = set(self.synsets(word, WORDNET_POS[pos]))
        if pos == "adverb":  # Adverbs have no links of their own; their adjectives do.
            lemmas = self.lemmas(word, "r")
            found |= {base.synset() for lemma in lemmas for base in lemma.pertainyms()}
        return frozenset(found)

    def related(self, old: str, new: str, pos: str) -> bool:
        """Whether the words have senses at most two links apart, or one defines the other."""
        defined = any(
            word in re.findall(r"[\w-]+", sense.definition())
            for word, other in ((old, new), (new, old))
            for sense in self.senses(other, pos)
        )
        return defined or not self._linked(old, pos).isdisjoint(self._linked(new, pos))

    def akin(self, old: str, new: str, pos: str) -> bool:
        """Also through a third word: WordNet files "terrific" and "excellent" far apart."""
        return self.related(old, new, pos) or bool(self._kin(old, pos) & self._kin(new, pos))

    @cache  # noqa: B019
    def _kin(self, word: str, pos: str) -> set[str]:
        senses = self._linked(word, pos) | set(self.synsets(word))  # "baffling" finds "baffle"
        senses |= {far for near in senses for far in (*near.similar_tos(), *near.also_sees())}
        glosses = " ".join(sense.definition() for sense in self.senses(word, pos))
        defining = set(re.findall(r"\w{7,}", glosses)) - {"something", "someone", "especially"}
        return defining.union(*(sense.lemma_names() for sense in senses))

    @cache  # noqa: B019
    def _linked(self, word: str, pos: str) -> set[Synset]:
        near = set(self.senses(word, pos))
        for sense in self.senses(word, pos):
            near.update(sense.hypernyms(), sense.member_holonyms(), sense.verb_groups())
            near.update(sense.also_sees(), sense.similar_tos())
        return near

    def antonyms(self, word: str, pos: str) -> set[str]:
        lemmas = self.lemmas(word, WORDNET_POS[pos])
        return {opposite.name() for lemma in lemmas for opposite in lemma.antonyms()}

    @cache  # noqa: B019
    def offensive(self, word: str) -> bool:
        """Whether any sense is marked as an obscenity or a slur."""
        domains = (domain for sense in self.synsets(word) for domain in sense.usage_domains())
        return any(domain.name() in OFFENSIVE_USAGE for domain in domains)

    def sense_counts(self) -> dict[str, int]:
        """Read in one pass: NLTK searches the zipped file again for each lemma."""
        with self.open("cntlist.rev") as lines:
            return {fields[0]: int(fields[2]) for fields in map(str.split, lines)}


@dataclass(frozen=True)
class Pair:
    pos: str
    old: str
    new: str
    forms: str
    conditions: tuple[str, ...]

    def inflected(self) -> Iterator[tuple[str, str]]:
        """Leaves out a form whose replacement hangs on a fine tag: started, began or begun."""
        if self.forms == "asis" or self.pos not in INFLECTIONS:
            yield self.old, self.new
            return
        replacements = defaultdict(set)
        for tag in ("NNS",) if self.forms == "plural" else INFLECTIONS[self.pos]:
            replacements[inflect(self.old, tag)].add(inflect(self.new, tag))
        yield from ((form, *new) for form, new in replacements.items() if len(new) == 1)


def inflect(lemma: str, tag: str) -> str:
    return lemma if tag in ("NN", "VB") else getInflection(lemma, tag)[0]


def read_review(path: Path, lists: dict[str, list[str]]) -> tuple[list[Pair], list[str]]:
    """The allowed pairs and the fixed expressions. Adds the file's word lists to `lists`."""
    pairs, expressions = [], []
    for line in path.read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        if line.startswith("["):
            section, *shared = line.strip("[]").split()
        elif section == "lists":
            name, *words = line.split()
            lists[name] = [*lists.get(name, ()), *words]
        elif section == "expressions":
            expressions += line.split(", ")
        else:
            line = re.sub(r"\$([A-Z]+)", lambda name: "|".join(lists[name[1]]), line)
            for entry in line.split("; "):
                found = read_entry(section, entry.split() + shared)
                pairs += (graded(pair, lists) for pair in found)
    return pairs, expressions


def read_entry(pos: str, fields: list[str]) -> list[Pair]:
    conditions = tuple(field for field in fields if CONDITION.fullmatch(field))
    forms = next((field for field in fields if field in ("asis", "plural")), "all")
    words = [field for field in fields if field not in (*conditions, forms)]
    both_ways, _, one_way = (part.split() for part in " ".join(words).partition(">"))
    pairs = [*permutations(both_ways, 2), *product(both_ways, one_way)]
    return [
        Pair(pos, old.lstrip("^"), new.replace("_", " "), forms, conditions)
        for old, new in pairs
        if not new.startswith("^") and new != old.lstrip("^")
    ]


def graded(pair: Pair, lists: dict[str, list[str]]) -> Pair:
    """Keeps an adjective from the degree words that it cannot take: very huge, more big."""
    if pair.pos == "adjective" and pair.new in lists["ABSOLUTE"]:
        unfit = lists["DEGREE"]
    elif pair.pos == "adjective" and len(pair.new) <= LONGEST_WITH_ER:
        unfit = ["more", "most"]
    else:
        return pair
    return replace(pair, conditions=(*pair.conditions, f"-{'|'.join(unfit)}_"))


def fault(wordnet: WordNet, pair: Pair, wide: bool = False) -> str | None:
    related = wordnet.akin if wide else wordnet.related
    if not any(related(pair.old, word, pair.pos) for word in pair.new.split()):
        return "WordNet does not relate them"
    if pair.new in wordnet.antonyms(pair.old, pair.pos):
        return "they are antonyms"
    if is_negator(pair.old) or is_negator(pair.new):
        return "one is a negator"
    return "the replacement can offend" if wordnet.offensive(pair.new) else None


def compiled(conditions: tuple[str, ...]) -> dict[str, list[str]]:
    rule = defaultdict(list)
    for condition in conditions:
        sign, before, after, ahead = CONDITION.fullmatch(condition).groups()
        kind = {"+": "only", "-": "not", "~": "also"}[sign]
        place = "before" if before else "after" if after else "near"
        rule[f"{kind}_{place}"] += (before or after or ahead).split("|")
    return rule


def phrase_contexts(wordnet: WordNet, expressions: list[str], words: set[str]) -> dict[str, list]:
    """For each word, the fixed expressions that hold it, with `_` in its place."""
    phrases = [expression.split() for expression in expressions]
    for pos in WORDNET_POS.values():
        phrases += (name.split("_") for name in wordnet.all_lemma_names(pos) if "_" in name)
    contexts = defaultdict(set)
    for phrase in phrases:
        if words.isdisjoint(phrase):
            continue
        for spelling in (phrase, [*phrase[:-1], inflect(phrase[-1], "NNS")]):
            for at, word in enumerate(phrase):
                around = [*spelling[max(0, at - PHRASE_REACH) : at], "_"]
                contexts[word].add(" ".join(around + spelling[at + 1 : at + 1 + PHRASE_REACH]))
    return {word: sorted(contexts[word]) for word in words & contexts.keys()}


def only_class(wordnet: WordNet, form: str) -> str | None:
    classes = {pos for pos, letter in WORDNET_POS.items() if wordnet.synsets(form, letter)}
    classes |= {UNIVERSAL_POS.get(pos, pos) for pos in getAllLemmas(form)}
    return classes.pop() if len(classes) == 1 else None


def build(wordnet: WordNet, pairs: list[Pair], expressions: list[str]) -> dict[str, object]:
    rules = sorted({pair.conditions for pair in pairs})
    numbers = {conditions: number for number, conditions in enumerate(rules)}
    swaps, antonyms, forms = defaultdict(list), {}, defaultdict(set)
    for pair in pairs:
        inflected_verb = pair.pos == "verb" and pair.forms == "asis"
        lemma = getLemma(pair.old, "VERB")[0] if inflected_verb else pair.old
        for old, new in pair.inflected():
            swaps[old].append([new, pair.pos, lemma, pair.new, numbers[pair.conditions]])
            forms[pair.pos] |= {old, new}
        if opposites := wordnet.antonyms(pair.old, pair.pos):
            antonyms[pair.old] = sorted(opposites.union(antonyms.get(pair.old, ())))
    words = {word for pair in pairs for word in (pair.old, pair.new)}.union(*forms.values())
    return {
        "swaps": swaps,
        "rules": [compiled(conditions) for conditions in rules],
        "expressions": phrase_contexts(wordnet, expressions, words),
        "antonyms": antonyms,
        "only_class": {word: pos for word in words if (pos := only_class(wordnet, word))},
        "verbs": sorted(forms["verb"]),
    }


def candidates(wordnet: WordNet) -> Iterator[tuple[str, list[str]]]:
    """Groups of words that all mostly have one and the same sense in WordNet's tagged texts."""
    counts = wordnet.sense_counts()
    totals = defaultdict(int)
    for key, count in counts.items():
        word, _, sense = key.partition("%")
        totals[word, "nvara"[int(sense[0]) - 1]] += count
    for pos, letter in WORDNET_POS.items():
        for sense in wordnet.all_synsets(letter):
            words = [
                lemma.name()
                for lemma in sense.lemmas()
                if re.fullmatch("[a-z]+", lemma.name())
                and counts.get(lemma.key(), 0) > DOMINANT_SHARE * totals[lemma.name(), letter]
            ]
            if len(words) > 1:
                yield pos, words


def write(name: str, wordnet: WordNet, pairs: list[Pair], expressions: list[str]) -> None:
    lexicon = build(wordnet, pairs, expressions)
    if name == WIDE_FILE:  # The tagger takes many adjectives for nouns: "stale", "touching".
        other = {key.split("%")[0] for key in wordnet.sense_counts() if re.search("%[124]", key)}
        other |= {word for p in pairs if p.pos != "adjective" for word in (p.old, p.new)}
        words = {word for p in pairs if p.pos == "adjective" for word in (p.old, p.new)}
        lexicon["only_class"] |= {w: "adjective" for w in words - other if not w.endswith("ed")}
    content = json.dumps(lexicon, sort_keys=True, separators=(",", ":")).encode()
    (OUTPUT / name).write_bytes(gzip.compress(content, mtime=0))
    lemmas = {(pair.pos, pair.old) for pair in pairs}
    print(f"{name}: {len(lemmas)} lemmas, {len(pairs)} pairs, {len(lexicon['swaps'])} word forms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the synonym lexicon.")
    parser.add_argument("wordnet", type=Path, help="NLTK's wordnet.zip")
    parser.add_argument("--candidates", action="store_true", help="list pairs not yet allowed")
    parser.add_argument("--refused", action="store_true", help="list wide pairs left out")
    options = parser.parse_args()
    wordnet = WordNet(options.wordnet)
    lists = {}
    pairs, expressions = read_review(REVIEW, lists)
    if options.candidates:
        allowed = {(pair.pos, pair.old) for pair in pairs}
        for pos, words in candidates(wordnet):
            if not any((pos, word) in allowed for word in words):
                print(pos, *words)
        return
    if faults := [f"{p.pos} {p.old} > {p.new}: {why}" for p in pairs if (why := fault(wordnet, p))]:
        sys.exit("\n".join([f"Remove these pairs from {REVIEW.name}:", *faults]))
    wide, more_expressions = read_review(GROUPS, lists)
    # A group stands for all its pairs, so a faulty one is left out and the others ship.
    refused = {pair: why for pair in wide if (why := fault(wordnet, pair, wide=True))}
    if options.refused:
        print(*(f"{p.pos} {p.old} > {p.new}: {why}" for p, why in refused.items()), sep="\n")
    write(LEXICON_FILE, wordnet, pairs, expressions)
    write(WIDE_FILE, wordnet, [p for p in wide if p not in refused], expressions + more_expressions)


if __name__ == "__main__":
    main()
