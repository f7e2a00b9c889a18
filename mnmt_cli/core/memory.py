"""What a model reads."""

from dataclasses import dataclass
from typing import Self

from torch import Tensor


@dataclass(frozen=True)
class Memory:
    """Words or regions to attend to. A line without a photo is a row whose mask is all False."""

    values: Tensor  # (batch, slots, width)
    mask: Tensor  # (batch, slots), True where real


@dataclass(frozen=True)
class Source:
    """A batch of source lines. `regions` is None if no line in it has a photo."""

    tokens: Tensor  # (batch, length), each line closed by its target language's tag, if any, and END
    mask: Tensor  # (batch, length), True where real
    regions: Memory | None = None
    similarities: Tensor | None = None  # (batch, regions, length), zero except at words
    words: Tensor | None = None  # (batch, length), True at those
    target_rows: Tensor | None = None  # (outputs,), of the one language wanted, in a model with several

    def twice(self) -> Self:
        """These lines, and then the same again."""
        regions = self.regions and Memory(_twice(self.regions.values), _twice(self.regions.mask))
        similarities, words = (None if part is None else _twice(part) for part in (self.similarities, self.words))
        return type(self)(_twice(self.tokens), _twice(self.mask), regions, similarities, words, self.target_rows)


def _twice(rows: Tensor) -> Tensor:
    """Not `cat`, which refuses float16 features under a CPU's bfloat16 autocast."""
    return rows.expand(2, *rows.shape).flatten(0, 1)
