"""The one photo loader, for detection and for drawing."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from mnmt_cli.errors import DataError
from mnmt_cli.versions import file_digest

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif"}
DECODERS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
UNREADABLE_SUFFIXES = {".heic", ".heif"}  # photos all the same: they count, and fail by name
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    """A photo's name in lists and stores, its file where known, and the line that asked for it."""

    name: str
    path: Path | None = None
    asked_by: str = ""

    def error(self, cause: str) -> DataError:
        return DataError(": ".join(filter(None, (self.asked_by, str(self.path or self.name), cause))))

    def digest(self) -> str:
        try:
            return file_digest(self.file())
        except OSError as error:
            raise self.error(str(error.strerror)) from error

    def load(self, enough_pixels: int | None = None) -> Image.Image:
        """The first frame as upright 8-bit RGB, over white. A JPEG may shrink, faster, to `enough_pixels` a side."""
        try:
            with warnings.catch_warnings(action="ignore"), Image.open(self.file(), formats=DECODERS) as image:
                if enough_pixels:
                    image.draft(None, (enough_pixels, enough_pixels))
                return _to_rgb(_upright(image))
        except UnidentifiedImageError as error:
            raise self.error(f"not a photo in a known format ({', '.join(DECODERS)})") from error
        except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
            raise self.error(f"unreadable photo ({error})") from error

    def file(self) -> Path:
        if self.path is None or not self.path.is_file():
            raise self.error("no such photo")
        return self.path


def distinct(photos: Iterable[Photo | None]) -> list[Photo]:
    """Each photo once, as the first line to name it has it."""
    first: dict[str, Photo] = {}
    for photo in filter(None, photos):
        first.setdefault(photo.name, photo)
    return list(first.values())


def list_photos(folder: Path) -> list[str]:
    """The names of the photos in a folder, in name order. Hidden files are not photos."""
    if not folder.is_dir():
        raise DataError(f"{folder}: no such folder")
    return sorted(
        path.name
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES | UNREADABLE_SUFFIXES and not path.name.startswith(".") and not path.is_dir()
    )


def _upright(image: Image.Image) -> Image.Image:
    """Pillow's `exif_transpose` also rewrites the other tags, and fails on those of a wrong type."""
    image.load()  # a TIFF turns itself, and drops the tag
    turn = _TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    return image if turn is None else image.transpose(turn)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
