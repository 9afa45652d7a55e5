"""A request cut down to its keywords, as people type it into a search box or a bot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

from robuststance.attacks.base import EditAttack
from robuststance.attacks.meaning.rewordings import rewordings
from robuststance.attacks.style.habits import in_lower_case, left_out
from robuststance.checks.noise import same_negators
from robuststance.core import Edit, NotApplicable
from robuststance.text.english.patterns import LabelledSentence
from robuststance.text.english.vocabulary import FUNCTION_WORDS, WH_WORDS
from robuststance.text.language import ANALYSER
from robuststance.text.passage import Passage

_TABLE = "style/terse"


@dataclass(kw_only=True)
class Terse(EditAttack):
    """Only the keywords of a request are left: "reset pin" for "How do I reset my PIN?"."""

    name = "terse"
    family = "style"
    tasks = ("intent",)
    needs = (ANALYSER,)
    checks = (same_negators,)

    def edit(self, text: Passage, rng: Random) -> Sequence[Edit]:
        if text.scope.task != "intent" and text.kind not in ("question", "request"):
            raise NotApplicable("not a request")
        # One draw for the whole text: who leaves out `on` has left out `the` too.
        edits = _cuts(text, rng.random()) or _cuts(text, 0)
        if not edits:
            return []
        layout = text.layout
        if text.fits_window and layout.closing and not _asks_by_mark_alone(text):
            edits.append(Edit(layout.stop, layout.end, ""))
        return in_lower_case(edits, text, rng)


def _cuts(text: Passage, wordiness: float) -> list[Edit]:
    spare: dict[LabelledSentence, set[int]] = defaultdict(set)
    for one in rewordings(text, _TABLE):
        sentence, span = one.sentence.sentence, one.tokens
        is_free = text.allows(sentence[span[0]].start, sentence[span[-1]].end)
        has_name = not one.sentence.verbatim.isdisjoint(span)
        if one.rule.group["writers"] > wordiness and is_free and not has_name:
            spare[one.sentence].update(span)
    cuts = (left_out(one.sentence, run) for one in spare for run in _runs(one, spare[one]))
    return list(filter(text.accepts, cuts))


def _runs(labelled: LabelledSentence, spare: set[int]) -> Iterator[range]:
    """The stretches to leave out. None, where no keyword would be left of the sentence."""
    words = labelled.sentence.words
    # The `do` of `don't` and the `I` of `I'll` stay as long as their ending does.
    spare = {i for i in spare if i + 1 in spare or not _is_ending(labelled.sentence[i + 1].word)}
    kept = (word for index, word in enumerate(words) if index not in spare)
    if any(word[0].isalnum() and word not in FUNCTION_WORDS for word in kept):
        for is_spare, group in groupby(range(len(words)), spare.__contains__):
            if is_spare:
                run = list(group)
                yield range(run[0], run[-1] + 1)


def _is_ending(word: str) -> bool:
    return word == "n't" or word.startswith("'")


def _asks_by_mark_alone(text: Passage) -> bool:
    """`door locked?` and `freeze bread?` would tell or order something without it."""
    last = text.analysis.sentences[-1]
    is_open = last[last.opening].word in WH_WORDS | {"when"}
    return "?" in last.closing and last.kind == "question" and not is_open
