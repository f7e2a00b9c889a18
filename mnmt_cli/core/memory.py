"""What a model reads."""

from dataclasses import dataclass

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
