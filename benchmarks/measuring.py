"""Timing whole commands, as a user runs them."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROBUSTSTANCE = [sys.executable, "-m", "robuststance"]
SST2_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Cost:
    """Runs the command; its peak memory is that of its largest process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=errors,
            env={**os.environ, **(environment or {})},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed:\n{errors.read()[-3000:]}")
        kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, kilobytes / 1024, output.read())
