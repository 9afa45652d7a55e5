"""`--max-flip-rate`: a ceiling on the attacks together, and on each attack, direction and class."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from robuststance.gate.basics import classes_tested
from robuststance.gate.file import EVERY, GateFile, Limit, toml_key
from robuststance.gate.harms import DIRECTIONS, Excess, Subject, excesses, harm_rates, usual_limit
from robuststance.gate.limits import LimitChecker, is_about
from robuststance.results.run import Run
from robuststance.results.schema import GateResult, RuleResult
from robuststance.spec import AttackSpec

_POOLED = "resilience", "flip_rate"
_OWN_RATES = "flip_rate", "success_rate", "sensitivity"
_HARMS = *_OWN_RATES, *DIRECTIONS, "drop"
_CLASSES_NAMED = 3


def is_pooled_ceiling(limit: Limit) -> bool:
    is_overall = limit.path[0] == "resilience" and limit.bound == "max" and not limit.rows
    return is_overall and limit.path[-1] in ("flip_rate", *DIRECTIONS)


class Ceilings:
    """A gate file's ceiling on an overall rate holds for each attack with no limit of its own."""

    def __init__(
        self, flag: float | None, file: GateFile, attacks: Mapping[str, AttackSpec]
    ) -> None:
        self._flag, self._attacks = flag, attacks
        self._named = {
            limit.path[1]
            for limit in file.limits
            if limit.path[0] == "attacks" and limit.path[-1] in _HARMS and not limit.rows
        } | {name for name in file.attacks if attacks[name].kind == "flip"}
        self._given: dict[tuple[str, ...], float] = {}
        for limit in file.limits:
            key = (*(limit.rows.key if limit.rows else ()), *limit.path)
            if key[-1] == "sensitivity" and limit.bound == "min":
                self._given[key] = round(1 - limit.value / 100, 10)
            elif key[-1].endswith("_rate") and limit.bound == "max":
                self._given[key] = limit.value
        self._tolerated = [
            name
            for name in file.attacks
            if (name in self._named if flag is None else self._own_limit(name) > flag)
        ]

    def _own_limit(self, attack: str) -> float:
        return self._loosest([("attacks", attack, figure) for figure in _OWN_RATES])

    def without_accepted(self, run: Run) -> Run:
        """For the file's own overall ceilings, which leave out an attack whose limit is 1."""
        rest = [name for name in self._attacks if self._own_limit(name) < 1]
        is_left = any(self._attacks[name].is_pooled for name in rest)
        return run.with_only(rest) if is_left and len(rest) < len(self._attacks) else run

    def pooled_limit(self) -> Iterator[Limit]:
        """That of the flag, if some attack is left to pool."""
        pooled = (name for name, attack in self._attacks.items() if attack.is_pooled)
        if self._flag is not None and any(name not in self._tolerated for name in pooled):
            yield Limit(_POOLED, "max", self._flag)

    def limit_of(self, subject: Subject) -> float:
        """The usual one, unless the file has a looser one that speaks of this rate."""
        ceilings = [1.0 if self._flag is None else self._flag]
        figure = "sensitivity" if subject.measure == "flip" else subject.figure
        if subject.attack not in self._named:
            ceilings += (self._given.get(("resilience", x), 1) for x in ("flip_rate", figure))
        if subject.measure == "truncated":
            return max(min(ceilings), self._given.get(("clean", figure), 0))
        attack = self._attacks[subject.attack] if subject.attack else AttackSpec()
        keys: list[tuple[str, ...]] = [] if figure == "flip_rate" else [("resilience", figure)]
        figures = {*_OWN_RATES, figure, *(() if subject.label is None else DIRECTIONS)}
        for own in figures:
            keys += [("attacks", subject.attack, own)] if subject.attack else []
            keys += [("attacks", EVERY, own)] if is_about(own, attack) else []
        if subject.label is None:
            return max(usual_limit(subject, min(ceilings)), self._loosest(keys))
        keys += [("resilience", way) for way in DIRECTIONS]
        own_keys = [("labels", x, "resilience", y) for x in (subject.label, EVERY) for y in figures]
        ceiling = max(min(ceilings), self._loosest(keys))
        return max(usual_limit(subject, ceiling), self._loosest(own_keys))

    def _loosest(self, keys: Sequence[tuple[str, ...]]) -> float:
        return max((self._given.get(key, 0) for key in keys), default=0)

    def verdict(self, run: Run) -> GateResult:
        directed = any(("resilience", way) in self._given for way in DIRECTIONS)
        if self._flag is None and _POOLED not in self._given and not directed:
            return GateResult(())
        found = excesses(harm_rates(run.outcomes, self._tolerated), self.limit_of)
        found = [one for one in found if one.subject != Subject("keep")]
        worst = _worst([one for one in found if one.is_sure])
        held = "No single attack, direction of harm or class is surely above its ceiling."
        rules = tuple(map(_failure, worst)) or (RuleResult("no single weakness", True, held),)
        unsure = [one for one in found if one.subject.label is None and not one.is_sure]
        notes = [
            f"{one.subject.told(one.share)}. That is above the ceiling, but could be chance: more "
            "rows would settle it."
            for one in ([] if worst else unsure[:1])
        ]
        notes += (
            f"To accept a weakness on purpose, put a line like this in a --gate file: "
            f"{_tolerating(one.subject)}"
            for one in worst[:1]
        )
        rules += tuple(classes_tested(run.outcomes))
        return self._pooled(run) + GateResult(rules, tuple(notes), (held,))

    def _pooled(self, run: Run) -> GateResult:
        if not (limit := next(self.pooled_limit(), None)):
            return GateResult(())
        aside = [name for name in self._tolerated if self._attacks[name].is_pooled]
        if aside:
            run = run.with_only(self._attacks.keys() - aside)
        (rule,) = LimitChecker(run).check(limit)
        if rule.value is None:
            return GateResult((rule,))
        over = f"the attacks but {', '.join(aside)}" if aside else "all attacks"
        told = f"The flip rate over {over} is {rule.value:.1%}"
        _, high = run.record["intervals"]["resilience"]["flip_rate"] or (0, 0)
        doubt = f"The flip rate's interval reaches {high:.1%}. More rows would settle it."
        return GateResult(
            (rule,),
            (doubt,) if rule.passed and limit.value < high else (),
            (f"{told}, and the ceiling is {_percent(limit.value)}.",),
        )


def _worst(found: Sequence[Excess]) -> list[Excess]:
    """The highest rate of each attack, and a few classes where nothing else explains them."""
    of_attacks: dict[object, Excess] = {}
    for one in sorted(found, key=lambda one: one.subject.label is not None):
        if one.subject.attack is not None or one.subject.measure == "truncated":
            of_attacks.setdefault(one.subject.attack, one)
    pooled = [one for one in found if one.subject.attack is None]
    rest = [one for one in pooled if one.subject.measure != "truncated"]
    named = any(attack is not None for attack in of_attacks)
    return [*of_attacks.values(), *([] if named else rest[:_CLASSES_NAMED])]


def _failure(excess: Excess) -> RuleResult:
    subject, limit = excess.subject, excess.limit
    message = f"{subject.told(excess.share)}, which is surely above {_percent(limit)}."
    return RuleResult(f"{subject.key} <= {limit:.10g}", False, message, excess.share.rate)


def _tolerating(subject: Subject) -> str:
    if subject.attack is not None:
        figure = "success_rate" if subject.measure == "search" else "flip_rate"
        return f"attacks.{toml_key(subject.attack)}.{figure}.max = 1"
    if subject.label is not None:
        return f"labels.{toml_key(subject.label)}.resilience.flip_rate.max = 1"
    return f"{subject.key}.max = 1"


def _percent(share: float) -> str:
    return f"{100 * share:.10g}%"
