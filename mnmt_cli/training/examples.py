"""Training examples, and the changes that teach a model to copy and to look."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Self

import numpy as np

from mnmt_cli.corpus.folder import Pair
from mnmt_cli.text.bpe import word_spans
from mnmt_cli.text.vocabulary import COPIES, HIDDEN, Vocabulary
from mnmt_cli.wra.aligner import Similarities

Swaps = dict[range, int]  # a word's positions -> the one token that replaces them


@dataclass(frozen=True, slots=True)
class Example:
    source: list[int]
    target: list[int]
    image: str  # "" for none
    similarities: Similarities | None
    copyable: list[tuple[range, range]]  # words spelled alike on both sides
    hideable: list[range]

    @classmethod
    def of(cls, pair: Pair, similarities: Similarities | None, vocabulary: Vocabulary, hide: Container[str]) -> Self:
        hideable = [span for word, span in word_spans(pair.source) if word in hide] if pair.image else []
        sources, targets = _unique_words(pair.source), _unique_words(pair.target)
        copyable = [
            (span, targets[word])
            for word, span in sources.items()
            # Short words, such as "in" and "an", are alike by chance.
            if word in targets and span not in hideable and (len(word) > 3 or word[0].isdigit())
        ]
        source, target = vocabulary.encode(pair.source), vocabulary.encode_target(pair.target)
        return cls(source, target, pair.image, similarities, copyable, hideable)

    def varied(self, vocabulary: Vocabulary, random: Random, copy_rate: float, hide_rate: float) -> Self:
        """A version with some words hidden, and some replaced by a placeholder on both sides."""
        hidden = vocabulary.encode([HIDDEN])[0]
        source = {span: hidden for span in self.hideable if random.random() < hide_rate}
        target: Swaps = {}
        if self.copyable and random.random() < copy_rate:
            placeholders = vocabulary.encode(random.sample(COPIES, len(COPIES)))
            for (source_span, target_span), placeholder in zip(self.copyable, placeholders, strict=False):
                source[source_span] = target[target_span] = placeholder
        if not source:
            return self
        tokens, origins = _swap(self.source, source)
        similarities = self.similarities
        if similarities is not None:  # a replaced word has no vector, so nothing of it leaks through G
            similarities = similarities[:, origins] * (np.array(origins) >= 0)
        return replace(self, source=tokens, target=_swap(self.target, target)[0], similarities=similarities)


def _unique_words(pieces: Sequence[str]) -> dict[str, range]:
    words = [(word.lower(), span) for word, span in word_spans(pieces)]
    counts = Counter(word for word, _ in words)
    return {word: span for word, span in words if counts[word] == 1}


def _swap(tokens: Sequence[int], swaps: Swaps) -> tuple[list[int], list[int]]:
    """The new tokens, and each one's old position; -1 for a replacement."""
    swapped, origins = list(tokens), list(range(len(tokens)))
    for span in sorted(swaps, key=lambda span: -span.start):
        swapped[span.start : span.stop], origins[span.start : span.stop] = [swaps[span]], [-1]
    return swapped, origins
