"""The changes to a training pair that teach a model to copy and to look."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from mnmt_cli.corpus.folder import Pair
from mnmt_cli.text.bpe import word_spans
from mnmt_cli.text.vocabulary import COPIES, HIDDEN
from mnmt_cli.wra.aligner import Similarities

Swaps = dict[range, str]  # a word's positions -> the one piece that replaces them


def hideable_spans(pair: Pair, hide: Container[str]) -> list[range]:
    return [span for word, span in word_spans(pair.source) if word in hide] if hide and pair.image else []


def vary(
    pair: Pair, similarities: Similarities | None, hidden: Sequence[range], copy: Random | None
) -> tuple[Pair, Similarities | None]:
    """Hides some source words. With `copy`, words spelled alike on both sides become a placeholder on both."""
    source: Swaps = dict.fromkeys(hidden, HIDDEN)
    target: Swaps = {}
    if copy:
        alike = [spans for spans in _spelled_alike(pair) if spans[0] not in source]
        for (source_span, target_span), placeholder in zip(alike, copy.sample(COPIES, len(COPIES)), strict=False):
            source[source_span] = target[target_span] = placeholder
    if not source:
        return pair, similarities
    pieces, origins = _swap(pair.source, source)
    if similarities is not None:  # a replaced word has no vector, so nothing of it leaks through G
        similarities = similarities[:, origins] * (np.array(origins) >= 0)
    return replace(pair, source=pieces, target=_swap(pair.target, target)[0]), similarities


def _spelled_alike(pair: Pair) -> list[tuple[range, range]]:
    """Short words, such as "in" and "an", are alike by chance, and do not count."""
    targets = _unique_words(pair.target)
    return [
        (span, targets[word])
        for word, span in _unique_words(pair.source).items()
        if word in targets and (len(word) > 3 or word[0].isdigit())
    ]


def _unique_words(pieces: Sequence[str]) -> dict[str, range]:
    words = [(word.lower(), span) for word, span in word_spans(pieces)]
    counts = Counter(word for word, _ in words)
    return {word: span for word, span in words if counts[word] == 1}


def _swap(pieces: Sequence[str], swaps: Swaps) -> tuple[list[str], list[int]]:
    """The new pieces, and each one's old position; -1 for a replacement."""
    swapped, origins = list(pieces), list(range(len(pieces)))
    for span in sorted(swaps, key=lambda span: -span.start):
        swapped[span.start : span.stop], origins[span.start : span.stop] = [swaps[span]], [-1]
    return swapped, origins
