"""The one or two commands that follow from a run's results."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from robuststance.gate.basics import basic_rules
from robuststance.gate.starter import flip_rate_ceiling
from robuststance.reports.cells import name
from robuststance.reports.content.rates import attack_harms, attacks_of, fails_chance
from robuststance.reports.content.verdict import Verdict, is_trivial
from robuststance.reports.safe import plain
from robuststance.results.run import Run
from robuststance.results.schema import RunRecord

_GATES = "--max-flip-rate", "--min-resilience", "--gate", "--baseline"
_OUTPUTS = "--out", "--json", "--html", "--markdown", "--junit"
_ATTACKS = "--suite", "--attack", "--variants", "--draws"
_SAMPLING = "--limit", "--sample", "--within"
_COLUMNS = "--text", "--second", "--target", "--target-text", "--label"


class NextStep(NamedTuple):
    why: str
    words: Sequence[str]
    """Of the command, after `robuststance`; none where there is only a file to open."""

    @property
    def parts(self) -> list[str]:
        """The command for a shell, safe to show. A line may break between parts."""
        parts = ["robuststance"]
        for word in map(plain, map(shlex.quote, self.words)):
            if re.fullmatch(r"-[\w-]+", parts[-1]) and not word.startswith("-"):
                parts[-1] += f" {word}"
            else:
                parts.append(word)
        return parts


@dataclass(frozen=True)
class Invocation:
    """The command that made or opened a run. A saved run does not know its own `attack`."""

    model: str = "MODEL"
    data: str = "DATA"
    flags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The words given for each flag, by its long name."""
    rescoring: Collection[str] = ()
    """The flags that make the run shown differ from the one that is saved."""
    folder: Path | None = None
    """Where the run is saved."""

    def again(self, *more: str, without: Collection[str] = ()) -> list[str]:
        dropped = {*_GATES, *_OUTPUTS, *without}
        kept = [flag for flag in self.flags if flag not in dropped]
        return ["attack", self.model, self.data, *self.given(kept), *more]

    def on(self, command: str, *more: str) -> list[str]:
        """A command on the saved run, or else the attack again with the same flags."""
        if self.folder is None:
            return self.again(*more)
        return [command, str(self.folder), *self.given(self.rescoring), *more]

    def given(self, flags: Collection[str]) -> list[str]:
        return [word for flag in flags for word in self.flags.get(flag, ())]


def next_steps(run: Run, verdict: Verdict, command: Invocation) -> list[NextStep]:
    steps = list(_steps(run, verdict, command))
    return [step for step in steps if step.words][:2] or steps[:1]


def _steps(run: Run, verdict: Verdict, command: Invocation) -> Iterator[NextStep]:
    summary = run.record
    harms = [harm for harm in attack_harms(summary) if harm.rate is not None]
    if summary.get("interrupted"):
        yield NextStep("Finish the run; cached predictions are not made again", command.again())
    elif not harms:
        words = command.again("--suite", "noise", without=_ATTACKS)
        yield NextStep("Try attacks that fit any text", words)
    elif is_trivial(summary) or (fails_chance(summary) and verdict.tone != "bad"):
        why = "See in the confusion matrix whether the model's labels match the data's"
        yield from _page(why, command)
        if command.given(_SAMPLING):
            yield NextStep("Test all the rows", command.again(without=_SAMPLING))
        else:
            yield NextStep("Look up how to name the columns and labels", ["attack", "--help"])
    else:
        if verdict.tone == "bad" or verdict.weaknesses:
            weak = [one.subject.attack for one in verdict.weaknesses if one.subject.attack]
            advice = list(_remedies(summary, weak, harms[0].subject, command))
        else:
            advice = list(_closer_look(summary, verdict, command))
        yield from [*advice[:1], *_gate(run, command), *advice[1:]]
        yield from _page("Read more examples", command)


def _closer_look(summary: RunRecord, verdict: Verdict, command: Invocation) -> Iterator[NextStep]:
    if verdict.tone == "unsure" and command.given(_SAMPLING):
        yield NextStep("Test all the rows", command.again(without=_SAMPLING))
    elif not attacks_of(summary, "search"):
        words = command.again("--suite", "worst-case", without=_ATTACKS)
        yield NextStep("Search for the worst case", words)
    elif not attacks_of(summary, "keep"):
        yield NextStep("Measure the average case too", command.again(without=_ATTACKS))


def _remedies(
    summary: RunRecord, weak: Sequence[str], highest: str, command: Invocation
) -> Iterator[NextStep]:
    spec, worst = summary["settings"], next(iter(weak), highest)
    disguises = [attack for attack in weak if spec.attacks[attack].undone_by_normalize]
    if disguises and not spec.model_settings.get("normalize"):
        why = f"See what cleaning the input does against {name(disguises[0])}"
        yield NextStep(why, command.again("--normalize"))
    if command.folder and not summary["audit"] and not spec.attacks[worst].validity:
        why = f"Judge a sample, as the validity of {name(worst)} here is not known"
        yield NextStep(why, ["audit", str(command.folder)])
    if summary["clean"]["score"] is not None and spec.model_settings.get("kind") == "huggingface":
        train = command.flags.get("--train", ["TRAIN"])[-1]
        columns = command.given([*_COLUMNS, "--labels"])
        words = ["harden", command.model, train, *columns, "--out", "hardened"]
        yield NextStep("Train it on variants of your training data", words)


def _gate(run: Run, command: Invocation) -> Iterator[NextStep]:
    if command.given(_GATES) or not all(rule.passed for rule in basic_rules(run)):
        return
    if ceiling := flip_rate_ceiling(run):
        words = command.on("gate", "--max-flip-rate", f"{100 * ceiling:g}%")
        yield NextStep("Make CI fail if it gets worse than this", words)
    elif command.folder:
        yield NextStep("Write limits for CI from this run", command.on("gate", "--init"))
    else:
        yield NextStep("Keep this run, to hold later models to", command.again("--out", "baseline"))


def _page(why: str, command: Invocation) -> Iterator[NextStep]:
    if written := command.given(["--html"]):
        yield NextStep(f"{why}, in {name(written[-1])}", ())
    else:
        yield NextStep(why, command.on("report", "--html", "report.html"))
