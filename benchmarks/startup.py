"""How long `--help` takes, and a repeated run beside the first. Usage: startup.py [TEST_SET]"""

from __future__ import annotations

import statistics
import sys
import tempfile

from measuring import EXAMPLES, ROBUSTSTANCE, SST2_MODEL, measure


def main(data: object) -> None:
    seconds = statistics.median(measure([*ROBUSTSTANCE, "--help"]).seconds for _ in range(7))
    print(f"--help: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        from huggingface_hub.constants import HF_HOME

        environment = {"XDG_CACHE_HOME": folder, "HF_HOME": HF_HOME}
        command = [*ROBUSTSTANCE, "attack", SST2_MODEL, data, "--json"]
        first, again = measure(command, environment), measure(command, environment)
    print(f"first run {first.seconds:.1f} s, repeated {again.seconds:.1f} s: ", end="")
    print(f"{first.seconds / again.seconds:.1f} times as fast")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else EXAMPLES / "reviews.csv")
