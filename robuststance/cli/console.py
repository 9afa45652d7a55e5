"""The terminal: results on stdout; progress, notices and errors on stderr."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

    from robuststance.core import Progress

_SECONDS_BETWEEN_LINES = 15


def terminal(*, stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(message: str, *, heading: str = "", colour: str | None = None) -> None:
    """Prints to stderr. Messages quote users' text, so control characters are spelled out."""
    from robuststance.reports.safe import plain

    start = click.style(f"{heading}: ", fg=colour, bold=True) if heading else ""
    # Looked up now, because a progress bar swaps the stream to keep itself at the bottom.
    click.echo(start + "\n".join(map(plain, message.split("\n"))), file=sys.stderr)


class NoticeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        heading = "Warning" if record.levelno >= logging.WARNING else ""
        say(record.getMessage(), heading=heading, colour="yellow")


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar with the time left on a terminal; elsewhere, such as in CI, a line now and then."""
    if not sys.stderr.isatty():
        yield _ProgressLines()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    console = Console(file=sys.stderr)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        tasks: dict[str, bars.TaskID] = {}

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage, total=total, completed=done)
            bar.update(tasks[stage], completed=done, total=total)

        yield update


class _ProgressLines:
    def __init__(self) -> None:
        self._starts: dict[str, tuple[float, int]] = {}
        self._last_line = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        started, done_before = self._starts.setdefault(stage, (now, done))
        if now - self._last_line >= _SECONDS_BETWEEN_LINES and done_before < done < total:
            left = (now - started) * (total - done) / (done - done_before)
            minutes, seconds = divmod(int(left), 60)
            say(f"{stage}: {done:,} of {total:,}, about {minutes}:{seconds:02} left")
            self._last_line = now
