"""The `mnmt` command: its subcommands, and how failures become exit codes."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from mnmt_cli import __version__
from mnmt_cli.commands.examples import ExamplesLast
from mnmt_cli.console import say
from mnmt_cli.errors import MnmtError

COMMANDS = (
    *("prepare", "extract-regions", "build-wra", "train", "translate"),
    *("score", "signif", "table", "probe", "pairwise", "visualize", "info", "demo"),
)


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=ExamplesLast,
        callback=mnmt,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in (name.replace("-", "_") for name in names):
        command = getattr(import_module(f"mnmt_cli.commands.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mnmt {__version__}")
        raise typer.Exit


def mnmt(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Translate captions while looking at their photos.

    Example: mnmt translate --images photos < en.txt
    """


def main() -> None:
    # Imports make so many objects that collecting them, then and at exit, would be much of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Exiting by exception lets unfinished files be removed.
    signal.signal(signal.SIGINT, lambda number, frame: sys.exit(128 + number))
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="mnmt")
    except MnmtError as error:
        say(f"mnmt: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"mnmt: {error.filename}: {error.strerror}" if error.filename else f"mnmt: {error.strerror or error}")
        sys.exit(1)
