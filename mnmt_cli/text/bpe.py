"""Byte-pair encoding through subword-nmt. Every piece but a word's last ends in `@@`."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stderr

from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from mnmt_cli.errors import DataError

MARKER = "@@"
_CACHED_WORDS = 100_000


def learn_codes(word_counts: Counter[str], merges: int) -> str:
    codes = io.StringIO()
    if any(len(word) > 1 for word in word_counts):
        with redirect_stderr(io.StringIO()):  # subword-nmt always draws a progress bar
            learn_bpe([f"{word} {count}" for word, count in word_counts.items()], codes, merges, is_dict=True)
    if codes.getvalue().count("\n") < 2:
        raise DataError("too little training text to learn BPE from: no pair of letters occurs twice")
    return codes.getvalue()


def check_codes(codes: str) -> None:
    """Raises ValueError where subword-nmt would exit."""
    header, *merges = codes.rstrip("\n").split("\n")
    if header != "#version: 0.2" or not merges or not all(re.fullmatch(r"\S+ \S+", merge) for merge in merges):
        raise ValueError("its BPE codes are not a version line and then pairs of pieces")


class Segmenter:
    """With `pieces`, a merge whose result is not among them is undone."""

    def __init__(self, codes: str, pieces: Iterable[str] = ()) -> None:
        self._bpe = BPE(io.StringIO(codes), vocab=set(pieces))

    def __call__(self, words: Iterable[str]) -> list[str]:
        if len(self._bpe.cache) > _CACHED_WORDS:
            self._bpe.cache.clear()
        return list(self._bpe.segment_tokens(words))


def word_spans(pieces: Sequence[str]) -> Iterator[tuple[str, range]]:
    """Each word, with the positions of its pieces."""
    start = 0
    for end, piece in enumerate(pieces, 1):
        if not piece.endswith(MARKER) or end == len(pieces):
            yield "".join(part.removesuffix(MARKER) for part in pieces[start:end]), range(start, end)
            start = end


def join_pieces(pieces: Sequence[str]) -> list[str]:
    return f"{' '.join(pieces)} ".replace(f"{MARKER} ", "").split()
