"""A word's neighbours, in the terms that the rules of the lexicon use."""

from __future__ import annotations

from typing import NamedTuple

from robuststance.attacks.synonyms.lexicon import Lexicon, Tier, lexicon
from robuststance.text.caching import per_text
from robuststance.text.english.analysis import ends_clause, running_text
from robuststance.text.english.tokens import Token, Tokens
from robuststance.text.english.vocabulary import AUXILIARIES, DO, HAVE, is_negator
from robuststance.text.words import words

SUBJECTS = words("i we he she they")

_LOOKAHEAD = 80
"""Characters read beyond the last word of interest, for its context."""
_LEAST_READ = 256
"""Characters. The length doubles from here, so that an attack and its checks share an analysis."""
_FAR_IN = 1000
"""Characters. To tag all that comes before each such word would take quadratic time."""
_NEAR = 6
"""Tokens on each side that count as near."""

_CLASSES = {
    **dict.fromkeys(("NN", "NNS"), words("noun")),
    **dict.fromkeys(("VB", "VBP", "VBZ", "VBD", "MD"), words("verb")),
    **dict.fromkeys(("VBG", "VBN"), words("verb adjective")),
    **dict.fromkeys(("JJ", "JJR", "JJS"), words("adjective")),
    **dict.fromkeys(("RB", "RBR", "RBS"), words("adverb")),
}
_BASE_TAGS = {"noun": "NN", "verb": "VB", "adjective": "JJ", "adverb": "RB"}
_KINDS = {"NN": "NOUN", "JJ": "ADJ", "VB": "VERB", "MD": "VERB"}
_FINITE = words("VBZ VBP VBD MD")
_DETERMINERS = words("DT PDT PRP$ POS")
_IN_NOUN_PHRASE = _DETERMINERS | words("NN NNS NNP NNPS JJ JJR JJS CD PRP EX")
_OPENS_OBJECT = words("the a an their its our your his them us him")
_BE = words("be is are was were been being am 're 'm get gets got")
_BEFORE_BARE_PLURAL = words("IN VERB EDGE")
_TAKE_GERUNDS = words("stop quit keep start")


class Neighbours(NamedTuple):
    """Sets of spellings, tags and kinds."""

    previous: set[str]
    following: set[str]
    near: set[str]


def read(text: str, position: int, tier: Tier) -> Tokens:
    """The analyser's tokens to a little beyond `position`, with tags that the lexicon corrects."""
    doublings = (min(position + _LOOKAHEAD, len(text)) // _LEAST_READ).bit_length()
    return _read(text, _LEAST_READ << doublings, tier)


def classes(token: Token) -> frozenset[str]:
    return _CLASSES.get(token.tag) or frozenset()


def word_classes(text: str, start: int, tier: Tier) -> frozenset[str]:
    """The parts of speech that the token at `start` may have there."""
    if start > _FAR_IN:
        cut = text.rfind(" ", 0, start - _LOOKAHEAD) + 1
        text, start = text[cut : start + _LOOKAHEAD], start - cut
    sentence = read(text, start, tier)
    return classes(sentence[sentence.index_at(start)])


def opens_sentence(sentence: Tokens, index: int) -> bool:
    return index == 0 or ends_clause(sentence[index - 1].word)


def neighbours(sentence: Tokens, index: int) -> Neighbours:
    following = _labels(sentence, index + 1)
    if _opens_clause(sentence, index + 1):
        following.add("CLAUSE")
    elif not following.isdisjoint(_IN_NOUN_PHRASE):
        following.add("OBJECT")
    first, last = max(0, index - _NEAR), index + 1 + _NEAR
    tags = [token.tag for token in sentence.tokens[index + 1 : last]]
    near = {*sentence.words[first:index], *sentence.words[index + 1 : last], *tags}
    if "to" in near and any(_opens_infinitive(sentence, at) for at in range(index, last)):
        near.add("INFINITIVE")
    return Neighbours(_previous(sentence, index), following, near)


@per_text
def _read(text: str, end: int, tier: Tier) -> Tokens:
    return _corrected(running_text(text, end), lexicon(tier))


def _corrected(sentence: Tokens, known: Lexicon) -> Tokens:
    """The tagger takes rare words, commands and many verbs after a noun for nouns."""
    tags = [token.tag for token in sentence.tokens]
    for index, word in enumerate(sentence.words):
        if word in ("about", "around") and word in known.swaps and sentence[index + 1].tag == "CD":
            tags[index] = "RB"
        elif word in known.only_class:
            if known.only_class[word] not in _CLASSES.get(tags[index], ()):
                tags[index] = _BASE_TAGS[known.only_class[word]]
        elif (
            word in known.verbs
            and (previous := tags[index - 1] if index else "") not in _DETERMINERS
        ):
            following = "".join(sentence.words[index + 1 : index + 2])
            if word in _TAKE_GERUNDS and following.endswith("ing") and "thing" not in following:
                tags[index : index + 2] = "VB", "VBG"
            elif word.endswith("ing") and opens_sentence(sentence, index) and following != "of":
                tags[index] = "VBG"
            elif following in _OPENS_OBJECT and tags[index] in ("NN", "NNS") and "NN" in previous:
                tags[index] = "VBZ" if word.endswith("s") else "VBP"
    pairs = zip(sentence.tokens, tags, strict=True)
    return Tokens([token if token.tag == tag else token._replace(tag=tag) for token, tag in pairs])


def _labels(sentence: Tokens, index: int) -> set[str]:
    _, _, text, word, tag = sentence[index]
    if not word[:1].isalnum() and not (word[:1] == "'" and word[1:]):
        return {"EDGE", "TAG" if word[1:] and word[0] in "@#" else word}
    if word == "to" and _opens_infinitive(sentence, index):
        return {"INFINITIVE"}
    labels = {word, tag, _KINDS.get(tag[:2], word)}
    if word != "i" and text.istitle() and not opens_sentence(sentence, index):
        labels.add("NAME")
    return labels


def _previous(sentence: Tokens, index: int) -> set[str]:
    """For a verb, also the word before any adverbs: the `we` of "we really need"."""
    previous = _labels(sentence, index - 1)
    if sentence[index].tag.startswith("VB"):
        head = index - 1
        while sentence[head].tag == "RB" and index - head < _NEAR:
            head -= 1
            previous |= _labels(sentence, head)
        if sentence[head].word in _BE and sentence[index].tag in ("VBN", "VBD"):
            previous.add("PASSIVE")
        if sentence[head].tag == "PRP" and sentence[head - 1].tag in ("NN", "NNS", "WP"):
            previous.add("RELATIVE")
        previous.update(_verb_form(sentence, head))
    elif sentence[index].tag == "NNS" and not previous.isdisjoint(_BEFORE_BARE_PLURAL):
        previous.add("PLURAL")
    if "INFINITIVE" in previous:
        previous.add("to")
    if any(map(is_negator, sentence.words[max(0, index - 3) : index])):
        previous.add("NEGATED")
    return previous


def _verb_form(sentence: Tokens, head: int) -> list[str]:
    """What the word before a verb tells of its form: `started` is `began` or `begun`."""
    word = sentence[head].word
    if word in HAVE or word in _BE:
        return ["PARTICIPLE"]
    if word == "to" or sentence[head].tag == "MD" or word in DO:
        return ["BASE"]
    is_subject = word in SUBJECTS or word in ("it", "who") or sentence[head].tag == "NNP"
    is_question = not AUXILIARIES.isdisjoint(sentence.words[max(0, head - 2) : head])
    return ["FINITE"] if is_subject and not is_question else []


def _opens_infinitive(sentence: Tokens, index: int) -> bool:
    return sentence.words[index : index + 1] == ["to"] and sentence[index + 1].tag in ("VB", "RB")


def _opens_clause(sentence: Tokens, index: int) -> bool:
    if sentence[index].word in SUBJECTS:
        return True
    start = end = index + 1 if sentence[index].word == "that" else index
    while end - start < _NEAR and sentence[end].tag in _IN_NOUN_PHRASE:
        if end > start and sentence[end].tag in ("PRP", "DT"):
            return False
        end += 1
    return end > index and sentence[end].tag in _FINITE
