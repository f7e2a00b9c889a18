from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mnmt_cli.commands.options import Arithmetic, DetectorDir, Device, Precision, Share, Threads
from mnmt_cli.console import say
from mnmt_cli.errors import DataError
from mnmt_cli.streams import read_lines


class Detector(StrEnum):
    owlvit = "owlvit"


def extract_regions(
    images: Annotated[Path, Option(metavar="DIR", help="The folder of photos.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The region store to make or extend.")],
    image_list: Annotated[Path | None, Option(metavar="FILE", help="Only these photos, a name a line.")] = None,
    detector: Annotated[Detector, Option(help="The detector.")] = Detector.owlvit,
    detector_dir: DetectorDir = None,
    max_regions: Annotated[int, Option(min=1, max=1000, metavar="M", help="Regions to keep for a photo.")] = 36,
    input_size: Annotated[int, Option(min=64, max=1536, metavar="PIXELS", help="The side the detector sees.")] = 448,
    objects: Annotated[Path | None, Option(metavar="FILE", help="Object names to look for, one a line.")] = None,
    attributes: Annotated[Path | None, Option(metavar="FILE", help="Attribute names, one a line.")] = None,
    shard: Share = None,
    precision: Precision = Arithmetic.fastest,
    device: Device = None,
    threads: Threads = None,
) -> None:
    """Detect regions in photos and store their features.

    Run it again to go on after a stop, or to add new and changed photos. Give every --shard the same -o: the
    last to finish joins them.

    Example: mnmt extract-regions --images photos -o regions
    """
    from mnmt_cli import runtime
    from mnmt_cli.formats.image_lists import in_folder, read_image_list
    from mnmt_cli.formats.photos import Photo, distinct, list_photos
    from mnmt_cli.vision import owlvit
    from mnmt_cli.vision.extraction import fill_shard, fill_store

    if image_list:
        photos = distinct(read_image_list(image_list, images, in_folder(images)))
    else:
        photos = [Photo(name, images / name) for name in list_photos(images)]
    if not photos:
        raise DataError(f"{image_list or images}: has no photos")
    digests = {} if shard else {photo: photo.digest() for photo in photos}
    model = owlvit.OwlVit.new(
        detector_dir,
        runtime.start(device, threads),
        fast=precision is Arithmetic.fastest,
        regions=max_regions,
        input_size=input_size,
        objects=_read_names(objects or owlvit.OBJECTS),
        attributes=_read_names(attributes or owlvit.ATTRIBUTES),
    )
    if not shard:
        fill_store(output, model, images, digests)
    elif waiting := fill_shard(output, model, images, photos, shard):
        say(f"shard {shard.number} of {shard.count} is done; {output} waits for {waiting} more")


def _read_names(path: Path) -> list[str]:
    names = [" ".join(line.split()) for line in read_lines(path) if line.strip()]
    if not names:
        raise DataError(f"{path}: has no names")
    return list(dict.fromkeys(names))
