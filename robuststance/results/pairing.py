"""Whether two runs put their models to the same test, so that their rows can be paired."""

from __future__ import annotations

from collections.abc import Iterable

from robuststance.results.schema import RunSummary


def other_data(run: RunSummary, name: str, rows: int, fingerprint: str) -> str | None:
    """How `run` differs from the given data, if it does."""
    if run["fingerprints"]["data"] == fingerprint:
        return None
    data = run["data"]
    return (
        f"other data: {data['rows']:,} rows of {data['name']}, whose texts, targets or labels "
        f"are not those of the {rows:,} rows of {name}"
    )


def other_attacks(run: RunSummary, names: Iterable[str]) -> str | None:
    names = sorted(names)
    if names == sorted(run["attacks"]):
        return None
    return f"other attacks: {', '.join(sorted(run['attacks']))} rather than {', '.join(names)}"


def other_test(run: RunSummary, reference: RunSummary) -> str | None:
    """Completes "`run` was made on ...", or is None where the two can be paired."""
    data = reference["data"]
    if reason := (
        other_data(run, data["name"], data["rows"], reference["fingerprints"]["data"])
        or other_attacks(run, reference["attacks"])
    ):
        return reason
    changed = [name for name in run["attacks"] if _test(run, name) != _test(reference, name)]
    return f"other variants or budgets of {', '.join(changed)}" if changed else None


def _test(run: RunSummary, name: str) -> tuple[object, ...]:
    attack = run["settings"]["attacks"][name]
    return attack["kind"], attack["search"], run["fingerprints"]["variants"].get(name)
