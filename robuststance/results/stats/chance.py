"""Whether a model reads the texts at all. One that does not is unharmed by any edit, or by luck."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robuststance.results.stats.outcomes import STATUSES, Outcomes

CLEAR_LEAD = 5
"""Points. A lucky coin leads by less, and so does a model that all but always gives one answer."""
_LIKELY, _SURE = 0.025, 0.001
_GUESSERS = 4000


class Chance(NamedTuple):
    recall: float
    """The mean over the classes, in points: for single labels, balanced accuracy."""
    guessing: float
    """That of guesses which give each class as often as the model does."""
    p_value: float
    beats_a_coin: bool
    """Its macro F1 is above that of guessing each class as often as it occurs."""
    flips_like_a_coin: bool
    """It errs, and edits change its answer over half as often as a new guess would."""

    @property
    def lead(self) -> float:
        return self.recall - self.guessing

    @property
    def beaten(self) -> bool:
        if self.lead < CLEAR_LEAD:
            return self.beats_a_coin and self.p_value <= _SURE
        # One coin in 40 is this lucky on the clean rows, but its variants give it away.
        return self.p_value <= (_SURE if self.flips_like_a_coin else _LIKELY)


def chance(outcomes: Outcomes) -> Chance:
    """For labelled rows."""
    # A repeated input gets the same answer, which is no further evidence.
    gold, clean = outcomes.examples["gold"], outcomes.examples["clean"]
    weights, classes = outcomes.clusters.weights, len(outcomes.classes)
    if (members := outcomes.members) is None:
        counted = (gold, weights), (clean, weights), (gold, weights * outcomes.right)
        rows, given, recalled = (np.bincount(*each, classes)[:classes] for each in counted)
    else:
        wanted, answered = members[gold], members[clean]
        rows, given, recalled = (weights @ each for each in (wanted, answered, wanted & answered))
    present = rows > 0
    trials = np.maximum(rows[present].round(), 1).astype(int)
    shares = np.minimum(given[present] / weights.sum(), 1)
    guessed = np.random.default_rng(0).binomial(trials, shares, (_GUESSERS, len(trials))) / trials
    recall = (recalled[present] / rows[present]).mean()
    as_good = guessed.mean(axis=1) >= recall - 1e-9
    f1 = 2 * recalled[present] / (rows + given)[present]
    beats_a_coin = bool(f1.mean() > rows[present].mean() / weights.sum())
    figures = map(float, (100 * recall, 100 * shares.mean(), as_good.mean()))
    return Chance._make([*figures, beats_a_coin, _flips_like_a_coin(outcomes)])


def _flips_like_a_coin(outcomes: Outcomes) -> bool:
    clean, variants, changed = outcomes.examples["clean"], 0, 0
    for name, lines in outcomes.lines.items():
        if outcomes.attacks[name].is_pooled:
            valid = lines[lines["status"] == STATUSES["valid"]]
            variants += len(valid)
            changed += int((valid["prediction"] != clean[valid["example"]]).sum())
    by_guessing = 1 - ((np.bincount(clean) / len(clean)) ** 2).sum()
    return bool(not outcomes.right.all() and 2 * changed > by_guessing * variants)
