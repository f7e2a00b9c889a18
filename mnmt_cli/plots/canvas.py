"""How every figure looks, and how it is saved."""

import io
import logging
import warnings
from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from mnmt_cli.plots.page import write_picture_page
from mnmt_cli.streams import open_output

WIDTH = 6.5  # inches: a page's text
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#000000",
)  # Okabe and Ito's, for any colour vision
_STYLE = {
    "font.size": 8,
    "axes.titlesize": 9,
    "text.parse_math": False,  # a caption's dollar signs are text
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "axes.prop_cycle": cycler(color=COLOURS),
    "legend.frameon": False,
}


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def save_figure(path: Path, kind: str, title: str, draw: Callable[[], Figure]) -> None:
    """kind: png, svg, pdf or html."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    packed, image_kind = io.BytesIO(), kind.replace("html", "svg")
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        draw().savefig(packed, format=image_kind, dpi=300)
    if kind == "html":
        write_picture_page(path, title, packed.getvalue())
        return
    with open_output(path) as stream:
        stream.write(packed.getbuffer())
