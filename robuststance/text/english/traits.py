"""Whether a text claims something, and whether other words can be put around the claim."""

from __future__ import annotations

import regex

from robuststance.core import Task
from robuststance.text.english.analysis import Analysis
from robuststance.text.english.clauses import STANCE_VERBS, Sentence
from robuststance.text.english.vocabulary import CONJUNCTIONS
from robuststance.text.valence import ratings
from robuststance.text.words import words

# In words. A shorter fragment, such as `Medical concerns`, names a topic and claims nothing.
_SHORTEST_FRAGMENT = 5
_SHORTEST_WITHOUT_VERB = 9
_FIGURE_OR_LAUGH = regex.compile(r"\d[\d,.]+|lol|lmao|(?:ha){2,}+h?|#sarcasm")
_PREFACE = regex.compile(
    r"(?!(?:i|s?he|it|we|they|this is|that['’]s)\b)"
    r"(?:[\w'’]+ ){0,3}[\w'’]+ ?(?:[,:;!…]|\.\.|\s[-–—])|p\.? ?p?\.?s\b|n\.?b\b"
    r"|\p{L}*?(\p{L})\1\1|(?:um+|uh+|ew+|oh+)\b"
    r"|(?:either way|by the way|in (?:any case|fact|short|other words|the end|my \w+)|of course"
    r"|at (?:least|any rate)|after all|all in all|to be \w+|i (?:mean|swear)|you know|that said"
    r"|on the (?:other hand|whole)|for (?:me|example|instance|the record)|no wonder|as i said)\b",
    regex.IGNORECASE,
)
"""An opener of the text's own: "Either way,", "P.S.", "Guys,", "Wooow"."""
_CARRIES_ON = words("it they this that these")
_BREAKS = words("; : - -- – —")
_CONTRASTS = words("but though although yet however")
_STRONG_VALENCE = 1.0  # On a scale from -4 to 4.
_NO_EVENT = words("was were one")
_EVENT = words("ago since yesterday")


def english_traits(analysis: Analysis, task: Task) -> set[str]:
    if not analysis.sentences:
        return set()
    layout, statement = analysis.layout, analysis.statement
    is_personal = any(sentence.is_personal for sentence in analysis.sentences)
    embeds = _can_be_embedded(analysis)
    is_simple = statement is not None and embeds and statement.closing in ("", ".")
    flags = {
        "personal": is_personal,
        "formal": not is_personal and not layout.is_post,
        "claim": _is_claim(analysis),
        "opinion": _is_opinion(analysis, task),
        "verdict": _is_verdict(analysis),
        "loaded": _is_loaded(analysis),
        "prefaced": _PREFACE.match(layout.text, layout.body) is not None,
        "one-point": _makes_one_point(analysis),
        "embeds": embeds,
        "clear-subject": analysis.sentences[0].verb is not None
        and not analysis.sentences[0].subject,
        "one-clause": is_simple and _BREAKS.isdisjoint(analysis.sentences[0].words),
        "continues": is_simple and layout.wording[-1:].isalpha() and layout.tags_end == layout.end,
        "opens-with-conjunction": analysis.sentences[0][0].word in CONJUNCTIONS,
    }
    return {trait for trait, holds in flags.items() if holds}


def _can_be_embedded(analysis: Analysis) -> bool:
    """Whether the first sentence reads well after `I think that`."""
    sentence, layout = analysis.sentences[0], analysis.layout
    linking = layout.language.listed("linked", "first_word")
    if sentence.verb is None or sentence[0].word in linking or layout.is_headline:
        return False
    if layout.is_post and (not sentence.states_opinion or sentence[0].word == "you"):
        return False
    return not sentence.is_personal and ":" not in sentence.words[: sentence.verb]


def _makes_one_point(analysis: Analysis) -> bool:
    """One sentence, or two of which the second speaks of the first, and no turn against it."""
    sentences = [one for one in analysis.sentences if any(map(str.isalpha, one.words))]
    if any(not _CONTRASTS.isdisjoint(one.words) and "only" not in one.words for one in sentences):
        return False
    if len(sentences) == 2:
        return sentences[0].closing == "." and sentences[1][0].word in _CARRIES_ON
    return len(sentences) == 1


def _is_claim(analysis: Analysis) -> bool:
    stating = [one for one in analysis.sentences if one.kind in ("statement", "fragment")]
    if any(sentence.verb is not None for sentence in stating):
        return True
    has_verb = any(sentence.has_verb for sentence in stating)
    shortest = _SHORTEST_FRAGMENT if has_verb else _SHORTEST_WITHOUT_VERB
    return bool(stating) and len(analysis.layout.words) >= shortest


def _is_opinion(analysis: Analysis, task: Task) -> bool:
    """Rejecting a piece of news, an anecdote or a joke takes no side, nor does a mixed verdict."""
    first, layout = analysis.sentences[0], analysis.layout
    if any(map(_tells_experience, analysis.sentences)):
        return False
    if task == "sentiment":
        return all(_CONTRASTS.isdisjoint(sentence.words) for sentence in analysis.sentences)
    if not layout.is_post:
        return any(sentence.kind == "statement" for sentence in analysis.sentences)
    if first.verb is None or not first.states_opinion:
        return False
    is_under_way = first[first.skip_adverbs(first.verb + 1)].tag == "VBG"
    if is_under_way or first[0].word == "today" or (first[0].tag, first[1].tag) == ("JJ", "IN"):
        return False
    said = (word for sentence in analysis.sentences for word in sentence.words)
    return not any(map(_FIGURE_OR_LAUGH.fullmatch, said))


def _is_verdict(analysis: Analysis) -> bool:
    """Whether it judges. "In my view" is absurd before a report of what happened."""
    tokens = [token for sentence in analysis.sentences for token in sentence.tokens]
    is_report = tokens[0].tag == "VBN" or any(
        (token.tag in ("VBD", "CD") and token.word not in _NO_EVENT) or token.word in _EVENT
        for token in tokens
    )
    return not is_report and (
        any(token.tag[:2] == "JJ" for token in tokens) or _is_loaded(analysis)
    )


def _is_loaded(analysis: Analysis) -> bool:
    """Whether it has a clearly pleasant or unpleasant word."""
    rated = ratings(analysis.layout.language)
    said = (word for sentence in analysis.sentences for word in sentence.words)
    return any(abs(rated.get(word, (0, 0))[0]) >= _STRONG_VALENCE for word in said)


def _tells_experience(sentence: Sentence) -> bool:
    return sentence.is_personal and (STANCE_VERBS - {"love", "hate"}).isdisjoint(sentence.words)
