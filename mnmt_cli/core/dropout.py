"""Dropout that is cheap on a CPU, and repeatable on any thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_GENERATOR: ContextVar[torch.Generator | None] = ContextVar("dropout", default=None)


@contextmanager
def seeded_dropout(seed: int, device: torch.device) -> Iterator[None]:
    """On a CPU the block has a generator of its own, so other threads' draws do not disturb it."""
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    token = _GENERATOR.set(torch.Generator().manual_seed(seed))
    try:
        yield
    finally:
        _GENERATOR.reset(token)


class Dropout(nn.Module):
    """torch draws a double for each value; on a CPU this draws a byte, so the rate is rounded to 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or self.rate == 0:
            return values
        if values.device.type != "cpu":
            return F.dropout(values, self.rate)
        dropped = round(self.rate * 256)
        words = torch.empty(-(-values.numel() // 8), dtype=torch.int64)
        drawn = words.random_(-(2**63), None, generator=_GENERATOR.get()).view(torch.uint8)[: values.numel()]
        return values * drawn.ge_(dropped).view(values.shape).to(values.dtype).mul_(256 / (256 - dropped))
