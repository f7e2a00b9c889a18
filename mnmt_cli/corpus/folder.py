"""The corpus folder: plain text, a line for each sentence pair."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from mnmt_cli.errors import DataError
from mnmt_cli.streams import open_output, read_lines, write_lines
from mnmt_cli.text.processing import TextProcessing
from mnmt_cli.versions import Format, file_digest, fingerprint

FORMAT = Format("corpus", 1)
MANIFEST, CODES = "corpus.json", "bpe.codes"
TRAIN, VALIDATION = "train", "val"
_SIDES = "src", "tgt", "images"
_LISTS = {"source_pieces": "vocab.src", "target_pieces": "vocab.tgt", "known_words": "words.src"}
_SETTINGS = "source_language", "target_language", "lowercase_target", "longest_sentence"


@dataclass(frozen=True, slots=True)
class Pair:
    source: list[str]
    target: list[str]
    image: str  # "" where the line has no photo


class Corpus:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = FORMAT.read_manifest(folder / MANIFEST)
        with FORMAT.parsing(folder / MANIFEST):
            self.sizes: dict[str, int] = manifest["splits"]
            self.text = TextProcessing(
                bpe_codes="".join(f"{line}\n" for line in read_lines(folder / CODES)),
                **{key: manifest[key] for key in _SETTINGS},
                **{key: list(read_lines(folder / name)) for key, name in _LISTS.items()},  # type: ignore[arg-type]
            )

    def files(self, split: str) -> list[Path]:
        return [self.folder / f"{split}.{side}" for side in _SIDES]

    def pairs(self, split: str) -> Iterator[Pair]:
        paths = self.files(split)
        try:
            for source, target, image in zip(*map(read_lines, paths), strict=True):
                yield Pair(source.split(), target.split(), image)
        except ValueError as error:
            counts = ", ".join(f"{path} has {sum(1 for _ in read_lines(path))}" for path in paths)
            raise DataError(f"unequal line counts: {counts}") from error

    def fingerprint(self) -> str:
        """Covers all that decides a model's weights."""
        splits = [f"{split}.{side}" for split in (TRAIN, VALIDATION) for side in _SIDES]
        return fingerprint([file_digest(self.folder / name) for name in (CODES, *_LISTS.values(), *splits)])


def write_split(folder: Path, split: str, pairs: Iterable[Pair]) -> None:
    with ExitStack() as files:
        sides = [files.enter_context(open_output(folder / f"{split}.{side}")) for side in _SIDES]
        for pair in pairs:
            for side, line in zip(sides, (" ".join(pair.source), " ".join(pair.target), pair.image), strict=True):
                side.write(f"{line}\n".encode())


def write_description(folder: Path, text: TextProcessing, sizes: dict[str, int]) -> None:
    write_lines(folder / CODES, text.bpe_codes.rstrip("\n").split("\n"))
    for key, name in _LISTS.items():
        write_lines(folder / name, getattr(text, key))
    FORMAT.write_manifest(folder / MANIFEST, {key: getattr(text, key) for key in _SETTINGS} | {"splits": sizes})
