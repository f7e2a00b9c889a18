from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mnmt_cli.commands.options import Output
from mnmt_cli.streams import STANDARD, check_outputs, require_stdin_once, write_lines


class Layout(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def table(
    files: Annotated[list[Path] | None, Argument(help="JSON from score and signif.", show_default="stdin")] = None,
    layout: Annotated[Layout | None, Option("--format", show_default="by the output's suffix, else markdown")] = None,
    digits: Annotated[int, Option(min=0, max=10, metavar="N", help="Decimal places.")] = 1,
    level: Annotated[float, Option(min=0, max=1, metavar="P", help="Mark a gain whose p is below this.")] = 0.05,
    output: Output = STANDARD,
) -> None:
    """Make a table of scores, over seeds, with significance.

    Scores that share a --name are runs of one system, and each --test-set has its columns.

    Example: mnmt table *.json --format latex
    """
    from mnmt_cli.metrics.results import Results
    from mnmt_cli.metrics.tables import FORMATS

    files = list(dict.fromkeys(files or [STANDARD]))
    require_stdin_once(*files)
    check_outputs(output, inputs=files)
    chosen = layout or {".tex": Layout.latex, ".csv": Layout.csv}.get(output.suffix.lower(), Layout.markdown)
    write_lines(output, list(FORMATS[chosen](Results(files, level), digits, level)))
