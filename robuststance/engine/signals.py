"""SIGTERM and SIGHUP stop a run as Ctrl-C does."""

from __future__ import annotations

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

STOPS = [getattr(signal, x) for x in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, x)]
_SECONDS_TO_SAVE = 10

_stopping: dict[object, float] = {}
"""When each handler that is in place last raised."""


@contextmanager
def stopping_gently() -> Iterator[None]:
    """A signal that the caller handles, or ignores as `nohup` does, is left to it."""
    process, usual_hook = os.getpid(), sys.unraisablehook

    def stop(number: int, frame: object) -> None:
        if os.getpid() != process:  # A model's own fork, which its pool ends in this way.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        # `timeout` and shells send it twice, and the second must not break off the saving.
        elif time.monotonic() - _stopping.get(stop, -math.inf) > _SECONDS_TO_SAVE:
            _stopping[stop] = time.monotonic()
            raise KeyboardInterrupt

    def stop_again(lost: Any) -> None:
        """Python drops what is raised while a `__del__` runs, and nobody is there to repeat it."""
        if lost.exc_type is KeyboardInterrupt and stop in _stopping:
            del _stopping[stop]
            threading.Timer(0.01, os.kill, [process, signal.SIGTERM]).start()
        else:
            usual_hook(lost)

    with _handled(stop, instead_of=lambda usual: usual is signal.SIG_DFL) as undoing:
        if threading.current_thread() is threading.main_thread():
            sys.unraisablehook = stop_again
            undoing.callback(setattr, sys, "unraisablehook", usual_hook)
            undoing.callback(_stopping.pop, stop, None)
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds these signals back until the block is done."""
    if _stopping:  # A model's bare `except` has swallowed it, and may have made up an answer.
        raise KeyboardInterrupt
    held: list[int] = []
    with _handled(lambda number, frame: held.append(number), instead_of=callable):
        yield
    if held:
        signal.raise_signal(held[0])


@contextmanager
def _handled(handler: Any, instead_of: Callable[[object], bool]) -> Iterator[ExitStack]:
    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            for number in STOPS:
                if instead_of(signal.getsignal(number)):
                    restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield restoring
