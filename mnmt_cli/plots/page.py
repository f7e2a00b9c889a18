"""One self-contained HTML page: translations, their photos, and the regions each word attends to."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from mnmt_cli.formats.photos import SUFFIXES, Photo
from mnmt_cli.formats.traces import Trace, TracedPhoto, TracedWord
from mnmt_cli.streams import open_output

REGIONS_PER_WORD = 5
PHOTO_PIXELS = 800
SURE_SCORE = 0.1  # below this, the detector's name for a region is mostly wrong
_TEMPLATE = Path(__file__).with_name("page.html")


@dataclass(frozen=True)
class Look:
    """A region that a word attends to."""

    concept: str
    weight: float
    box: list[float]
    sure: bool


def write_page(path: Path, traces: Iterable[Trace], photo_folder: Path | None = None) -> None:
    """`photo_folder` overrides where the traces say that their photos are."""
    template = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    page = template.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        traces=traces, looks=_strongest_looks, embed=lambda trace: _embed(trace, photo_folder)
    )
    with open_output(path) as stream:
        stream.write(page.encode(errors="replace"))


def _strongest_looks(word: TracedWord, photo: TracedPhoto) -> list[Look]:
    looks = map(Look, photo.concepts, word.attention, photo.boxes, (score >= SURE_SCORE for score in photo.scores))
    return sorted((look for look in looks if look.weight), key=lambda look: -look.weight)[:REGIONS_PER_WORD]


def _embed(trace: Trace, folder: Path | None) -> str:
    """The photo as a data address, scaled down and without its metadata."""
    assert trace.photo
    name = Path(trace.photo.name)
    places = [folder / name, folder / name.name] if folder else [Path(trace.photo.path or "")]
    if folder:  # imported features are often named without a suffix
        places += [folder / f"{name.name}{suffix}" for suffix in sorted(SUFFIXES)]
    path = next(filter(Path.is_file, places), None)
    photo = Photo(trace.photo.name, path, f"line {trace.line}")
    if path is None:
        raise photo.error("no such photo; name its folder with --images")
    if trace.photo.sha256 and photo.digest() != trace.photo.sha256:
        raise photo.error("is not the photo that the trace was made from")
    image, packed = photo.load(PHOTO_PIXELS), io.BytesIO()
    image.thumbnail((PHOTO_PIXELS, PHOTO_PIXELS))
    image.info.clear()
    image.save(packed, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(packed.getvalue()).decode()}"
