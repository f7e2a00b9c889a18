"""The alignment file: soft matrices for a corpus's illustrated lines, with the vectors that made them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from mnmt_cli.corpus.folder import TRAIN, VALIDATION, Corpus
from mnmt_cli.errors import DataError
from mnmt_cli.formats.regions import RegionStore
from mnmt_cli.streams import open_output
from mnmt_cli.versions import Format, fingerprint
from mnmt_cli.wra.aligner import Aligner, Similarities, WordVectors, hard_choices

FORMAT = Format("alignment file", 1)
SPLITS = TRAIN, VALIDATION


@dataclass(frozen=True)
class Alignments:
    vectors: WordVectors
    inputs: dict[str, str]  # fingerprints of the corpus and regions
    matrices: dict[str, list[Similarities]]  # for each split and line; no columns where there is no photo

    @classmethod
    def build(cls, corpus: Corpus, store: RegionStore, vectors: WordVectors) -> Self:
        align, slots = Aligner(vectors, corpus.text), store.detector.regions
        matrices: dict[str, list[Similarities]] = {split: [] for split in SPLITS}
        for split, lines in matrices.items():
            for pair in corpus.pairs(split):
                soft = align(store[pair.image].concepts, pair.source) if pair.image else align([], [])
                lines.append(np.pad(soft, ((0, slots - len(soft)), (0, 0))))
        return cls(vectors, input_fingerprints(corpus, store), matrices)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"vectors": self.vectors.matrix}
        for split, lines in self.matrices.items():
            arrays[f"{split}.soft"] = np.ascontiguousarray(np.concatenate([soft.T for soft in lines]))
            arrays[f"{split}.ends"] = np.cumsum([soft.shape[1] for soft in lines])
        header = FORMAT.stamp({"unit": self.vectors.unit, "keys": self.vectors.keys, "inputs": self.inputs})
        with open_output(path) as stream:
            stream.write(save(arrays, {"mnmt": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise DataError(f"{path}: no such file")
        try:
            with FORMAT.parsing(path), safe_open(path, "numpy") as file:
                header = FORMAT.check(json.loads(file.metadata()["mnmt"]), path)
                vectors = WordVectors(header["unit"], header["keys"], file.get_tensor("vectors"))
                matrices = {
                    split: np.split(file.get_tensor(f"{split}.soft").T, file.get_tensor(f"{split}.ends")[:-1], axis=1)
                    for split in SPLITS
                }
                return cls(vectors, header["inputs"], matrices)
        except SafetensorError as error:
            raise DataError(f"{path}: not an mnmt alignment file, or a damaged one") from error

    def readable(self, corpus: Corpus, store: RegionStore) -> Iterator[str]:
        """A JSON object for each illustrated line."""
        for split, lines in self.matrices.items():
            for number, (pair, padded) in enumerate(zip(corpus.pairs(split), lines, strict=True), 1):
                if pair.image:
                    concepts = store[pair.image].concepts
                    soft = padded[: len(concepts)]
                    line = {"split": split, "line": number, "image": pair.image, "pieces": pair.source}
                    both = {"soft": soft.astype(float).round(3).tolist(), "hard": hard_choices(soft)}
                    yield json.dumps(line | {"concepts": concepts} | both, ensure_ascii=False)


def input_fingerprints(corpus: Corpus, store: RegionStore) -> dict[str, str]:
    """Checks that the store has each line's photo. Photos that no line uses do not count."""
    digests = []
    for split in SPLITS:
        for number, pair in enumerate(corpus.pairs(split), 1):
            if pair.image and pair.image not in store:
                raise DataError(
                    f"{corpus.folder / split}.images, line {number}: {pair.image} is not in {store.folder}; "
                    "run extract-regions on it, or prepare with --images and --allow-missing-photos"
                )
            digests.append(store.digests.get(pair.image))
        if not any(digests):
            raise DataError(f"{corpus.folder}: no training line has a photo; prepare it with an image list")
    return {"corpus": corpus.fingerprint(), "regions": fingerprint([store.detector.fingerprint(), digests])}
