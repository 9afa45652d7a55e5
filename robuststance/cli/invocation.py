"""The present command as it was typed, so that a report can advise it again with a change."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from robuststance.cli.options import TYPED

if TYPE_CHECKING:
    from robuststance.reports.content.next_steps import Invocation

_RESCORING = "--threshold", "--positive"


def invocation() -> Invocation:
    from robuststance.reports.content.next_steps import Invocation

    context = click.get_current_context()
    typed = context.meta.get(TYPED, [])
    values = context.command.make_parser(context).parse_args(list(typed))[0] if typed else {}
    flags = {
        max(option.opts, key=len): _words(option, values[option.name])
        for option in context.command.params
        if isinstance(option, click.Option) and option.name in values
    }
    if context.command.name != "attack":
        return Invocation(
            flags=flags, rescoring=() if context.command.name == "score" else _RESCORING
        )
    # Reports get shared, and a server's address or request may hold a secret.
    if any("://" in word for word in typed):
        public = ("--normalize", "--html", "--max-flip-rate", "--min-resilience", "--gate")
        return Invocation(flags={flag: flags[flag] for flag in public if flag in flags})
    return Invocation(values["model"], values["data"], flags)


def refuse_overwriting(*outputs: str) -> None:
    """`outputs` are the flags of the files that the command writes, if not those of reports."""
    from robuststance.reports.outputs import REPORTS, check_outputs

    context, given = click.get_current_context(), {}
    for parameter in context.command.params:
        is_option = isinstance(parameter, click.Option)
        flag = parameter.opts[-1] if is_option else parameter.human_readable_name.split()[0]
        given[flag] = context.params.get(parameter.name or "")
    check_outputs(given, outputs or REPORTS)


def _words(option: click.Option, value: object) -> list[str]:
    if option.is_flag:
        return [option.opts[0] if value else option.secondary_opts[0]]
    given = value if isinstance(value, list) else [value]
    return [word for each in given for word in (option.opts[0], str(each))]
