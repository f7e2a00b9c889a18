"""fastText vectors: read from `.bin` or `.vec`, or trained on the captions. Only the needed rows are kept."""

import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import fasttext
import numpy as np
from numpy.typing import NDArray

from mnmt_cli.errors import DataError, MnmtError
from mnmt_cli.streams import open_input, read_lines, require_uncompressed, write_lines

Matrix = NDArray[np.float32]  # (words, dimensions)
_BIN_MAGIC = struct.pack("<i", 793712314)
_TRAIN = """
import sys, fasttext
model = fasttext.train_unsupervised(sys.argv[1], dim=100, epoch=15, minCount=1, bucket=100_000, thread=1, verbose=0)
model.save_model(sys.argv[2])
"""


def train_vectors(captions: Iterable[str], words: Sequence[str]) -> Matrix:
    """Skip-gram on one thread, which makes the result repeatable.

    On one thread fastText 0.9.3 initialises only a tenth of its matrix. In a new process a matrix this
    large gets fresh pages, so the rest is zeros; in ours it could be any freed memory.
    """
    with tempfile.TemporaryDirectory() as folder:
        text, model = Path(folder, "captions.txt"), Path(folder, "captions.bin")
        write_lines(text, captions)
        run = subprocess.run([sys.executable, "-P", "-c", _TRAIN, text, model], capture_output=True, text=True)
        if run.returncode:
            raise MnmtError(f"fastText failed: {run.stderr.strip().rpartition(os.linesep)[2] or run.returncode}")
        vectors = _read_bin(model, words)
    return vectors - vectors.mean(axis=0)  # from so little text, all vectors lean one way


def read_vectors(path: Path, words: Sequence[str]) -> Matrix:
    """A word that a `.vec` file lacks gets the zero vector; a `.bin` model builds one from its letters."""
    if path.name.endswith(".bin.gz"):
        require_uncompressed(path)
    vectors = _read_bin(path, words) if path.suffix == ".bin" else _read_vec(path, words)
    if not np.isfinite(vectors).all():
        raise DataError(f"{path}: holds values that are not finite")
    if not vectors.any():
        raise DataError(f"{path}: has a vector for none of the corpus's words")
    return vectors


def _read_bin(path: Path, words: Sequence[str]) -> Matrix:
    _check_bin(path)
    try:
        model = fasttext.load_model(str(path))
    except (ValueError, MemoryError) as error:
        raise DataError(f"{path}: cannot load the fastText model ({error})") from error
    return np.stack([model.get_word_vector(word) for word in words])


def _check_bin(path: Path) -> None:
    """fastText reads on past the end of a cut file, so first find the shape of its last matrix in place."""
    with open_input(path) as stream:
        header = stream.read(76)
        if len(header) < 76 or not header.startswith(_BIN_MAGIC):
            raise DataError(f"{path}: not a fastText .bin model")
        dimensions, words, labels = (struct.unpack_from("<i", header, offset)[0] for offset in (8, 68, 72))
        shape = struct.pack("<qq", labels or words, dimensions)
        stream.seek(max(0, path.stat().st_size - 4 * (labels or words) * dimensions - len(shape)))
        if stream.read(len(shape)) != shape:
            raise DataError(f"{path}: the fastText model is cut short or damaged")


def _read_vec(path: Path, words: Sequence[str]) -> Matrix:
    rows = {word: row for row, word in enumerate(words)}
    lines = enumerate(read_lines(path), 1)
    header = next(lines, (1, ""))[1].split()
    if len(header) != 2 or not all(field.isdecimal() for field in header) or not 0 < int(header[1]) <= 10_000:
        raise DataError(f"{path}, line 1: a .vec file starts with its numbers of words and of dimensions")
    count, dimensions = map(int, header)
    vectors = np.zeros((len(words), dimensions), np.float32)
    number = 1
    for number, line in lines:
        word, _, values = line.partition(" ")
        if word in rows:
            try:
                vectors[rows[word]] = np.array(values.split(), np.float32).reshape(dimensions)
            except ValueError as error:
                raise DataError(f"{path}, line {number}: expected a word and {dimensions} numbers") from error
    if number - 1 < count:
        raise DataError(f"{path}: cut short: line 1 promises {count} words, but {number - 1} follow")
    return vectors
