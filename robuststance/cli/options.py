"""Flags that several commands share. Their names are the Python functions' keywords."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
POSITIVE = click.IntRange(min=1)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


data_options = together(
    click.option("--text", metavar="COL", help="The text column: a name, or a position from 1."),
    click.option("--target", metavar="COL", help="The target column; the model is given it."),
    click.option("--target-text", metavar="TEXT", help="One target for all rows."),
    click.option("--second", metavar="COL", help="The second text of a pair."),
    click.option("--label", metavar="COL", help="The label column."),
)

row_options = together(
    click.option("--by", metavar="COL", multiple=True, help="Break the results down by a column."),
    click.option("--limit", type=POSITIVE, metavar="N", help="Use only the first N rows."),
    click.option("--train", metavar="FILE", help="Score rows seen in this training set apart."),
)

attack_options = together(
    click.option("--suite", metavar="NAME|FILE", help="A suite of attacks.  [default: default]"),
    click.option(
        "-a",
        "--attack",
        "attacks",
        metavar="ATTACK[:key=value,...]",
        multiple=True,
        help="An attack. Alone it replaces the default suite; with --suite it adds to it.",
    ),
    click.option("--variants", metavar="FILE", help="Replay this file instead of attacking."),
    click.option("--opposite", metavar="A:B", multiple=True, help="Two opposite labels."),
    click.option("--protect", metavar="WORD|REGEX", multiple=True, help="Text never to edit."),
    click.option("--check", "checks", metavar="CHECK", multiple=True, help="A further check."),
    click.option("--judge", metavar="MODEL", help="An NLI model that also checks each variant."),
    click.option(
        "--window",
        type=POSITIVE,
        default=64,
        show_default=True,
        metavar="WORDS",
        help="Edits fall in this many first words.",
    ),
    click.option("--seed", type=int, default=0, show_default=True, metavar="N"),
    click.option(
        "--draws",
        type=POSITIVE,
        default=1,
        show_default=True,
        metavar="N",
        help="Variants for each row and attack, each from a seed of its own.",
    ),
)

label_map_option = click.option(
    "--labels",
    "label_map",
    metavar="DATA=MODEL,...",
    help="Match the data's labels to the model's.",
)

result_options = together(
    click.option("--partial", is_flag=True, help="Make partial resilience the headline."),
    click.option("--out", metavar="DIR", help="Save the run in this folder."),
    click.option("--json", "as_json", is_flag=True, help="Print run.json and nothing else."),
)
