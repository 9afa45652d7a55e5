"""Builds the synonym lexicon in attacks/en/ from WordNet 3.0 and the lists in scripts/synonyms/.

python scripts/build_lexicon.py wordnet.zip
python scripts/build_lexicon.py wordnet.zip --candidates   # pairs that a review could add
python scripts/build_lexicon.py wordnet.zip --refused      # pairs that are left out
"""

import argparse
import gzip
import json
import re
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

from robuststance.attacks.synonyms.lexicon import PHRASE_REACH, Tier, lexicon_file
from robuststance.text.english.vocabulary import is_negator

SOURCES = Path(__file__).resolve().with_name("synonyms")
WORDNET_POS = {"noun": "n", "verb": "v", "adjective": "a", "adverb": "r"}
UNIVERSAL_POS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adjective", "ADV": "adverb"}
INFLECTIONS = {"noun": ("NN", "NNS"), "verb": ("VB", "VBZ", "VBG", "VBD", "VBN")}
OFFENSIVE_USAGE = {"obscenity.n.02", "ethnic_slur.n.01", "disparagement.n.01"}
FORMS = {"VB": "BASE", "VBD": "FINITE", "VBN": "PARTICIPLE"}
DOMINANT_SHARE = 0.5
LONGEST_WITH_ER = 6  # letters: "simpler", not "more simple"
CONDITION = re.compile(r"([-+~])(?:_(.+)|(.+)_|\.\.(.+))|=(\w+)")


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

    def by_form(self) -> Iterator["Pair"]:
        """The forms that `inflected` leaves out, each where the word before tells which it is."""
        if self.pos != "verb" or self.forms == "asis":
            return
        olds, plain = {tag: inflect(self.old, tag) for tag in FORMS}, dict(self.inflected())
        for tag, old in olds.items():
            # "I put" may be of the present or the past.
            if old not in plain and (tag != "VBD" or old != self.old):
                needs = (*self.conditions, f"={FORMS[tag]}")
                yield Pair("verb", old, inflect(self.new, tag), "asis", needs)


def inflect(lemma: str, tag: str) -> str:
    """Of several words, a verb is the first and a noun the last."""
    if tag in ("NN", "VB"):
        return lemma
    words = lemma.split()
    head = -1 if tag == "NNS" else 0
    words[head] = getInflection(words[head], tag)[0]
    return " ".join(words)


def read_review(tier: Tier, lists: dict[str, list[str]]) -> tuple[list[Pair], list[str]]:
    """The allowed pairs and the fixed expressions. Adds the file's word lists to `lists`."""
    pairs, expressions = [], []
    for line in (SOURCES / f"{tier}.txt").read_text(encoding="utf-8").splitlines():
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


def in_register(pairs: list[Pair], lists: dict[str, list[str]]) -> list[Pair]:
    """Ties each pair to the register of its new word, unless its entry names one."""
    tied = []
    for pair in pairs:
        if not {"=FORMAL", "=CASUAL", "=REQUEST", "=LIKELY", "=LOOSE"} & set(pair.conditions):
            needs = [f"={name}" for name in ("FORMAL", "CASUAL") if pair.new in lists[name]]
            pair = replace(pair, conditions=(*pair.conditions, *needs))
        tied.append(pair)
    return tied


def in_all_forms(wordnet: WordNet, pairs: list[Pair]) -> Iterator[Pair]:
    """The tagger often takes a verb for a noun, so such a noun needs a modifier before it."""
    for pair in pairs:
        may_be_verb = pair.pos == "noun" and wordnet.synsets(pair.old, "v")
        if may_be_verb and "only_after" not in compiled(pair.conditions):
            pair = replace(pair, conditions=(*pair.conditions, "+DT|PRP$|POS|ADJ|CD|IN_"))
        yield from (pair, *pair.by_form())


def fault(wordnet: WordNet, pair: Pair, tier: Tier) -> str | None:
    # WordNet keeps many everyday pairs apart, such as "road" and "street".
    if tier == "wide" and not any(
        wordnet.akin(pair.old, word, pair.pos) for word in pair.new.split()
    ):
        return "WordNet does not relate them"
    if pair.new in wordnet.antonyms(pair.old, pair.pos):
        return "they are antonyms"
    if is_negator(pair.old) or is_negator(pair.new):
        return "one is a negator"
    return "the replacement can offend" if wordnet.offensive(pair.new) else None


def compiled(conditions: tuple[str, ...]) -> dict[str, list[str]]:
    rule = defaultdict(list)
    for condition in conditions:
        sign, before, after, ahead, needed = CONDITION.fullmatch(condition).groups()
        if needed:
            rule["needs"].append(needed)
            continue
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


def write(tier: Tier, wordnet: WordNet, pairs: list[Pair], expressions: list[str]) -> None:
    lexicon = build(wordnet, pairs, expressions)
    if tier == "wide":  # The tagger takes many adjectives for nouns: "stale", "touching".
        other = {key.split("%")[0] for key in wordnet.sense_counts() if re.search("%[124]", key)}
        other |= {word for p in pairs if p.pos != "adjective" for word in (p.old, p.new)}
        words = {word for p in pairs if p.pos == "adjective" for word in (p.old, p.new)}
        lexicon["only_class"] |= {w: "adjective" for w in words - other if not w.endswith("ed")}
    content = json.dumps(lexicon, sort_keys=True, separators=(",", ":")).encode()
    lexicon_file(tier).write_bytes(gzip.compress(content, mtime=0))
    lemmas = {(pair.pos, pair.old) for pair in pairs}
    print(f"{tier}: {len(lemmas)} lemmas, {len(pairs)} pairs, {len(lexicon['swaps'])} word forms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the synonym lexicon.")
    parser.add_argument("wordnet", type=Path, help="NLTK's wordnet.zip")
    parser.add_argument("--candidates", action="store_true", help="list pairs not yet allowed")
    parser.add_argument("--refused", action="store_true", help="list the pairs left out")
    options = parser.parse_args()
    wordnet = WordNet(options.wordnet)
    lists = {}
    paper, expressions = read_review("paper", lists)
    wide, wide_expressions = read_review("wide", lists)
    everyday, everyday_expressions = read_review("everyday", lists)
    if options.candidates:
        allowed = {(pair.pos, pair.old) for pair in everyday}
        for pos, words in candidates(wordnet):
            if not any((pos, word) in allowed for word in words):
                print(pos, *words)
        return

    def safe(pairs: list[Pair], tier: Tier) -> list[Pair]:
        """A group stands for all its pairs, so a faulty one is left out and the others ship."""
        refused = {pair: why for pair in pairs if (why := fault(wordnet, pair, tier))}
        if options.refused:
            print(*(f"{p.pos} {p.old} > {p.new}: {why}" for p, why in refused.items()), sep="\n")
        return [pair for pair in pairs if pair not in refused]

    write("paper", wordnet, paper, expressions)
    write("wide", wordnet, in_register(safe(wide, "wide"), lists), expressions + wide_expressions)
    everyday = list(in_all_forms(wordnet, in_register(safe(everyday, "everyday"), lists)))
    write("everyday", wordnet, everyday, expressions + wide_expressions + everyday_expressions)


if __name__ == "__main__":
    main()
