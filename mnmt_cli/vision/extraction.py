"""Run a detector over many photos."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from mnmt_cli.console import progress
from mnmt_cli.formats.photos import Photo
from mnmt_cli.formats.regions import Regions, extend_store
from mnmt_cli.vision.owlvit import OwlVit

PHOTOS_PER_BATCH = 4


def detect_photos(detector: OwlVit, photos: Sequence[Photo]) -> Iterator[Regions]:
    for start in range(0, len(photos), PHOTOS_PER_BATCH):
        batch = photos[start : start + PHOTOS_PER_BATCH]
        yield from detector.detect([detector.shrink(photo.load()) for photo in batch])


def fill_store(folder: Path, detector: OwlVit, photo_folder: Path, digests: dict[Photo, str]) -> None:
    """Detect the photos that the store lacks, or holds with other content."""
    with extend_store(folder, detector.spec, photo_folder) as store:
        pending = [photo for photo, digest in digests.items() if store.digests.get(photo.name) != digest]
        with progress("Detecting", len(digests), done=len(digests) - len(pending)) as advance:
            for photo, regions in zip(pending, detect_photos(detector, pending), strict=True):
                store.add(photo.name, digests[photo], regions)
                advance(1)
