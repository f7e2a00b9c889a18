"""The `mnmt` command: its subcommands, and how failures become exit codes."""

import gc
import signal
import sys
from typing import Annotated

import typer

from mnmt_cli import __version__
from mnmt_cli.commands.build_wra import build_wra
from mnmt_cli.commands.demo import demo
from mnmt_cli.commands.extract_regions import extract_regions
from mnmt_cli.commands.info import info
from mnmt_cli.commands.pairwise import pairwise
from mnmt_cli.commands.prepare import prepare
from mnmt_cli.commands.probe import probe
from mnmt_cli.commands.score import score
from mnmt_cli.commands.signif import signif
from mnmt_cli.commands.table import table
from mnmt_cli.commands.train import train
from mnmt_cli.commands.translate import translate
from mnmt_cli.commands.visualize import visualize
from mnmt_cli.console import say
from mnmt_cli.errors import MnmtError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    prepare,
    extract_regions,
    build_wra,
    train,
    translate,
    score,
    signif,
    table,
    probe,
    visualize,
    info,
    demo,
):
    app.command()(command)
app.add_typer(pairwise, name="pairwise")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"mnmt {__version__}")
        raise typer.Exit


@app.callback()
def mnmt(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Translate captions while looking at their photos.

    Example: mnmt translate --images photos < en.txt
    """


def main() -> None:
    gc.set_threshold(100_000)  # importing torch makes so many objects that collecting them takes a fifth of its time
    # Exiting by exception lets unfinished files be removed.
    signal.signal(signal.SIGINT, lambda number, frame: sys.exit(128 + number))
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        app(prog_name="mnmt")
    except MnmtError as error:
        say(f"mnmt: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"mnmt: {error.filename}: {error.strerror}" if error.filename else f"mnmt: {error.strerror or error}")
        sys.exit(1)
