import re
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mnmt_cli import __version__
from mnmt_cli.commands.options import (
    CACHE_MEGABYTES,
    Arithmetic,
    CacheDir,
    CacheSize,
    DetectorDir,
    DetectorWeights,
    Device,
    Guidance,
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
from mnmt_cli.console import detail
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.streams import STANDARD, check_outputs, read_lines, require_stdin_once

if TYPE_CHECKING:
    from mnmt_cli.formats.records import Fields, RecordFormat


class Form(StrEnum):
    text = "text"
    tsv = "tsv"
    jsonl = "jsonl"


_SUFFIXES = {".tsv": Form.tsv, ".jsonl": Form.jsonl, ".ndjson": Form.jsonl}


class BadPhotos(StrEnum):
    stop = "stop"
    text_only = "text-only"


class ImageOrder(StrEnum):
    by_name = "name"


def translate(
    ckpt: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="The checkpoint; repeat for an ensemble.", show_default="the bundled model"),
    ] = None,
    source_language: SourceLanguage = None,
    target_language: TargetLanguage = None,
    images: Images = None,
    image_list: ImageList = None,
    image: Annotated[Path | None, Option(metavar="FILE", help="One photo for every line.")] = None,
    image_order: Annotated[ImageOrder | None, Option(help="Take the photos in the order of their names.")] = None,
    regions: Store = None,
    bad_photos: Annotated[
        BadPhotos, Option(help="At a missing or damaged photo: stop, or use the text alone and list the line.")
    ] = BadPhotos.stop,
    beam: Annotated[int, Option(min=1, max=100, metavar="N", help="Beam size.")] = 5,
    guidance: Guidance = None,
    scores: Annotated[bool, Option("--scores", help="Add each translation's mean log-probability.")] = False,
    nbest: Annotated[
        int | None, Option(min=1, max=100, metavar="N", help="Write the N best translations, with their scores.")
    ] = None,
    mask_words: Annotated[Path | None, Option(metavar="FILE", help="Hide these source words, one a line.")] = None,
    trace: Annotated[
        Path | None, Option(metavar="FILE", help="Write what each word attends to, for visualize.")
    ] = None,
    text: Annotated[Path, Option("--input", "-i", metavar="FILE", help="The captions; - is stdin.")] = STANDARD,
    output: Output = STANDARD,
    restart: Annotated[bool, Option("--restart", help="Drop what a stopped job with this -o had finished.")] = False,
    form: Annotated[
        Form | None,
        Option("--format", help="Of the input and the output.", show_default="by the suffix of -i, else text"),
    ] = None,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The records' field of captions.", show_default="text or caption")
    ] = None,
    image_field: Annotated[
        str | None, Option(metavar="NAME", help="Their field of photos; '' for none.", show_default="image")
    ] = None,
    output_field: Annotated[
        str | None, Option(metavar="NAME", help="The field to add.", show_default="translation")
    ] = None,
    no_header: Annotated[bool, Option("--no-header", help="The TSV has no header; fields are column numbers.")] = False,
    cache_dir: CacheDir = None,
    cache_size: CacheSize = CACHE_MEGABYTES,
    detector_dir: DetectorDir = None,
    detector_weights: DetectorWeights = None,
    shard: Share = None,
    precision: Precision = Arithmetic.fastest,
    device: Device = None,
    threads: Threads = None,
) -> None:
    """Translate captions, a line for a line, with their photos.

    Photos pair with lines by a record's image field, else --image, else --image-list, else index.txt in the folder,
    else names that number the lines (1.jpg, 2.jpg, ...).

    A file under -o appears whole or not at all. If the job is stopped, the same command goes on with it.

    Example: mnmt translate --images photos < en.txt

    Example: mnmt translate --format jsonl --images photos -i en.jsonl -o de.jsonl
    """
    require_stdin_once(text, image_list, mask_words)
    check_outputs(output, trace, inputs=[text, image_list, image, mask_words, *(ckpt or ())])
    form = form or _SUFFIXES.get(Path(text.name.lower().removesuffix(".gz")).suffix, Form.text)
    _check_format(form, no_header, text_field, image_field, output_field)

    from mnmt_cli.translation.results import open_results

    with open_results(output, trace, restart) as results:  # first, so that a second copy leaves at once
        from mnmt_cli import runtime
        from mnmt_cli.checkpoint import BUNDLED
        from mnmt_cli.formats.record_photos import PhotoOptions
        from mnmt_cli.formats.records import OUTPUT_FIELD, Fields
        from mnmt_cli.formats.region_cache import RegionCache
        from mnmt_cli.formats.regions import RegionStore
        from mnmt_cli.translation.job import Job, choose_direction, choose_region_source
        from mnmt_cli.translation.members import load_checkpoints, most_demanding
        from mnmt_cli.translation.reading import Input
        from mnmt_cli.translation.region_sources import DetectedRegions
        from mnmt_cli.translation.screening import Screen
        from mnmt_cli.translation.translator import Translator
        from mnmt_cli.versions import file_digest, fingerprint
        from mnmt_cli.vision.detectors import Weights

        store = RegionStore(regions) if regions else None
        photos = PhotoOptions(images, store, image, image_list, by_name=image_order is not None)
        hidden = _read_words(mask_words) if mask_words else set()
        chosen_device, paths = runtime.start(device, threads), ckpt or [BUNDLED]
        checkpoints = load_checkpoints(paths, guidance)
        direction = choose_direction(checkpoints[0], paths[0], source_language, target_language)
        for checkpoint, path in zip(checkpoints, paths, strict=True):
            choose_direction(checkpoint, path, *direction)
        place = most_demanding(checkpoints, paths, direction)
        leader, leader_path, lenient = checkpoints[place], paths[place], bad_photos is BadPhotos.text_only
        if lenient and leader.needs_photo:
            raise UsageError(f"{leader_path} needs a photo on every line, so --bad-photos text-only cannot work")
        identity = {
            "mnmt's version": __version__,
            "the model": list(map(file_digest, paths)),
            "--from or --to": direction,
            "--format": (form, no_header),
            "a field's name": (text_field, image_field, output_field),
            "--scores": scores,
            "--nbest": nbest or 0,
            "--beam": beam,
            "--guidance": str(guidance),
            "--mask-words": fingerprint(sorted(hidden)),
            "--bad-photos": bad_photos,
            "--regions": store is not None,
            "--precision": precision,
            "--shard": str(shard),
            "--trace": trace is not None,
        }
        fields = Fields(text_field, image_field, output_field or OUTPUT_FIELD, scores, nbest or 0)
        if not (leader.detector or photos.are_given or image_field):  # to a text-only model it is one more field
            fields = replace(fields, image="")
        detail(f"translating {'-'.join(direction)} with {', '.join(map(str, paths))} on {chosen_device}")
        source = Input(text, _record_format(form, fields, no_header), photos, shard, results.scratch)
        detect = partial(
            DetectedRegions,
            weights=Weights(detector_dir, detector_weights),
            device=chosen_device,
            fast=precision is Arithmetic.fastest,
            cache=RegionCache(cache_dir, cache_size * 1_000_000),
        )
        region_source = choose_region_source(leader, leader_path, source.pairing, store, detect)
        translator = Translator(checkpoints, chosen_device, region_source, beam, hidden, direction)
        screen = Screen(region_source, images, leader_path if leader.needs_photo else None, lenient)
        Job(translator, source, screen, results, traced=trace is not None).run(identity)


def _check_format(form: Form, no_header: bool, *fields: str | None) -> None:
    if form is Form.text and any(field is not None for field in fields):
        raise UsageError("only records have fields; add --format tsv or --format jsonl")
    if no_header and form is not Form.tsv:
        raise UsageError("--no-header goes with --format tsv")
    if fields[-1] is not None and not (fields[-1] and fields[-1].isprintable()):
        raise UsageError("--output-field needs a name of printable characters")


def _record_format(form: Form, fields: "Fields", no_header: bool) -> "RecordFormat":
    from mnmt_cli.formats.json_lines import JsonLines
    from mnmt_cli.formats.records import PlainText
    from mnmt_cli.formats.tsv import Tsv

    if form is Form.tsv:
        return Tsv(fields, has_header=not no_header)
    return JsonLines(fields) if form is Form.jsonl else PlainText(fields)


def _read_words(path: Path) -> set[str]:
    from mnmt_cli.text.moses import tidy

    words = [tidy(line).lower() for line in read_lines(path)]
    for number, word in enumerate(words, 1):
        if not re.fullmatch(r"[\w-]*", word):
            raise DataError(f"{path}, line {number}: give one word a line")
    return set(words)
