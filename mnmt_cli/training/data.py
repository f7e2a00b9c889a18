"""A run's inputs, checked against each other. Lines, features and alignments stay on disk until a batch needs them."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import torch

from mnmt_cli.batching import SourceLine
from mnmt_cli.config import Config
from mnmt_cli.corpus.folder import TRAIN, VALIDATION, Corpus, Pair
from mnmt_cli.corpus.index import IndexedPairs
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.formats.regions import RegionStore
from mnmt_cli.training.epochs import ENTRY, Entries
from mnmt_cli.training.examples import hideable_spans, vary
from mnmt_cli.wra.alignments import Alignments, input_fingerprints

CALIBRATION_VALUES = 25_000_000  # about a thousand photos at the default detector's size
TEXT_ONLY_SHARE = 0.01  # of training lines: a model that saw fewer without a photo needs one
Example = tuple[SourceLine, list[int]]


class Split:
    """`entries` lists the lines of a length to train on."""

    def __init__(
        self, name: str, config: Config, corpus: Corpus, store: RegionStore | None, alignments: Alignments | None
    ) -> None:
        self._name, self._vocabulary, self._store, self._alignments = name, corpus.text.vocabulary, store, alignments
        self._hide, longest = set(config.training.hide_words), config.training.max_length
        rows = (
            (line, len(pair.source), len(pair.target), *self._has(pair), 0, False, 0)
            for line, pair in enumerate(corpus.pairs(name))
            if 0 < len(pair.source) <= longest and 0 < len(pair.target) <= longest
        )
        self.entries = np.fromiter(rows, ENTRY)
        if not len(self.entries):
            raise DataError(f"{corpus.folder}: no {name} line has 1 to max_length={longest} pieces")
        self.pairs = IndexedPairs(corpus, name)

    def examples(self, entries: Entries) -> Iterator[Example]:
        for line, _, _, photo, _, hide_rate, copy, seed in entries.tolist():
            pair = self.pairs[line]
            features = self._store.features(pair.image) if self._store and photo else None
            similarities = self._alignments.matrix(self._name, line) if self._alignments and photo else None
            if hide_rate or copy:
                random = Random(seed)
                hidden = [span for span in hideable_spans(pair, self._hide) if random.random() < hide_rate]
                pair, similarities = vary(pair, similarities, hidden, random if copy else None)
            source = SourceLine(self._vocabulary.encode(pair.source), features, similarities)
            yield source, self._vocabulary.encode_target(pair.target)

    def _has(self, pair: Pair) -> tuple[bool, bool]:
        """A photo, and words to hide."""
        return self._store is not None and bool(pair.image), bool(hideable_spans(pair, self._hide))


class TrainingData:
    def __init__(self, config: Config, corpus: Path, regions: Path | None, alignments: Path | None) -> None:
        _require("--regions", regions, config.model.uses_images)
        _require("--wra", alignments, config.model.uses_alignment)
        self.config = config.training
        self.corpus = Corpus(corpus)
        self.vocabulary = self.corpus.text.vocabulary
        self.store = RegionStore(regions) if regions else None
        self.alignments = Alignments(alignments) if alignments else None
        if self.store is None:
            self.fingerprints = {"corpus": self.corpus.fingerprint()}
        else:
            self.fingerprints = input_fingerprints(self.corpus, self.store)
        if self.alignments:
            for part, folder in (("corpus", corpus), ("regions", regions)):
                if self.alignments.inputs[part] != self.fingerprints[part]:
                    raise DataError(f"{alignments}: was not built from {folder} as it is now; run build-wra again")
            self.fingerprints["vectors"] = self.alignments.vectors.fingerprint()
        self.train, self.validation = (
            Split(name, config, self.corpus, self.store, self.alignments) for name in (TRAIN, VALIDATION)
        )
        self.skipped = self.corpus.sizes[TRAIN] - len(self.train.entries)
        if self.config.hide_words and not self.train.entries["hideable"].any():
            raise UsageError("hide_words would be ignored, because no training line with a photo has any of them")

    @property
    def needs_photo(self) -> bool:
        return bool(self.train.entries["photo"].mean() * (1 - self.config.photo_dropout) > 1 - TEXT_ONLY_SHARE)

    def sample_features(self) -> torch.Tensor:
        """The regions of evenly spaced training lines' photos, as (regions, width)."""
        assert self.store is not None
        lines, detector = self.train.entries["line"][self.train.entries["photo"]], self.store.detector
        if not len(lines):
            raise DataError(f"{self.corpus.folder}: no line short enough to train on has a photo")
        chosen = lines[:: -(-len(lines) * detector.regions * detector.width // CALIBRATION_VALUES)]
        features = [self.store.features(self.train.pairs[line].image) for line in chosen]
        return torch.from_numpy(np.concatenate(features)).float()


def _require(option: str, given: Path | None, needed: bool) -> None:
    if needed and not given:
        raise UsageError(f"this model needs {option}; for text alone use --preset small-text")
    if given and not needed:
        raise UsageError(f"this model would ignore {option}")
