"""The flags that say how a classifier is loaded; each is a field of `ModelOptions`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _names(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    return None if text is None else tuple(name.strip() for name in text.split(","))


def _json_object(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        body = json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON: {error}.") from error
    if not isinstance(body, dict):
        raise click.BadParameter('it must be a JSON object, such as {"max_tokens": 200}.')
    return body


_OPTIONS = [
    click.option(
        "--classes",
        "labels",
        metavar="A,B,...",
        callback=_names,
        help="Names of the model's outputs in order, or the answers a template chooses from.",
    ),
    click.option(
        "--precision",
        type=click.Choice(["auto", "fp32", "bf16"]),
        default="auto",
        help="auto uses bf16 where it is fast. Close calls are decided again in fp32.",
    ),
    click.option("--device", metavar="D", default="auto", help="auto, cpu, cuda, cuda:N or mps."),
    click.option("--max-length", type=int, metavar="TOKENS", help="Read no more of an input."),
    click.option("--trust-remote-code", is_flag=True, help="Run code that comes with the model."),
    click.option(
        "--cache/--no-cache", default=True, help="Keep predictions for later runs (the default)."
    ),
    click.option(
        "--cache-key",
        metavar="NAME",
        help="Cache a function or an endpoint under this name. Change it when the model changes.",
    ),
    click.option(
        "--zero-shot",
        metavar="TEMPLATE",
        help="Use an NLI model with this hypothesis, which has {label} and may have {target}.",
    ),
    click.option(
        "--prompt",
        metavar="TEMPLATE",
        help="Ask a language model. Has {text}, and may have {target}, {second} and {labels}.",
    ),
    click.option(
        "--endpoint",
        metavar="URL",
        help="An OpenAI-compatible server to send --prompt to; MODEL is then its model's name.",
    ),
    click.option(
        "--api-key-env",
        metavar="VARIABLE",
        default="OPENAI_API_KEY",
        show_default=True,
        help="The environment variable that holds the endpoint's key.",
    ),
    click.option(
        "--request-body",
        metavar="JSON",
        callback=_json_object,
        help="Fields to add to each request; null takes one out.",
    ),
    click.option("--concurrency", default=4, show_default=True, help="Requests at a time."),
    click.option("--timeout", default=60.0, show_default=True, help="Seconds to wait for a reply."),
    click.option("--retries", default=5, show_default=True, help="Retries of a failed request."),
    click.option("--max-requests", type=int, help="Never send more requests, retries included."),
]


def model_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
