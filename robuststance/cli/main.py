"""The `robuststance` command: finds the subcommand, and turns failures into exit codes."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import sys
from importlib import import_module
from typing import Any

import click

from robuststance import __version__
from robuststance.cli.console import NoticeHandler, say
from robuststance.cli.streams import outliving_readers
from robuststance.core import InputError, RobustStanceError, did_you_mean
from robuststance.engine.signals import stopping_gently
from robuststance.urls import by_host

# Each command's module and summary, so that --help imports none of them.
_COMMANDS = {
    "attack": ("attack", "Perturb DATA and report how well MODEL holds up."),
    "perturb": ("perturb", "Write the variants of DATA to a file, without a model."),
    "score": ("score", "Score predictions made elsewhere for the variants of `perturb`."),
    "list": ("listing", "List the attacks, checks, suites and reference models."),
    "gate": ("gate", "Hold a saved run to limits or a baseline."),
    "compare": ("compare", "Rank the models of saved runs on the same variants."),
    "report": ("report", "Show a saved run, or write it as HTML, Markdown or JUnit XML."),
    "audit": ("audit", "Judge a random sample of a saved run's variants."),
    "train": ("train", "Train a stance or a same-side classifier."),
    "harden": ("harden", "Train MODEL further on variants, to make it more robust."),
    "pairs": ("pairs", "Turn a table of arguments into train, dev and test pairs."),
    "cache": ("cache", "Show or clear the prediction cache."),
}
_TOOL_FAILED = 3
_INTERRUPTED = 130


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        with outliving_readers():
            return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            ctx.fail(f"No such command {cmd_name!r}.{did_you_mean(cmd_name, _COMMANDS)}")
        module, _ = _COMMANDS[cmd_name]
        command: click.Command = import_module(f"robuststance.cli.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Left to click or Python, each of these would exit with 1, which means a failed gate.
        try:
            with stopping_gently():
                return super().invoke(ctx)
        except click.exceptions.Exit:
            raise
        except click.ClickException as error:
            shown = io.StringIO()
            error.show(shown)
            click.echo(by_host(shown.getvalue()), err=True, nl=False)
            ctx.exit(InputError.exit_code)
        except RobustStanceError as error:
            if ctx.params["debug"]:
                logging.getLogger().exception("Raised from:")
            say(by_host(str(error)), heading="Error", colour="red")
            ctx.exit(error.exit_code)
        except (KeyboardInterrupt, click.Abort):
            say("Interrupted.")
            ctx.exit(_INTERRUPTED)
        except BaseException as error:  # A model's own sys.exit() must not pass for a verdict.
            if ctx.params["debug"]:
                logging.getLogger().exception("Raised from:")
            advice = "Run `robuststance --debug ...` for the traceback."
            say(
                by_host(f"{type(error).__name__}: {error}\n{advice}"), heading="Error", colour="red"
            )
            ctx.exit(_TOOL_FAILED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="robuststance")
@click.option("--debug", is_flag=True, help="Show the traceback of an error.")
@click.pass_context
def main(ctx: click.Context, debug: bool) -> None:
    """Find out whether a text classifier survives harmless rewording.

    Exit codes: 0 done, 1 the gate failed, 2 bad input or usage, 3 the model or the tool failed.
    """
    # Python would search all the word lists for cycles once more, only to exit.
    atexit.register(gc.freeze)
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
