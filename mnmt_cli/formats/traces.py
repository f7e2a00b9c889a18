"""The trace: JSON Lines of what a translation read, wrote and looked at."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mnmt_cli.streams import input_name, read_lines
from mnmt_cli.versions import Format

FORMAT = Format("trace", 1)
MAX_RECORD_BYTES = 1 << 26


@dataclass(frozen=True)
class TracedPhoto:
    name: str
    path: str | None  # None if only its regions were at hand
    sha256: str  # "" if only imported features were at hand
    boxes: list[list[float]]
    concepts: list[str]
    scores: list[float]


@dataclass(frozen=True)
class TracedWord:
    text: str
    attention: list[float]  # a weight for each region


@dataclass(frozen=True)
class Trace:
    line: int
    source_language: str
    target_language: str
    source: str
    translation: str
    log_probability: float
    words: list[TracedWord]
    photo: TracedPhoto | None

    def to_json(self) -> str:
        return json.dumps(FORMAT.stamp(asdict(self)))


def read_traces(path: Path) -> Iterator[Trace]:
    for number, line in enumerate(read_lines(path, MAX_RECORD_BYTES), 1):
        if not line.strip():
            continue
        where = f"{input_name(path)}, line {number}"
        with FORMAT.parsing(where):
            record = FORMAT.check(json.loads(line), where)
            photo = record["photo"] and _photo(record["photo"])
            words = [
                TracedWord(word["text"], [float(weight) for weight in word["attention"]]) for word in record["words"]
            ]
            if any(len(word.attention) != (len(photo.boxes) if photo else 0) for word in words):
                raise ValueError("a word needs one weight for each region")
            record.update(words=words, photo=photo)
            trace = Trace(**record)
        yield trace


def _photo(record: dict[str, Any]) -> TracedPhoto:
    boxes = [[float(x1), float(y1), float(x2), float(y2)] for x1, y1, x2, y2 in record["boxes"]]
    concepts, scores = list(record["concepts"]), [float(score) for score in record["scores"]]
    if not len(boxes) == len(concepts) == len(scores):
        raise ValueError("a box needs one concept and one score")
    path = record["path"] and str(record["path"])
    return TracedPhoto(str(record["name"]), path, record["sha256"], boxes, concepts, scores)
