import re
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from mnmt_cli.commands.options import (
    Arithmetic,
    DetectorDir,
    DetectorWeights,
    Device,
    ImageList,
    Images,
    Output,
    Precision,
    Share,
    SourceLanguage,
    Store,
    TargetLanguage,
    Threads,
)
from mnmt_cli.errors import DataError
from mnmt_cli.streams import STANDARD, check_outputs, read_lines, require_stdin_once


class ImageOrder(StrEnum):
    by_name = "name"


def translate(
    ckpt: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The checkpoint; repeat for an ensemble.", show_default="the bundled En-De model"),
    ] = None,
    source_language: SourceLanguage = None,
    target_language: TargetLanguage = None,
    images: Images = None,
    image_list: ImageList = None,
    image: Annotated[Path | None, Option(metavar="FILE", help="One photo for every line.")] = None,
    image_order: Annotated[ImageOrder | None, Option(help="Take the photos in the order of their names.")] = None,
    regions: Store = None,
    beam: Annotated[int, Option(min=1, max=100, metavar="N", help="Beam size.")] = 5,
    mask_words: Annotated[Path | None, Option(metavar="FILE", help="Hide these source words, one a line.")] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Write what each word attends to, for visualize.")
    ] = None,
    text: Annotated[Path, Option("--input", "-i", metavar="FILE", help="The captions; - is stdin.")] = STANDARD,
    output: Output = STANDARD,
    detector_dir: DetectorDir = None,
    detector_weights: DetectorWeights = None,
    shard: Share = None,
    precision: Precision = Arithmetic.fastest,
    device: Device = None,
    threads: Threads = None,
) -> None:
    """Translate captions, a line for a line, with their photos.

    Photos pair with lines by --image, else --image-list, else index.txt in the folder, else names that number
    the lines (1.jpg, 2.jpg, ...).

    Example: mnmt translate --images photos < en.txt
    """
    require_stdin_once(text, image_list, mask_words)
    check_outputs(output, trace, inputs=[text, image_list, image, mask_words, *(ckpt or ())])

    from mnmt_cli.formats.pairing import pair_photos
    from mnmt_cli.formats.regions import RegionStore

    store = RegionStore(regions) if regions else None
    pairing = pair_photos(images, store, image, image_list, by_name=image_order is not None)
    hidden = _read_words(mask_words) if mask_words else set()

    from mnmt_cli import runtime
    from mnmt_cli.checkpoint import BUNDLED, Checkpoint
    from mnmt_cli.translation.job import choose_direction, choose_region_source, translate_file
    from mnmt_cli.translation.members import most_demanding
    from mnmt_cli.translation.region_sources import DetectedRegions
    from mnmt_cli.translation.translator import Translator
    from mnmt_cli.vision.detectors import Weights

    chosen_device = runtime.start(device, threads)
    paths = ckpt or [BUNDLED]
    checkpoints = list(map(Checkpoint.load, paths))
    direction = choose_direction(checkpoints[0], paths[0], source_language, target_language)
    for checkpoint, path in zip(checkpoints, paths, strict=True):
        choose_direction(checkpoint, path, *direction)
    leader = most_demanding(checkpoints, paths, direction)
    detect = partial(
        DetectedRegions,
        weights=Weights(detector_dir, detector_weights),
        device=chosen_device,
        fast=precision is Arithmetic.fastest,
    )
    region_source = choose_region_source(checkpoints[leader], paths[leader], pairing, store, detect)
    translator = Translator(checkpoints, chosen_device, region_source, beam, hidden, direction)
    translate_file(translator, text, pairing, region_source, output, trace, shard)


def _read_words(path: Path) -> set[str]:
    from mnmt_cli.text.moses import tidy

    words = [tidy(line).lower() for line in read_lines(path)]
    for number, word in enumerate(words, 1):
        if not re.fullmatch(r"[\w-]*", word):
            raise DataError(f"{path}, line {number}: give one word a line")
    return set(words)
