"""A translation job: check what can be checked first, then stream the lines through."""

import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from mnmt_cli.checkpoint import Checkpoint
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.formats.pairing import Pairing
from mnmt_cli.formats.photos import distinct
from mnmt_cli.formats.regions import DetectorSpec, RegionStore
from mnmt_cli.shards import Shard
from mnmt_cli.streams import count_lines, input_name, open_output, read_lines
from mnmt_cli.text.languages import Direction
from mnmt_cli.translation.chunks import full_chunks, ready_chunks
from mnmt_cli.translation.region_sources import RegionSource, StoredRegions
from mnmt_cli.translation.translator import Record, Translator

MAX_LINE_BYTES = 65_536


def choose_direction(checkpoint: Checkpoint, name: Path, source: str | None, target: str | None) -> Direction:
    """The first that the model was trained on and that fits."""
    for direction in checkpoint.languages.directions:
        if (source or direction[0], target or direction[1]) == direction:
            return direction
    raise UsageError(f"{name} translates {checkpoint.languages.describe_directions()} only")


def choose_region_source(
    checkpoint: Checkpoint,
    name: Path,
    pairing: Pairing,
    store: RegionStore | None,
    detect: Callable[[DetectorSpec], RegionSource],
) -> RegionSource | None:
    given = bool(pairing.origin or pairing.photos[0])
    if checkpoint.needs_photo and None in pairing.photos:
        if given:
            raise DataError(f"line {pairing.photos.index(None) + 1} has no photo, and {name} needs one for every line")
        raise UsageError(f"{name} was trained with a photo on every line; give --images, --image or --regions")
    if not given:
        return None
    if checkpoint.detector is None:
        raise UsageError(f"{name} is a text-only model and would ignore the photos; leave out the image options")
    if store is None:
        if checkpoint.detector.is_imported:
            raise UsageError(f"{name} was trained on imported features; give these photos' features with --regions")
        return detect(checkpoint.detector)
    store.require_detector(checkpoint.detector, name)
    return StoredRegions(store)


def translate_file(
    translator: Translator,
    text: Path,
    pairing: Pairing,
    regions: RegionSource | None,
    output: Path,
    trace: Path | None,
    shard: Shard | None,
) -> None:
    """A regular file is checked whole, photos included, before any output. A pipe is checked as it comes."""
    count = count_lines(text, MAX_LINE_BYTES)
    captions: Iterable[str] = read_lines(text, MAX_LINE_BYTES)
    if shard and count is None:  # a share is of the whole, so a pipe must end first
        captions = Spool(captions, Path(tempfile.gettempdir()))
        count = len(captions)
    own = shard.block(count or 0) if shard else slice(None)
    if count:
        pairing.check_count(count, input_name(text))
        if regions:
            for photo in distinct(pairing.photos[own] if pairing.origin else pairing.photos):
                regions.check(photo)
    pairs = islice(enumerate(pairing.pair(captions, input_name(text)), 1), own.start, own.stop)
    records = (Record(number, line, photo) for number, (line, photo) in pairs)
    with ExitStack() as outputs:
        lines = outputs.enter_context(open_output(output))
        traces = trace and outputs.enter_context(open_output(trace))
        for chunk in ready_chunks(records) if count is None else full_chunks(records):
            translations = translator.translate(chunk)
            if traces:
                traces.writelines(f"{translator.trace(one).to_json()}\n".encode() for one in translations)
                traces.flush()
            lines.writelines(f"{one.text}\n".encode() for one in translations)
            lines.flush()
