"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

Device = Annotated[str | None, Option(metavar="NAME", help="cpu, cuda or cuda:N.", show_default="CUDA where present")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="CPU threads.", show_default="one a core")]
DetectorDir = Annotated[
    Path | None,
    Option(metavar="DIR", envvar="MNMT_DETECTOR_DIR", help="Load OWL-ViT from this folder instead of downloading it."),
]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write; - is stdout.")]
Json = Annotated[bool, Option("--json", help="Write one JSON object.")]


def language_code(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}", value):
        raise BadParameter(f"{value!r} is not a language code such as en or de")
    return value.lower()
