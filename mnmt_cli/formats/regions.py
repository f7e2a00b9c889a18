"""The region store: memory-mapped float16 features beside JSON Lines of boxes, concepts and scores.

Both files only grow. The manifest counts the finished records, and of two records with one name the
later holds, so a reader never sees unfinished work.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mnmt_cli.errors import DataError
from mnmt_cli.versions import Format, fingerprint

FORMAT = Format("region store", 1)
MANIFEST, RECORDS, FEATURES = "store.json", "regions.jsonl", "features.f16"
IMPORTED = "imported"
_EXPONENT = 0x7C00  # of a float16


@dataclass(frozen=True)
class DetectorSpec:
    """All that decides a detector's output: equal specs give interchangeable features."""

    name: str
    weights_sha256: str
    regions: int
    width: int
    settings: dict[str, Any]
    objects: list[str]
    attributes: list[str]

    def __str__(self) -> str:
        return f"{self.name} ({self.regions} regions of width {self.width}, fingerprint {self.fingerprint()})"

    @property
    def is_imported(self) -> bool:
        return self.name == IMPORTED

    @property
    def is_grid(self) -> bool:
        return self.name == "grid" or self.settings.get("kind") == "grid"

    def fingerprint(self) -> str:
        return fingerprint(asdict(self))

    def describe(self) -> dict[str, Any]:
        counts = {"objects": len(self.objects), "attributes": len(self.attributes)}
        return asdict(self) | counts | {"fingerprint": self.fingerprint()}


@dataclass(frozen=True)
class Regions:
    """One photo's regions, best first. Boxes are x1, y1, x2, y2 in fractions of the upright photo.

    A region with no label has the concept "".
    """

    boxes: list[list[float]]
    concepts: list[str]
    scores: list[float]
    features: NDArray[np.float16]  # (regions, width)

    @classmethod
    def of(cls, boxes: ArrayLike, concepts: list[str], scores: ArrayLike, features: ArrayLike) -> Self:
        with np.errstate(over="ignore"):  # a store refuses what overflows
            halves = np.asarray(features).astype(np.float16)
        return cls(_rounded(boxes), concepts, _rounded(scores), halves)

    @classmethod
    def of_grid(cls, features: NDArray[Any]) -> Self:
        """features: (rows, columns, width)"""
        rows, columns, width = features.shape
        boxes = [[x / columns, y / rows, (x + 1) / columns, (y + 1) / rows] for y, x in np.ndindex(rows, columns)]
        return cls.of(boxes, [""] * len(boxes), [0] * len(boxes), features.reshape(-1, width))


def _rounded(fractions: ArrayLike) -> Any:
    return np.asarray(fractions).astype(float).clip(0, 1).round(4).tolist()


class RegionStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = FORMAT.read_manifest(folder / MANIFEST)
        self._index: dict[str, tuple[int, int, int]] = {}  # name -> feature row, regions, offset of the record
        self.digests: dict[str, str] = {}
        with FORMAT.parsing(folder), (folder / RECORDS).open("rb") as records:
            self.detector = DetectorSpec(**manifest["detector"])
            for row in range(manifest["records"]):
                offset, record = records.tell(), json.loads(records.readline())
                self._index[record["image"]] = row, len(record["boxes"]), offset
                self.digests[record["image"]] = record["sha256"]
            shape = manifest["records"], self.detector.regions, self.detector.width
            self._features = np.asarray(np.memmap(folder / FEATURES, "<f2", "r", shape=shape) if shape[0] else [])

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self._index

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, name: str) -> Regions:
        features, offset = self.features(name), self._index[self._key(name)][2]
        with FORMAT.parsing(self.folder), (self.folder / RECORDS).open("rb") as records:
            records.seek(offset)
            record = json.loads(records.readline())
            if len(features) != len(record["concepts"]):
                raise ValueError(f"bad regions for {name}")
            return Regions(record["boxes"], record["concepts"], record["scores"], features)

    def features(self, name: str) -> NDArray[np.float16]:
        """A read-only view of the mapped file."""
        if name not in self:
            raise DataError(f"{self.folder}: has no regions for {name}; run extract-regions on that photo")
        row, count, _ = self._index[self._key(name)]
        features = self._features[row, :count]
        if (features.view("<u2") & _EXPONENT).max(initial=0) == _EXPONENT:  # numpy's isfinite is slow on float16
            raise DataError(f"{self.folder}: damaged {FORMAT.name} (the features of {name} are not finite)")
        return features

    def digest(self, name: str) -> str:
        return self.digests[self._key(name)]

    def describe(self) -> dict[str, Any]:
        return FORMAT.stamp({"photos": len(self), "detector": self.detector.describe()})

    def require_detector(self, expected: DetectorSpec, user: object) -> None:
        if self.detector != expected:
            raise DataError(f"{self.folder}: holds features from {self.detector}, but {user} needs {expected}")

    def require_labels(self) -> None:
        if not self.detector.objects:
            raise DataError(
                f"{self.folder}: its regions have no labels, so no word can be aligned with them; "
                "extract or import labelled regions with --objects, or train with alignment=none"
            )

    def _key(self, name: str) -> str:
        """Imported features are often named without their photo's suffix."""
        return name if name in self._index or not self.detector.is_imported else name.rpartition(".")[0]
