"""Lists what a program can depend on, as lines that are compared between releases."""

import dataclasses
import inspect
import json
from importlib import import_module

import click
from click.testing import CliRunner

import robuststance
from robuststance.cli.main import main

IMPORTED_IN_THE_MANUAL = [
    "attacks.templates.TemplateAttack",
    "data.read_dataset",
    "training.train_stance",
    "reports.html.run_html",
    "reports.latex.comparison_latex",
]


def command_line(command=main, name="robuststance"):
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
            yield from command_line(command.get_command(context, each), f"{name} {each}")


def built_ins():
    """The attacks with their keys, and the checks, suites and models."""
    for topic, entries in json.loads(CliRunner().invoke(main, ["list", "--json"]).stdout).items():
        for entry in entries:
            yield f"{topic} {entry['name']}"
            yield from (f"{topic} {entry['name']}:{key}" for key in entry.get("keys", ()))


def python_names():
    for name in [*robuststance.__all__, *IMPORTED_IN_THE_MANUAL]:
        home, _, last = f"robuststance.{name}".rpartition(".")
        thing = getattr(import_module(home), last)
        yield name
        if not inspect.isclass(thing):
            yield from _parameters(name, thing)
        elif issubclass(thing, Exception):
            yield from (f"{name} is a {base.__name__}" for base in thing.__mro__[1:-2])
        elif dataclasses.is_dataclass(thing):
            yield from _parameters(name, thing)
            yield from members(name, thing)
        else:
            yield from members(name, thing)


def returned_objects():
    """The classes that users are handed but never import."""
    dataset = import_module("robuststance.data").read_dataset(
        [{"text": "Fine work.", "label": "good"}, {"text": "Poor work.", "label": "bad"}]
    )
    model = robuststance.load_model(lambda texts: ["good"] * len(texts))
    passages = []

    class Probe(robuststance.EditAttack):
        name = "probe"

        def edit(self, text, rng):
            passages.append(text)
            return [text.words[0].to("Some")]

    run = robuststance.evaluate(model, dataset, [Probe()])
    verdict = robuststance.check_gate(run, min_resilience=50)
    arguments = [
        {"debate": f"d{debate}", "text": f"Point {debate}.{number}", "stance": number % 2}
        for debate in range(12)
        for number in range(4)
    ]
    objects = {
        "a dataset": dataset,
        "an example": dataset.examples[0],
        "a model": model,
        "a prediction": model("Fine work."),
        "a passage": passages[0],
        "a word": passages[0].words[0],
        "a scope": passages[0].scope,
        "a run": run,
        "a verdict": verdict,
        "a rule": verdict.rules[0],
        "a split": robuststance.make_pairs(arguments),
    }
    for name, thing in objects.items():
        yield from members(name, thing)


def members(name, thing):
    fields = getattr(thing, "__dataclass_fields__", ())
    for member in sorted({*dir(thing), *fields}):
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(method := inspect.getattr_static(thing, member, None)):
                yield from _parameters(f"{name}.{member}", method)


def _parameters(name, function):
    """Positions count, and so does having a default. Keywords are tested by passing them."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            yield f"{name}({each.name} at {position})"
            if each.default is not each.empty:
                yield f"{name}({each.name} optional)"


PARTS = [command_line, built_ins, python_names, returned_objects]
