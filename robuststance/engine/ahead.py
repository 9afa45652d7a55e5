"""Making variants in helper processes, while this one scores those that are ready."""

from __future__ import annotations

import gc
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from robuststance.core import Example, Row
from robuststance.engine.job import Shard
from robuststance.engine.signals import STOPS
from robuststance.plan.plan import Plan

_FEWEST_VARIANTS = 12_000
"""Fewer are made before a helper has loaded its word lists."""
_MOST_HELPERS = 3
_QUEUED_EACH = 2
_GC_THRESHOLD = 100_000
_WARM_UP_ROWS = 20
_SWITCH_SECONDS = 0.0005
"""A helper's rows come in many pieces, and it waits while each waits for the interpreter."""


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Rows are many small objects without cycles, which Python would keep searching for some."""
    usual = gc.get_threshold()
    gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Helpers:
    """Enter it before the plan is prepared, so that they load their word lists meanwhile."""

    def __init__(self, plan: Plan, examples: Sequence[Example]) -> None:
        unsearched = tuple(one for one in plan.attacks if one not in plan.searches)
        self._plan, self._examples = replace(plan, attacks=unsearched), examples
        self._count = 0
        self._pool: Any = None

    def __enter__(self) -> Helpers:
        plan = self._plan
        variants = len(self._examples) * len(plan.attacks) * plan.spec.draws
        if variants >= _FEWEST_VARIANTS and _runs_anywhere(plan):
            from loky import ProcessPoolExecutor, cpu_count

            self._count = min(cpu_count() - 1, _MOST_HELPERS)
        if self._count:
            from multiprocessing import Pipe

            self._lifeline = theirs, _ = Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(self._count, initializer=_start, initargs=[theirs])
            for _ in range(self._count):
                self._pool.submit(_rows, pickle.dumps(plan), Shard(self._examples[:_WARM_UP_ROWS]))
            self._usual_switch = sys.getswitchinterval()
            sys.setswitchinterval(_SWITCH_SECONDS)
        return self

    def __exit__(self, *error: object) -> None:
        if self._pool:
            sys.setswitchinterval(self._usual_switch)
            self._pool.shutdown(kill_workers=True)

    def made_ahead(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        """The same shards in the same order, with their variants where that is quicker."""
        if not self._pool:
            yield from shards
            return
        plan, remaining, left = pickle.dumps(self._plan), iter(shards), len(self._examples)
        queue: deque[tuple[Shard, Future[Sequence[Row]] | None]] = deque()
        while queue or left:
            has_room = left and len(queue) < 2 * _QUEUED_EACH * (self._count + 1)
            busy = [shard for shard, made in queue if made and not made.done()]
            # Near the end they get no more than this process has left to do.
            keeps_pace = sum(len(shard.examples) for shard in busy) < left * self._count
            shares = len(busy) < _QUEUED_EACH * self._count and keeps_pace
            is_late = not queue or (busy and busy[0] is queue[0][0])
            if has_room and (shares or is_late):
                shard = next(remaining)
                is_first, left = left == len(self._examples), left - len(shard.examples)
                if shares and not is_first:
                    queue.append((shard, self._pool.submit(_rows, plan, shard)))
                else:
                    queue.append((shard if is_first else shard.with_variants(self._plan), None))
                continue
            shard, made = queue.popleft()
            yield Shard(shard.examples, made.result(), True) if made else shard


def _runs_anywhere(plan: Plan) -> bool:
    """Users' attacks and checks, and whatever calls a model, stay in the user's process."""
    has_own_code = any(planned.spec.own_code for planned in plan.attacks)
    return not (has_own_code or plan.spec.checks or plan.judge)


def _start(lifeline: Any) -> None:
    def end_with_the_run() -> None:
        # The system closes the other end however the run dies. loky's trackers then end too.
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=end_with_the_run, daemon=True).start()
    for number in STOPS:
        signal.signal(number, signal.SIG_IGN)
    gc.set_threshold(_GC_THRESHOLD)


_unpickled = lru_cache(maxsize=1)(pickle.loads)


def _rows(plan: bytes, shard: Shard) -> Sequence[Row]:
    return shard.with_variants(_unpickled(plan)).rows
