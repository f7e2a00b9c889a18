"""A translation job: check what can be checked first, then stream the records through."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from mnmt_cli.checkpoint import Checkpoint
from mnmt_cli.console import detail, progress, say, warn
from mnmt_cli.errors import UsageError
from mnmt_cli.formats.pairing import Pairing
from mnmt_cli.formats.record_photos import RecordPairing
from mnmt_cli.formats.regions import DetectorSpec, RegionStore
from mnmt_cli.text.languages import Direction
from mnmt_cli.translation.chunks import full_chunks, ready_chunks
from mnmt_cli.translation.reading import Input, Pair, row_bytes
from mnmt_cli.translation.region_sources import RegionSource, StoredRegions
from mnmt_cli.translation.results import Position, Results
from mnmt_cli.translation.screening import Screen
from mnmt_cli.translation.translator import Record, Translator

# What counts as one line of a chunk, which bounds the memory that a chunk takes and the work that a kill loses.
CAPTION_CHARACTERS, RECORD_CHARACTERS = 256, 16_384
LINES_PER_DETECTION = 8


def choose_direction(checkpoint: Checkpoint, name: Path, source: str | None, target: str | None) -> Direction:
    """The first that the model was trained on and that fits."""
    for direction in checkpoint.languages.directions:
        if (source or direction[0], target or direction[1]) == direction:
            return direction
    raise UsageError(f"{name} translates {checkpoint.languages.describe_directions()} only")


def choose_region_source(
    checkpoint: Checkpoint,
    name: Path,
    pairing: Pairing | RecordPairing,
    store: RegionStore | None,
    detect: Callable[[DetectorSpec], RegionSource],
) -> RegionSource | None:
    if not pairing.names_photos:
        if checkpoint.needs_photo:
            raise UsageError(f"{name} was trained with a photo on every line; give --images, --image or --regions")
        return None
    if checkpoint.detector is None:
        raise UsageError(f"{name} is a text-only model and would ignore the photos; leave out the image options")
    if store is None:
        if checkpoint.detector.is_imported:
            raise UsageError(f"{name} was trained on imported features; give these photos' features with --regions")
        return detect(checkpoint.detector)
    store.require_detector(checkpoint.detector, name)
    return StoredRegions(store)


class Job:
    def __init__(self, translator: Translator, source: Input, screen: Screen, results: Results, traced: bool) -> None:
        self._translator, self._source, self._screen, self._results = translator, source, screen, results
        self._traced, self._records = traced, 0
        self._text_digest, self._photo_digest = hashlib.sha256(), hashlib.sha256()

    def run(self, identity: dict[str, Any]) -> None:
        """identity: all else that decides the output, by the names that a refusal gives"""
        source = self._source
        source.read_ahead()
        stopped = self._results.begin(identity | {"the input": source.digest})
        if source.count and source.pairing.names_photos and not self._screen.lenient:
            self._check_photos(stopped.records, source.count)
        pairs = iter(source)
        self._text_digest.update(ascii(source.header).encode())
        if stopped.records:
            self._pass_finished(pairs, stopped)
        elif source.header is not None:
            self._results.add([source.header], [], stopped)
        # Batch mates change a score's last digits, so a job that may be resumed cuts its chunks the same way each time.
        cut = ready_chunks if source.count is None and self._results.is_awaited else full_chunks
        with progress("Translating", source.count, stopped.records, shown=not source.is_typed) as advance:
            for chunk in cut(pairs, self._weigh):
                self._translate(chunk)
                advance(len(chunk))
                detail(f"{self._records:,} lines done")
        if dropped := self._screen.dropped:
            warn(f"mnmt: {dropped:,} of {self._records:,} lines had a bad photo, and went without it")

    def _check_photos(self, start: int, count: int) -> None:
        with progress("Checking photos", count, start) as advance:
            for row, photo in islice(self._source, start, None):
                self._screen.check(row.line, photo)
                advance(1)

    def _pass_finished(self, pairs: Iterator[Pair], stopped: Position) -> None:
        with progress("Checking finished lines", stopped.records) as advance:
            for pair in islice(pairs, stopped.records):
                self._admit(pair)
                advance(1)
        if (reached := self._position()) != stopped:
            raise self._results.changed("a photo" if reached.text == stopped.text else "the input")
        say(f"resuming after {stopped.records:,} lines")

    def _translate(self, chunk: Sequence[Pair]) -> None:
        form, translator = self._source.form, self._translator
        translations = translator.translate(list(map(self._admit, chunk)))
        candidates = translator.candidates(translations, form.fields.nbest or 1)
        lines = [form.write(row, found) for (row, _), found in zip(chunk, candidates, strict=True)]
        traces = [translator.trace(one).to_json() for one in translations if self._traced]
        self._results.add(lines, traces, self._position())

    def _admit(self, pair: Pair) -> Record:
        row, photo = pair
        photo, digest = self._screen.check(row.line, photo)
        path = photo.path.absolute() if photo and photo.path and self._traced else None  # a trace holds it
        self._text_digest.update(row_bytes(row))
        self._photo_digest.update(ascii((photo and photo.name, str(path), digest)).encode())
        self._records += 1
        return Record(row.line, row.text, photo)

    def _position(self) -> Position:
        return Position(self._records, self._text_digest.hexdigest(), self._photo_digest.hexdigest())

    def _weigh(self, pair: Pair) -> int:
        row, photo = pair
        least = LINES_PER_DETECTION if photo and self._source.has_photos_to_detect else 1
        return max(least, len(row.text) // CAPTION_CHARACTERS, len(row.raw) // RECORD_CHARACTERS)
