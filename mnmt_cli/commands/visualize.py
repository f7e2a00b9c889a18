from itertools import islice
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mnmt_cli.commands.options import Output
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.streams import STANDARD, check_outputs, input_name

MAX_LINES = 1000


def visualize(
    trace: Annotated[Path, Argument(help="A trace from translate --trace; - is stdin.")] = STANDARD,
    output: Output = STANDARD,
    line: Annotated[list[int] | None, Option(min=1, metavar="N", help="Draw only this line; repeatable.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Where the photos are, if not where they were.")] = None,
) -> None:
    """Draw the regions each word attends to, as one HTML page.

    Example: mnmt visualize trace.jsonl -o page.html
    """
    from mnmt_cli.formats.traces import read_traces
    from mnmt_cli.plots.page import write_page

    if output.suffix.lower() in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise UsageError(f"{output}: visualize writes HTML")
    check_outputs(output, inputs=[trace])
    chosen = list(islice((one for one in read_traces(trace) if not line or one.line in line), MAX_LINES + 1))
    if missing := set(line or ()) - {one.line for one in chosen}:
        raise DataError(f"{input_name(trace)}: has no line {min(missing)}")
    if not chosen:
        raise DataError(f"{input_name(trace)}: is empty")
    if len(chosen) > MAX_LINES:
        raise UsageError(f"a page holds at most {MAX_LINES:,} lines; choose some with --line, or pipe through head")
    write_page(output, chosen, images)
