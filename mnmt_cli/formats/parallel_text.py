"""Files that go together line by line."""

from collections.abc import Sequence
from pathlib import Path

from mnmt_cli.streams import MAX_LINE_BYTES, read_lines, require_equal_counts


def read_parallel(paths: Sequence[Path], max_bytes: int = MAX_LINE_BYTES) -> list[list[str]]:
    texts = [list(read_lines(path, max_bytes)) for path in paths]
    for path, lines in zip(paths, texts, strict=True):
        require_equal_counts(paths[0], len(texts[0]), path, len(lines))
    return texts
