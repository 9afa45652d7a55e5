"""Writes docs/reference.md from the commands, attacks, suites and checks as they are in the code.

python scripts/write_reference.py
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import get_args

import click

from robuststance.attacks import catalogue
from robuststance.cli.main import main as robuststance
from robuststance.core import Family
from robuststance.plan.options import COMMON

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
OPENING = """\
# Reference

Look up an [attack](#attacks), a [suite](#suites), a [check](#checks) or a [flag](#commands).
Each flag is explained once; `robuststance COMMAND --help` prints all of a command's flags.

<!-- Written by `python scripts/write_reference.py`. Change the help texts, not this page. -->\
"""
_RANGE = re.compile(r"\[x>=1\]|; x>=1")
_MARKUP = re.compile(r"(?<![\w`-])--[a-z][\w-]*|\{\w+\}|<\w+>")


def reference() -> str:
    blocks = [OPENING, *_catalogue(), "## Commands", *_commands()]
    return "\n\n".join(blocks) + "\n"


def _catalogue() -> Iterator[str]:
    attacks = [attack for attack in catalogue.describe_attacks() if not attack["plugin"]]
    attacks.sort(key=lambda attack: get_args(Family).index(attack["family"]))
    shared = {"side": "either"}.items()
    yield "## Attacks"
    yield (
        "Each keeps the label unless it is marked. [Attacks](attacks.md#naming-an-attack) says how "
        "to set a key; the defaults are shown."
    )
    yield _table(
        ["Attack", "Family", "What it does", "Keys"],
        (
            [
                f"`{attack['name']}`",
                attack["family"],
                _prose(attack["description"]) + _marks(attack),
                _codes(f"{k}={v or ''}" for k, v in attack["keys"].items() if (k, v) not in shared),
            ]
            for attack in attacks
        ),
    )
    yield "## Suites"
    suites = catalogue.describe_suites()
    yield _table(
        ["Suite", "What it is for", "Attacks"],
        ([f"`{s['name']}`", _prose(s["description"]), _codes(s["attacks"])] for s in suites),
    )
    yield "## Checks"
    checks = [check for check in catalogue.describe_checks() if not check["plugin"]]
    yield _table(
        ["Check", "What a variant must meet"],
        ([f"`{check['name']}`", _prose(check["description"])] for check in checks),
    )


def _marks(attack: catalogue.AttackInfo) -> str:
    marks = {"Flips the label.": attack["kind"] == "flip", "English only.": attack["english_only"]}
    marks[f"For {', '.join(attack['tasks'] or ())}."] = bool(attack["tasks"])
    return "".join(f" *{mark}*" for mark, applies in marks.items() if applies)


def _commands() -> Iterator[str]:
    """A flag is explained once, at the first command that has it."""
    explained_at: dict[tuple[str, str], str] = {}
    for context in _contexts(click.Context(robuststance, info_name="robuststance")):
        command, name = context.command, context.command_path.partition(" ")[2]
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        new: dict[str, list[str]] = {COMMON: []}
        earlier_commands = []
        for option in command.params:
            if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                if record in explained_at:
                    earlier_commands.append(explained_at[record])
                else:
                    explained_at[record] = name
                    new.setdefault(getattr(option, "heading", COMMON), []).append(_flag(*record))
        about = _prose(command.get_short_help_str(limit=200))
        if earlier_commands:
            about += f" It shares more flags with {_codes(dict.fromkeys(earlier_commands))}."
        yield f"### `{usage}`"
        yield about
        for heading, flags in new.items():
            if heading != COMMON:
                yield f"**{heading}**"
            if flags:
                yield "\n".join(flags)


def _flag(spelling: str, help_text: str) -> str:
    return f"- `{spelling}`: {_prose(_RANGE.sub('', help_text))}"


def _contexts(context: click.Context) -> Iterator[click.Context]:
    group = context.command
    if not isinstance(group, click.Group):
        yield context
        return
    for name in group.list_commands(context):
        if command := group.get_command(context, name):
            yield from _contexts(click.Context(command, context, name))


def _prose(text: str) -> str:
    return _MARKUP.sub(r"`\g<0>`", " ".join(text.split()))


def _codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(text.replace("|", r"\|") for text in row) for row in [header, *rows])
    first, *rest = (f"| {line} |" for line in lines)
    return "\n".join([first, "|---" * len(header) + "|", *rest])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
