"""Two one-thread workers against one. Usage: workers.py TEST_SET [FLAG]..."""

from __future__ import annotations

import sys

from measuring import ROBUSTSTANCE, SST2_MODEL, measure

if __name__ == "__main__":
    command = [*ROBUSTSTANCE, "attack", SST2_MODEL, *sys.argv[1:], "--no-cache", "--json"]
    one, two = (
        measure([*command, "--workers", count], {"OMP_NUM_THREADS": "1"}) for count in (1, 2)
    )
    print(f"one worker {one.seconds:.1f} s, two {two.seconds:.1f} s")
    print(f"efficiency {one.seconds / two.seconds / 2:.0%}; same run: {one.output == two.output}")
