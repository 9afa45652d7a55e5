"""`--within`: stopping once the flip rate is known well enough."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass

from robuststance.results.stats.intervals import flip_rate_interval
from robuststance.results.stats.outcomes import Outcomes

log = logging.getLogger("robuststance")

LOOK_GROWTH = 0.04
"""The rows grow by this share between two looks at the interval."""


@dataclass
class StoppingRule:
    points: float
    least_rows: int = 0
    rows: int = 0
    reach: float = math.inf
    """In points, half the width of the interval at the last look."""

    def is_met(self, outcomes: Outcomes) -> bool:
        interval = flip_rate_interval(outcomes)
        self.rows = len(outcomes.examples)
        self.reach = math.inf if interval is None else 50 * (interval[1] - interval[0])
        return self.reach <= self.points and self.rows >= self.least_rows

    def conclude(self) -> list[str]:
        """Says where the run stopped, and gives a warning if that was not enough."""
        if self.reach <= self.points:
            log.info(
                "The flip rate is known to ± %g points after %s rows.",
                self.points,
                f"{self.rows:,}",
            )
            return []
        known = f"known only to ± {self.reach:.1f} points" if self.reach < math.inf else "unknown"
        return [
            f"After all {self.rows:,} rows that were drawn, the flip rate is {known}, and not to "
            f"the ± {self.points:g} of --within. More distinct texts or targets would narrow it."
        ]
