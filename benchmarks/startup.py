"""How long `--help` and a small run take, and a repeated run beside the first."""

from __future__ import annotations

import argparse
import statistics
import tempfile

from measuring import EXAMPLES, ROBUSTSTANCE, SST2_MODEL, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default=EXAMPLES / "reviews.csv")
    options = parser.parse_args()
    from huggingface_hub.constants import HF_HOME

    seconds = statistics.median(measure([*ROBUSTSTANCE, "--help"]).seconds for _ in range(7))
    with tempfile.TemporaryDirectory() as folder:
        environment = {"XDG_CACHE_HOME": folder, "HF_HOME": HF_HOME}
        command = [*ROBUSTSTANCE, "attack", SST2_MODEL, options.data, "--suite", "paper", "--json"]
        first, again = (measure(command, environment).seconds for _ in range(2))
    print(f"--help {seconds:.2f} s, first run {first:.1f} s, repeated {again:.1f} s")


if __name__ == "__main__":
    main()
