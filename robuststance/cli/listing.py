"""`robuststance list`: the attacks, checks, suites and reference models that a run can name."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import click

from robuststance.cli.console import terminal

_TOPICS = ("attacks", "checks", "suites", "models")
_NAME_WIDTH = 21


@click.command("list")
@click.argument("topic", required=False, type=click.Choice(_TOPICS))
@click.option("--json", "as_json", is_flag=True, help="Print JSON: a list under each topic's name.")
def command(topic: str | None, as_json: bool) -> None:
    """List the attacks, checks, suites and reference models.

    `list attacks` also shows each attack's keys with their defaults.
    """
    from robuststance.attacks import catalogue

    describe = {
        "attacks": catalogue.describe_attacks,
        "checks": catalogue.describe_checks,
        "suites": catalogue.describe_suites,
        "models": _describe_models,
    }
    listed: dict[str, Any] = {name: describe[name]() for name in ([topic] if topic else _TOPICS)}
    if as_json:
        click.echo(json.dumps(listed, indent=2))
        return
    for name, items in listed.items():
        groups = _by_family(items) if name == "attacks" else {name.capitalize(): items}
        for heading, group in groups.items():
            _print(heading, group, with_keys=topic is not None)


def _by_family(attacks: list[Any]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for attack in attacks:
        groups.setdefault(f"Attacks: {attack['family']}", []).append(attack)
    return groups


def _describe_models() -> list[dict[str, Any]]:
    from robuststance.classifiers.reference import reference_models

    found = []
    for name, folder in reference_models().items():
        card = json.loads((folder / "robuststance.json").read_text(encoding="utf-8"))
        facts = {key: card.get(key) for key in ("labels", "shape", "base_model")}
        takes = {"target": "a target and a text", "pair": "a pair"}.get(facts["shape"], "a text")
        description = f"Labels {takes} {' or '.join(card['labels'])}; from {facts['base_model']}."
        found.append({"name": name, "description": description, **facts})
    return found


def _print(heading: str, items: Sequence[Mapping[str, Any]], *, with_keys: bool) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    from robuststance.reports.safe import plain

    columns = Column(style="cyan", overflow="fold", min_width=_NAME_WIDTH), Column(overflow="fold")
    table = Table.grid(*columns, padding=(0, 0, 0, 2), pad_edge=True)
    for item in items:
        about = Text(plain(item["description"] + _notes(item)))
        if details := _details(item, with_keys=with_keys):
            about.append("\n" + plain(details), style="dim")
        table.add_row(Text(plain(item["name"])), about)
    console = terminal()
    console.print(heading, style="bold")
    console.print(table if items else "  none")


def _notes(item: Mapping[str, Any]) -> str:
    notes = {
        "flips the label": item.get("kind") == "flip",
        "English only": item.get("english_only"),
        "for " + ", ".join(item.get("tasks") or ()): item.get("tasks"),
        f"from {item.get('plugin')}": item.get("plugin"),
    }
    shown = "; ".join(note for note, applies in notes.items() if applies)
    return f" ({shown})" if shown else ""


def _details(item: Mapping[str, Any], *, with_keys: bool) -> str:
    keys = item.get("keys", {}) if with_keys else {}
    defaults = [f"{key}={'(required)' if value is None else value}" for key, value in keys.items()]
    return ", ".join(item.get("attacks", defaults))
