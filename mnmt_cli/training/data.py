"""A run's inputs, checked against each other, and each epoch's batches."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch

from mnmt_cli.batching import SourceLine, cut_batches
from mnmt_cli.config import Config
from mnmt_cli.corpus.folder import TRAIN, VALIDATION, Corpus, Pair
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.formats.regions import RegionStore
from mnmt_cli.training.examples import Example
from mnmt_cli.wra.alignments import Alignments, input_fingerprints

CALIBRATION_PHOTOS = 1000
TEXT_ONLY_SHARE = 0.01  # of training lines: a model that saw fewer without a photo needs one


class TrainingData:
    def __init__(self, config: Config, corpus: Path, regions: Path | None, alignments: Path | None) -> None:
        _require("--regions", regions, config.model.uses_images)
        _require("--wra", alignments, config.model.uses_alignment)
        self._config = config.training
        self.corpus = Corpus(corpus)
        self.vocabulary = self.corpus.text.vocabulary
        self.store = RegionStore(regions) if regions else None
        self.alignments = Alignments.load(alignments) if alignments else None
        if self.store is None:
            self.fingerprints = {"corpus": self.corpus.fingerprint()}
        else:
            self.fingerprints = input_fingerprints(self.corpus, self.store)
        if self.alignments:
            for part, folder in (("corpus", corpus), ("regions", regions)):
                if self.alignments.inputs[part] != self.fingerprints[part]:
                    raise DataError(f"{alignments}: was not built from {folder} as it is now; run build-wra again")
            self.fingerprints["vectors"] = self.alignments.vectors.fingerprint()
        self.train = [example for _, example in self._read(TRAIN)]
        self.validation = self._read(VALIDATION)
        self.skipped = self.corpus.sizes[TRAIN] - len(self.train)

    @property
    def needs_photo(self) -> bool:
        illustrated = sum(bool(example.image) for example in self.train) * (1 - self._config.photo_dropout)
        return illustrated > (1 - TEXT_ONLY_SHARE) * len(self.train)

    def sample_features(self) -> torch.Tensor:
        """The regions of evenly spaced training photos, as (regions, width)."""
        assert self.store is not None
        names = list(dict.fromkeys(example.image for example in self.train if example.image))
        if not names:
            raise DataError(f"{self.corpus.folder}: no line short enough to train on has a photo")
        chosen = names[:: -(-len(names) // CALIBRATION_PHOTOS)]
        return torch.from_numpy(np.concatenate([self.store[name].features for name in chosen])).float()

    def source_line(self, example: Example) -> SourceLine:
        if self.store is None or not example.image:
            return SourceLine(example.source)
        return SourceLine(example.source, self.store[example.image].features, example.similarities)

    def epoch(self, seed: int, number: int) -> list[list[Example]]:
        """The batches of one epoch, which depend on nothing but the data, the seed and its number."""
        config, random = self._config, Random(f"{seed} {number}")
        examples = []
        for example in self.train:
            if example.hideable:  # a second time, with only the photo to go by
                examples.append(example.varied(self.vocabulary, random, config.copy_rate, hide_rate=1))
            if example.image and random.random() < config.photo_dropout:
                example = replace(example, image="", similarities=None, hideable=[])
            examples.append(example.varied(self.vocabulary, random, config.copy_rate, config.hide_rate))
        random.shuffle(examples)
        # Lines without a photo go in batches of their own, which skip the image path.
        sees_photo = [self.store is not None and bool(example.image) for example in examples]
        batches = [
            batch
            for kind in (False, True)
            for batch in self.batches([e for e, sees in zip(examples, sees_photo, strict=True) if sees == kind])
        ]
        random.shuffle(batches)
        return batches

    def batches(self, examples: Sequence[Example]) -> list[list[Example]]:
        lengths = [max(len(example.source), len(example.target)) + 1 for example in examples]
        order = sorted(range(len(examples)), key=lengths.__getitem__)
        return [[examples[n] for n in batch] for batch in cut_batches(order, lengths, self._config.batch_tokens)]

    def _read(self, split: str) -> list[tuple[Pair, Example]]:
        config, hide = self._config, set(self._config.hide_words)
        matrices = self.alignments.matrices[split] if self.alignments else None
        kept = [
            (pair, Example.of(pair, matrices[line] if matrices and pair.image else None, self.vocabulary, hide))
            for line, pair in enumerate(self.corpus.pairs(split))
            if all(0 < len(side) <= config.max_length for side in (pair.source, pair.target))
        ]
        if not kept:
            raise DataError(f"{self.corpus.folder}: no {split} line has 1 to max_length={config.max_length} pieces")
        if split == TRAIN and hide and not any(example.hideable for _, example in kept):
            raise UsageError("hide_words would be ignored, because no training line with a photo has any of them")
        return kept


def _require(option: str, given: Path | None, needed: bool) -> None:
    if needed and not given:
        raise UsageError(f"this model needs {option}; for text alone use --preset small-text")
    if given and not needed:
        raise UsageError(f"this model would ignore {option}")
