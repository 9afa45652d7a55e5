"""Lists what a shell script can depend on, as lines that are compared between releases."""

import json

import click
from click.testing import CliRunner

from robuststance.cli.main import main


def commands(command=main, name="robuststance"):
    yield name
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for position in range(len(arguments)):
        yield f"{name} argument {position + 1}"
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{name} {flag}" if option.is_flag else f"{name} {flag} VALUE"
            if option.multiple:
                yield f"{name} {flag} repeated"
            yield from (f"{name} {flag} {each}" for each in getattr(option.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from commands(command.get_command(context, each), f"{name} {each}")


def built_ins():
    """The attacks with their keys, and the checks, suites and models."""
    for topic, entries in json.loads(CliRunner().invoke(main, ["list", "--json"]).stdout).items():
        for entry in entries:
            yield f"{topic} {entry['name']}"
            yield from (f"{topic} {entry['name']}:{key}" for key in entry.get("keys", ()))
