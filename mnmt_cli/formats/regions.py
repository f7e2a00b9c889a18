"""The region store: memory-mapped float16 features beside JSON Lines of boxes, concepts and scores.

Both files only grow. The manifest counts the finished records, and of two records with one name the
later holds, so a reader never sees unfinished work.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.formats.image_lists import INDEX
from mnmt_cli.streams import exclusive, is_occupied, new_folder, open_output
from mnmt_cli.versions import Format, fingerprint

FORMAT = Format("region store", 1)
MANIFEST, RECORDS, FEATURES = "store.json", "regions.jsonl", "features.f16"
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

    def fingerprint(self) -> str:
        return fingerprint(asdict(self))

    def describe(self) -> dict[str, Any]:
        counts = {"objects": len(self.objects), "attributes": len(self.attributes)}
        return asdict(self) | counts | {"fingerprint": self.fingerprint()}


@dataclass(frozen=True)
class Regions:
    """One photo's regions, best first. Boxes are x1, y1, x2, y2 in fractions of the upright photo."""

    boxes: list[list[float]]
    concepts: list[str]
    scores: list[float]
    features: NDArray[np.float16]  # (regions, width)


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
        return name in self._index

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, name: str) -> Regions:
        features, offset = self.features(name), self._index[name][2]
        with FORMAT.parsing(self.folder), (self.folder / RECORDS).open("rb") as records:
            records.seek(offset)
            record = json.loads(records.readline())
            if len(features) != len(record["concepts"]):
                raise ValueError(f"bad regions for {name}")
            return Regions(record["boxes"], record["concepts"], record["scores"], features)

    def features(self, name: str) -> NDArray[np.float16]:
        """A read-only view of the mapped file."""
        if name not in self._index:
            raise DataError(f"{self.folder}: has no regions for {name}; run extract-regions on that photo")
        row, count, _ = self._index[name]
        features = self._features[row, :count]
        if (features.view("<u2") & _EXPONENT).max(initial=0) == _EXPONENT:  # numpy's isfinite is slow on float16
            raise DataError(f"{self.folder}: damaged {FORMAT.name} (the features of {name} are not finite)")
        return features

    def describe(self) -> dict[str, Any]:
        return FORMAT.stamp({"photos": len(self), "detector": self.detector.describe()})

    def require_detector(self, expected: DetectorSpec, user: object) -> None:
        if self.detector != expected:
            raise DataError(f"{self.folder}: holds features from {self.detector}, but {user} needs {expected}")


class StoreWriter:
    """Appends to a store's files, after dropping whatever a killed run left half written."""

    def __init__(self, records: IO[bytes], features: IO[bytes], detector: DetectorSpec) -> None:
        self._records, self._features = records, features
        self._shape = detector.regions, detector.width
        self.digests: dict[str, str] = {}
        self.count = 0
        row_bytes = 2 * detector.regions * detector.width
        whole_rows = features.seek(0, os.SEEK_END) // row_bytes
        end = records.seek(0)
        for line in records:
            if self.count == whole_rows or not line.endswith(b"\n"):
                break
            record = json.loads(line)
            self.digests[record["image"]] = record["sha256"]
            self.count, end = self.count + 1, end + len(line)
        records.truncate(end)
        features.truncate(self.count * row_bytes)

    def add(self, name: str, digest: str, regions: Regions) -> None:
        padded = np.zeros(self._shape, "<f2")
        padded[: len(regions.features)] = regions.features
        record = {"image": name, "sha256": digest}
        found = {"boxes": regions.boxes, "concepts": regions.concepts, "scores": regions.scores}
        self._features.write(padded.tobytes())
        self._features.flush()
        self._records.write(json.dumps(record | found).encode() + b"\n")
        self._records.flush()
        self.digests[name] = digest
        self.count += 1


@contextmanager
def extend_store(folder: Path, detector: DetectorSpec, photos: Path | None = None) -> Iterator[StoreWriter]:
    """Add to a store. A new one grows as `NAME.partial`, and takes its name when the block ends well.

    It keeps the index of the `photos` folder, so that both pair with lines alike.
    """
    final = folder.resolve()
    final.parent.mkdir(parents=True, exist_ok=True)
    with exclusive(Path(f"{final}.lock")):
        work = folder if is_occupied(folder) else Path(f"{final}.partial")
        _require_store(work, detector)
        with (work / RECORDS).open("a+b") as records, (work / FEATURES).open("a+b") as features:
            with FORMAT.parsing(work):
                writer = StoreWriter(records, features, detector)
            yield writer
            os.fsync(features.fileno())
            os.fsync(records.fileno())
        if photos and (photos / INDEX).is_file():
            with open_output(work / INDEX) as index:
                index.write((photos / INDEX).read_bytes())
        elif photos:
            (work / INDEX).unlink(missing_ok=True)
        FORMAT.write_manifest(work / MANIFEST, {"records": writer.count, "detector": asdict(detector)})
        if work != folder:
            work.replace(final)


def _require_store(folder: Path, detector: DetectorSpec) -> None:
    if not is_occupied(folder):
        with new_folder(folder) as empty:
            FORMAT.write_manifest(empty / MANIFEST, {"records": 0, "detector": asdict(detector)})
    if not (folder / MANIFEST).is_file():
        raise UsageError(f"{folder}: exists and is not a region store; choose another -o")
    if FORMAT.read_manifest(folder / MANIFEST).get("detector") != asdict(detector):
        raise DataError(f"{folder}: was made with other detector settings; remove it or choose another -o")
