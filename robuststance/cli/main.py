"""The `robuststance` command: finds the subcommand, and turns failures into exit codes."""

from __future__ import annotations

import logging
import os
import sys
from importlib import import_module
from typing import Any

import click

from robuststance import __version__
from robuststance.cli.console import NoticeHandler, say
from robuststance.core import RobustStanceError

_MODULES = {
    "attack": "attack",
    "perturb": "perturb",
    "score": "score",
    "list": "listing",
    "gate": "gate",
    "compare": "compare",
    "report": "report",
    "audit": "audit",
    "train": "train",
    "harden": "harden",
    "pairs": "pairs",
    "cache": "cache",
}
_TOOL_FAILED = 3
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            from difflib import get_close_matches

            hint = "".join(
                f" Did you mean '{c}'?" for c in get_close_matches(cmd_name, _MODULES, 1)
            )
            ctx.fail(f"No such command {cmd_name!r}.{hint}")
        command: click.Command = import_module(f"robuststance.cli.{_MODULES[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click or Python, each of these would exit with 1, which means a failed gate.
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except RobustStanceError as error:
            if ctx.params["debug"]:
                logging.getLogger().exception("Raised from:")
            say(str(error), heading="Error", colour="red")
            ctx.exit(error.exit_code)
        except (KeyboardInterrupt, click.Abort):
            say("Interrupted.")
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(_BROKEN_PIPE)
        except Exception as error:
            if ctx.params["debug"]:
                logging.getLogger().exception("Raised from:")
            advice = "Run `robuststance --debug ...` for the traceback."
            say(f"{type(error).__name__}: {error}\n{advice}", heading="Error", colour="red")
            ctx.exit(_TOOL_FAILED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="robuststance")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@click.pass_context
def main(ctx: click.Context, debug: bool) -> None:
    """Find out whether a text classifier survives harmless rewording.

    Exit codes: 0 done, 1 the gate failed, 2 bad input or usage, 3 the model or the tool failed.
    """
    log, handler = logging.getLogger("robuststance"), NoticeHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False

    @ctx.call_on_close
    def restore() -> None:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)
        log.propagate = True

    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
