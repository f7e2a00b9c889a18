"""Where a translation's regions come from: a store, or the checkpoint's own detector."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import torch

from mnmt_cli.console import progress
from mnmt_cli.formats.photos import Photo, distinct
from mnmt_cli.formats.regions import DetectorSpec, Regions, RegionStore
from mnmt_cli.vision.detectors import Detector, Weights, matching_detector
from mnmt_cli.vision.extraction import detect_photos


class RegionSource(Protocol):
    def check(self, photo: Photo) -> None:
        """Fails as `regions` would, but quickly."""

    def digest(self, photo: Photo) -> str:
        """Of a photo in the latest call to `regions`."""

    def regions(self, photos: Sequence[Photo]) -> list[Regions]: ...


class StoredRegions:
    def __init__(self, store: RegionStore) -> None:
        self._store = store

    def check(self, photo: Photo) -> None:
        if photo.name not in self._store:
            raise photo.error(f"is not in {self._store.folder}; run extract-regions on it")
        if photo.path and photo.digest() != self.digest(photo):
            raise photo.error(f"has changed since {self._store.folder} was made; run extract-regions again")

    def digest(self, photo: Photo) -> str:
        if self._store.detector.is_imported:  # the store never saw the photo
            return photo.digest() if photo.path else ""
        return self._store.digest(photo.name)

    def regions(self, photos: Sequence[Photo]) -> list[Regions]:
        for photo in distinct(photos):
            self.check(photo)
        return [self._store[photo.name] for photo in photos]


class DetectedRegions:
    """Loads the detector on first use, and detects a photo once for all nearby lines that share it."""

    def __init__(self, spec: DetectorSpec, weights: Weights, device: torch.device, fast: bool = True) -> None:
        self._spec, self._weights, self._device, self._fast = spec, weights, device, fast
        self._recent: dict[str, Regions] = {}
        self._digests: dict[str, str] = {}

    @cached_property
    def _detector(self) -> Detector:
        return matching_detector(self._spec, self._weights, self._device, self._fast)

    def check(self, photo: Photo) -> None:
        photo.load(enough_pixels=1)

    def digest(self, photo: Photo) -> str:
        return self._digests[photo.name]

    def regions(self, photos: Sequence[Photo]) -> list[Regions]:
        self._digests = {photo.name: photo.digest() for photo in distinct(photos)}
        digests = [self.digest(photo) for photo in photos]
        self._recent = {digest: self._recent[digest] for digest in digests if digest in self._recent}
        new = {digest: photo for digest, photo in zip(digests, photos, strict=True) if digest not in self._recent}
        if new:
            detected = detect_photos(self._detector, list(new.values()))
            with progress("Detecting", len(new)) as advance:
                for digest, regions in zip(new, detected, strict=True):
                    self._recent[digest] = regions
                    advance(1)
        return [self._recent[digest] for digest in digests]
