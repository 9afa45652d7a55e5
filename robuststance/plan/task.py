"""What the labels mean, guessed from their names, the columns and the texts."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

import regex

from robuststance.core import Answer, Dataset, Example, Scope, Task
from robuststance.data.labels import NEUTRAL
from robuststance.text.language import listed_in_any
from robuststance.text.mixtures import rules_for
from robuststance.text.passage import Passage
from robuststance.text.words import WORD, plain, words

_LABEL_WORDS: dict[Task, frozenset[str]] = {
    "inference": words("entailment entails entail contradiction contradicts"),
    "moderation": words(
        "toxic toxicity nontoxic offensive hate hateful hatespeech abusive abuse obscene insult "
        "threat harassment profanity spam ham unsafe nsfw harmful jailbreak injection sexist "
        "racist sexism racism bullying cyberbullying"
    ),
    "stance": words(
        "favor favour against pro con contra anti support supports oppose opposes agree agrees "
        "disagree disagrees undermine undermines refute refutes"
    ),
    "sentiment": words("positive negative pos neg star stars"),
    "topic": words(
        "world sport sports business politics science sci tech technology entertainment health "
        "finance economy culture travel education religion"
    ),
}
_COLUMN_WORDS: dict[Task, frozenset[str]] = {
    "same-side": words("side"),
    "stance": words("stance"),
    "sentiment": words("sentiment polarity rating stars"),
    "intent": words("intent intents intention"),
    "moderation": _LABEL_WORDS["moderation"],
    "topic": words("topic topics section genre"),
}
_PLAIN_LABELS = NEUTRAL | words("very somewhat slightly strongly label")
_NAME_PART = regex.compile(r"\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})")
_PARSED_TEXTS = 100
_COUNTED_TEXTS = 2000
_ASKING_SHARE = 0.4
_FEWEST_INTENTS = 3
_FEWEST_OPINIONS = 8
_LEAST_AGREEMENT = 0.45
_LEAST_LIFT = 0.2
"""How much more often than usual a label must go with words of praise, or of blame."""


class TaskGuess(NamedTuple):
    task: Task
    reason: str


def infer_task(dataset: Dataset, scope: Scope, model_labels: Sequence[str] = ()) -> TaskGuess:
    """The model's labels come last, so that two models mostly get the same variants."""
    column = _name_parts(dataset.columns.get("label", ""))
    columns = _in_any_language(_COLUMN_WORDS, "columns", scope)
    named = next((task for task, cues in columns.items() if cues & column), None)
    if dataset.shape == "pair":
        return _of_pairs(dataset, scope, named, model_labels)
    if task := _by_labels(dataset.labels, scope):
        return TaskGuess(task, "its labels")
    if named and named != "same-side":
        return TaskGuess(named, "its label column")
    if dataset.shape == "target" and _targets_are_claims(dataset):
        return TaskGuess("stance", "its targets")
    sample = heapq.nsmallest(_COUNTED_TEXTS, dataset.examples, key=_hash_order)
    # The first rows of a sorted file have few labels, but an intent's name gives it away.
    has_many_labels = max(len(dataset.labels), len(model_labels)) >= _FEWEST_INTENTS
    has_many_labels |= not dataset.labelled or all("_" in label for label in dataset.labels)
    if has_many_labels and _mostly_asks(sample[:_PARSED_TEXTS], scope):
        return TaskGuess("intent", "its questions and requests")
    if task := _by_labels(model_labels, scope):
        return TaskGuess(task, "the model's labels")
    if _follows_opinions(sample, scope):
        return TaskGuess("sentiment", "labels that follow its praise and blame")
    return TaskGuess("other", "nothing in its labels, columns or texts")


def _of_pairs(
    dataset: Dataset, scope: Scope, named: Task | None, model_labels: Sequence[str]
) -> TaskGuess:
    for labels, whose in (dataset.labels, "its labels"), (model_labels, "the model's labels"):
        if named == "same-side" or {"same", "different"} <= _name_parts(" ".join(labels)):
            return TaskGuess("same-side", whose)
        if (task := _by_labels(labels, scope)) in ("inference", "stance"):
            return TaskGuess(task, whose)
    columns = _name_parts(" ".join(dataset.columns.values()))
    if {"premise", "hypothesis"} <= columns:
        return TaskGuess("inference", "its columns")
    if "argument" in columns:
        return TaskGuess("same-side", "its columns")
    return TaskGuess("other", "nothing in its labels or columns")


def _in_any_language(
    english: Mapping[Task, frozenset[str]], section: str, scope: Scope
) -> dict[Task, frozenset[str]]:
    return {
        task: cues | listed_in_any(task, section, scope.language) for task, cues in english.items()
    }


def _by_labels(labels: Iterable[str], scope: Scope) -> Task | None:
    """One label in many, such as the intent `report_spam`, says nothing of the rest."""
    neutral = _PLAIN_LABELS | listed_in_any("neutral", "labels", scope.language)
    parts = [found for label in labels if (found := _name_parts(label) - neutral)]
    for task, cues in _in_any_language(_LABEL_WORDS, "labels", scope).items():
        # What a filter lets through goes by any name: `clean`, `ok`, `not`.
        share = 1 / 3 if task in ("moderation", "inference") else 0.6
        if parts and sum(not cues.isdisjoint(part) for part in parts) >= share * len(parts):
            return task
    return None


def _targets_are_claims(dataset: Dataset) -> bool:
    """With for, against and perhaps neither as labels, whatever they are called."""
    return len(dataset.labels) <= 3 and "aspect" not in dataset.columns.get("target", "").lower()


def _mostly_asks(sample: Sequence[Example], scope: Scope) -> bool:
    texts = [Passage(example.text, replace(scope, protect=())) for example in sample]
    asking = sum(
        not text.layout.is_post and text.sentence_kinds[-1] in ("question", "request")
        for text in texts
    )
    return asking >= _ASKING_SHARE * len(texts)


def _follows_opinions(sample: Sequence[Example], scope: Scope) -> bool:
    """Whether one label goes with praise and another with blame. A filter's labels do not."""
    usual = Counter(example.label for example in sample)
    praised, blamed = Counter[Answer](), Counter[Answer]()
    for example in sample:
        found, language = WORD.findall(plain(example.text)), rules_for(example.text, scope)
        praise, blame = (
            sum(map(language.listed(key).__contains__, found)) for key in ("praise", "blame")
        )
        if praise != blame:
            (praised if praise > blame else blamed)[example.label] += 1
    leaders = set()
    for counts in praised, blamed:
        if counts.total() < _FEWEST_OPINIONS:
            return False
        label, count = counts.most_common(1)[0]
        share = count / counts.total()
        if share < max(_LEAST_AGREEMENT, usual[label] / len(sample) + _LEAST_LIFT):
            return False
        leaders.add(label)
    return len(leaders) == 2


def _name_parts(name: str) -> frozenset[str]:
    return frozenset(part.lower() for part in _NAME_PART.findall(name))


def _hash_order(example: Example) -> int:
    """A sample that does not depend on the order of the rows."""
    return crc32(example.text.encode(errors="replace"))
