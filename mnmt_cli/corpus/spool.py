"""Items parked on disk, to be read more than once."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """The file has no name, and goes with the object. Only one pass at a time may read it."""

    def __init__(self, items: Iterable[Item], folder: Path) -> None:
        self._file, self._count = tempfile.TemporaryFile(dir=folder), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for item in items:
            pickle.dump(item, self._file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        self._file.seek(0)
        for _ in range(self._count):
            yield pickle.load(self._file)
