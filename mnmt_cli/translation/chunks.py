"""Read ahead, so that a file fills whole batches while a line typed alone is answered at once."""

from collections.abc import Iterable, Iterator
from itertools import islice
from queue import Empty, Queue
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
CHUNK_LINES = 1024
PATIENCE_SECONDS = 0.1


def full_chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, CHUNK_LINES)), [])


def ready_chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """A chunk also ends when the input pauses. A failure to read drops the chunk that it falls in."""
    queue: Queue[Item | Exception] = Queue(CHUNK_LINES)

    def read() -> None:
        try:
            for item in items:
                queue.put(item)
            queue.put(StopIteration())
        except Exception as error:
            queue.put(error)

    Thread(target=read, daemon=True).start()
    chunk: list[Item] = []
    while True:
        try:
            item = queue.get(timeout=PATIENCE_SECONDS if chunk else None)
        except Empty:
            yield chunk
            chunk = []
            continue
        if isinstance(item, StopIteration):
            break
        if isinstance(item, Exception):
            raise item
        if len(chunk) == CHUNK_LINES:
            yield chunk
            chunk = []
        chunk.append(item)
    if chunk:
        yield chunk
