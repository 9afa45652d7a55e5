"""Resilience weighted by an audit's verdicts in place of the checks' own ratios."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from robuststance.results.schema import AuditedAttack, AuditFigures
from robuststance.results.stats.intervals import RESAMPLES, Bootstrap, wilson
from robuststance.results.stats.metrics import SIGNED, Scorer, number, ratio
from robuststance.results.stats.outcomes import Outcomes

WEIGHTED = (*SIGNED, "thorne", *SIGNED.values())


def audited(
    outcomes: Outcomes, scorer: Scorer, verdicts: Mapping[str, tuple[int, int]]
) -> AuditFigures:
    """`verdicts` gives, for some attacks, the variants found valid and those judged."""
    bootstrap, rng = Bootstrap(outcomes, scorer), np.random.default_rng(0)
    shares = {name: np.array([valid / judged]) for name, (valid, judged) in verdicts.items()}
    plausible = {
        name: rng.beta(valid + 0.5, judged - valid + 0.5, RESAMPLES)
        for name, (valid, judged) in verdicts.items()
    }
    values = bootstrap.scorer.values(bootstrap.whole.items(), shares)
    intervals = bootstrap.intervals(
        values, bootstrap.scorer.values(bootstrap.resamples(), plausible)
    )

    def attack(name: str, valid: int, judged: int) -> AuditedAttack:
        counts = bootstrap.whole["attacks", name]
        sampled_from = ratio(counts["scored"], counts["valid"] + counts["rejected"]).item()
        return {
            "judged": judged,
            "valid": valid,
            "correctness": round(sampled_from * valid / judged, 10),
            "interval": [round(sampled_from * end, 10) for end in wilson(valid, judged)],
        }

    return {
        "attacks": {name: attack(name, *counts) for name, counts in verdicts.items()},
        "resilience": {key: number(values["resilience", key][0]) for key in WEIGHTED},
        "intervals": {key: intervals["resilience", key] for key in WEIGHTED},
    }


def audited_again(outcomes: Outcomes, scorer: Scorer, stored: AuditFigures) -> AuditFigures:
    """The figures that a stored audit's verdicts give on these rows."""
    verdicts = {
        name: (min(max(found["valid"], 0), found["judged"]), found["judged"])
        for name, found in stored["attacks"].items()
        if name in outcomes.attacks and found["judged"] > 0
    }
    return audited(outcomes, scorer, verdicts)
