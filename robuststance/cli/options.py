"""Flags made from the options' declarations, and help that groups them under headings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import Field, fields
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import click

from robuststance.core import Flag, InputError
from robuststance.plan.options import COMMON

F = TypeVar("F", bound=Callable[..., Any])
POSITIVE = click.IntRange(min=1)
TYPED = "robuststance.typed"
"""The key in click's `meta` of the command's arguments, as they were typed."""
_FIRST_HEADINGS = COMMON, "The gate", "Output"


class GroupedCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = list(args)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _FIRST_HEADINGS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups.setdefault(getattr(parameter, "heading", COMMON), []).append(record)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def under(heading: str, *options: Callable[[Any], Any]) -> Callable[[F], F]:
    """Puts click's own options under a heading of a `GroupedCommand`."""

    def decorate(function: Any) -> Any:
        known = len(getattr(function, "__click_params__", ()))
        function = together(*options)(function)
        for parameter in function.__click_params__[known:]:
            parameter.heading = heading
        return function

    return decorate


def flags(kind: Any, *names: str) -> Callable[[F], F]:
    """A flag for each field of the dataclass that `core.option` made, or for those named."""
    hints = get_type_hints(kind)
    return together(
        *(
            under(flag.heading or kind.heading, _click_option(field, flag, hints[field.name]))
            for field in fields(kind)
            if (flag := field.metadata.get("flag")) and (not names or field.name in names)
        )
    )


def _click_option(field: Field[Any], flag: Flag, hint: Any) -> Callable[[F], F]:
    name = field.name.replace("_", "-")
    names = flag.names or [f"--{name}/--no-{name}" if field.default is True else f"--{name}"]
    alternatives = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
    types = [one for one in alternatives if one is not NoneType]
    if types == [bool]:
        return click.option(*names, field.name, is_flag=True, default=field.default, help=flag.help)

    def parsed(ctx: click.Context, parameter: click.Parameter, value: Any) -> Any:
        if value in (None, ()):
            return field.default
        try:
            return flag.parse(value) if flag.parse else value
        except InputError as error:
            raise click.BadParameter(str(error)) from error

    return click.option(
        *names,
        field.name,
        type=_click_type(types, flag),
        default=() if flag.multiple else field.default,
        show_default=flag.shown or not flag.multiple,
        multiple=flag.multiple,
        metavar=flag.metavar,
        callback=parsed,
        help=flag.help,
    )


def _click_type(types: list[Any], flag: Flag) -> Any:
    if get_origin(types[0]) is Literal:
        return click.Choice(get_args(types[0]))
    return types[0] if types in ([int], [float]) and not flag.parse else str
