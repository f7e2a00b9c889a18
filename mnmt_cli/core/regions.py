"""The image path: project region features, then enrich them with the words they align to (W2R)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mnmt_cli.core.dropout import Dropout
from mnmt_cli.core.memory import Memory


class RegionEncoder(nn.Module):
    """Standardises features by the training photos' statistics and maps them to the model's width."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, feature_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(feature_width))
        self.register_buffer("deviation", torch.ones(feature_width))
        self.dropout = Dropout(dropout)
        self.projection = nn.Linear(feature_width, width)
        self.norm = nn.LayerNorm(width)

    def calibrate(self, features: Tensor) -> None:
        """features: (regions, feature width). The floor keeps a near-constant feature from exploding."""
        self.mean.copy_(features.mean(dim=0))
        deviation = features.std(dim=0, correction=0)
        self.deviation.copy_(deviation.clamp(min=deviation.mean() / 2 + 1e-6))

    def forward(self, regions: Memory) -> Memory:
        standard = regions.values.to(self.mean.dtype, copy=True).sub_(self.mean).mul_(1 / self.deviation)
        return Memory(self.norm(self.projection(self.dropout(standard))), regions.mask)


def soft_alignment(similarities: Tensor, words: Tensor) -> Tensor:
    """g / n. similarities: (batch, regions, length); words: (batch, length), True at the n real words."""
    return similarities * (words / words.sum(dim=1, keepdim=True).clamp(min=1))[:, None]


def hard_alignment(similarities: Tensor, words: Tensor) -> Tensor:
    """One-hot at each region's most similar word. Ties go to the first; an all-zero row stays zero."""
    best = similarities.masked_fill(~words[:, None], -torch.inf).argmax(dim=2, keepdim=True)
    aligned = (similarities * words[:, None]).ne(0).any(dim=2, keepdim=True)
    return torch.zeros_like(similarities).scatter(2, best, aligned.to(similarities.dtype))


ALIGNMENTS = {"soft": soft_alignment, "hard": hard_alignment}


class Concatenation(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(2 * width, width)

    def forward(self, message: Tensor, receiver: Tensor) -> Tensor:
        return self.projection(torch.cat([message, receiver], dim=-1))


class Enrichment(nn.Module):
    """r_i = fuse(T(weights_i . senders), receiver_i)"""

    def __init__(self, width: int, fusion: str) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width, bias=False)
        self.bias = nn.Parameter(torch.full((width,), float(fusion == "multiply")))
        self.fuse: Callable[[Tensor, Tensor], Tensor] = (
            Concatenation(width) if fusion == "concat" else torch.add if fusion == "sum" else torch.mul
        )

    def forward(self, receivers: Memory, senders: Memory, weights: Tensor) -> Memory:
        """weights: (batch, receivers, senders). T is linear, so it runs on the few words before they are spread."""
        messages = weights @ self.transform(senders.values) + self.bias
        return Memory(self.fuse(messages, receivers.values), receivers.mask)
