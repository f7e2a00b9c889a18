"""Where a corpus's plain text comes from: named files, or a Multi30k folder."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path

from mnmt_cli.corpus.folder import TRAIN, VALIDATION
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.errors import DataError
from mnmt_cli.formats.image_lists import in_folder, read_image_list
from mnmt_cli.streams import input_name, read_lines, require_equal_counts

MAX_LINE_BYTES = 10_000
RawPair = tuple[str, str, str]  # source, target, image name


@dataclass(frozen=True)
class SplitFiles:
    source: Path
    target: Path
    image_list: Path | None

    def read(self, photos: Path | None, allow_missing_photos: bool) -> Iterator[RawPair]:
        """Unequal counts fail at the end."""
        paths = [self.source, self.target, *filter(None, [self.image_list])]
        sides = [read_lines(path, MAX_LINE_BYTES) for path in paths[:2]]
        if self.image_list:
            sides.append(_image_names(self.image_list, photos, allow_missing_photos))
        counts, has_text = [0] * len(paths), False
        for row in zip_longest(*sides):
            counts = [count + (line is not None) for count, line in zip(counts, row, strict=True)]
            if None not in row:
                has_text |= bool(row[0].strip() and row[1].strip())
                yield row[0], row[1], row[2] if self.image_list else ""
        for path, count in zip(paths, counts, strict=True):
            require_equal_counts(self.source, counts[0], path, count)
        if not has_text:
            raise DataError(f"{input_name(self.source)} and {input_name(self.target)}: no line has text on both sides")


def multi30k_splits(folder: Path, source_language: str, target_language: str) -> dict[str, SplitFiles]:
    """Every split that has both languages. `folder` is the dataset's `data/task1`, or its root."""
    task = folder / "data/task1" if (folder / "data/task1").is_dir() else folder
    raw = {path.name.removesuffix(".gz"): path for path in sorted(task.glob("raw/*"))}
    splits = {}
    for split in dict.fromkeys([TRAIN, VALIDATION, *(name.partition(".")[0] for name in raw)]):
        names = [f"{split}.{language}" for language in (source_language, target_language)]
        images = task / "image_splits" / f"{split}.txt"
        if missing := [name for name in names if name not in raw]:
            if split in (TRAIN, VALIDATION):
                raise DataError(f"{folder}: has no raw/{missing[0]}.gz, as Multi30k's data/task1 folder would")
            continue
        splits[split] = SplitFiles(raw[names[0]], raw[names[1]], images if images.is_file() else None)
    return splits


def hold_out(pairs: Spool[RawPair]) -> dict[str, Iterable[RawPair]]:
    """Takes evenly spaced lines for validation: one in twenty, and at most 1,000."""
    if len(pairs) < 20:
        raise DataError(f"{len(pairs)} lines are too few to hold some out; give --val-source and --val-target")
    every = max(20, -(-len(pairs) // 1000))
    return {
        TRAIN: (pair for n, pair in enumerate(pairs, 1) if n % every),
        VALIDATION: islice(pairs, every - 1, None, every),
    }


def _image_names(image_list: Path, folder: Path | None, allow_missing: bool) -> Iterator[str]:
    exists = in_folder(folder) if folder else lambda name: False
    for photo in read_image_list(image_list, folder, exists):
        if photo and folder and not exists(photo.name):
            if not allow_missing:
                raise photo.error("no such photo; with --allow-missing-photos such lines train as text")
            photo = None
        yield photo.name if photo else ""
