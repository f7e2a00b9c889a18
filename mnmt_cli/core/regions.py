"""The image path: region features, and their exchange with the words that they align to (thesis 4.2.2, 4.5.1)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from mnmt_cli.core.dropout import Dropout
from mnmt_cli.core.memory import Memory
from mnmt_cli.settings import ModelConfig


class RegionEncoder(nn.Module):
    """Standardises features by the training photos' statistics, and maps them to the text memory's width.

    A normed projection comes before any enrichment, which is then cheap. A plain one comes after, as in the thesis.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, feature_width: int, config: ModelConfig) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(feature_width))
        self.register_buffer("deviation", torch.ones(feature_width))
        self.dropout = Dropout(config.image_dropout)
        self.projection = nn.Linear(feature_width, config.memory_width)
        self.norm = nn.LayerNorm(config.memory_width) if config.projection == "normed" else None
        self.fusion_width = config.memory_width if self.norm else feature_width

    def calibrate(self, features: Tensor) -> None:
        """features: (regions, feature width). The floor keeps a near-constant feature from exploding."""
        self.mean.copy_(features.mean(dim=0))
        deviation = features.std(dim=0, correction=0)
        self.deviation.copy_(deviation.clamp(min=deviation.mean() / 2 + 1e-6))

    def before_fusion(self, regions: Memory) -> Memory:
        standard = regions.values.to(self.mean.dtype, copy=True).sub_(self.mean).mul_(1 / self.deviation)
        return Memory(self.norm(self.projection(self.dropout(standard))) if self.norm else standard, regions.mask)

    def after_fusion(self, regions: Memory) -> Memory:
        return regions if self.norm else Memory(self.dropout(self.projection(regions.values)), regions.mask)


def soft_alignment(similarities: Tensor, words: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
    """G / n for the regions, and its transpose over m for the words.

    similarities: (batch, regions, length); words and regions: True at the n and m real ones
    """
    real = similarities * words[:, None]
    return real / _count(words[:, None]), real.mT / _count(regions[:, None])


def hard_alignment(similarities: Tensor, words: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
    """Each region takes its most similar word, and each word the mean of the regions that took it.

    Ties go to the first word; a region whose row is all zero takes none.
    """
    best = similarities.masked_fill(~words[:, None], -torch.inf).argmax(dim=2, keepdim=True)
    aligned = (similarities * words[:, None]).ne(0).any(dim=2, keepdim=True)
    chosen = torch.zeros_like(similarities).scatter(2, best, aligned.to(similarities.dtype))
    return chosen, chosen.mT / _count(chosen.mT)


def _count(marks: Tensor) -> Tensor:
    return marks.sum(dim=2, keepdim=True).clamp(min=1)


ALIGNMENTS = {"soft": soft_alignment, "hard": hard_alignment}


class Concatenation(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(2 * width, width)

    def forward(self, message: Tensor, receiver: Tensor) -> Tensor:
        return self.projection(torch.cat([message, receiver], dim=-1))


class Enrichment(nn.Module):
    """r_i = fuse(T(weights_i . senders), receiver_i)"""

    def __init__(self, sender_width: int, receiver_width: int, fusion: str) -> None:
        super().__init__()
        self.transform = nn.Linear(sender_width, receiver_width, bias=False)
        self.bias = nn.Parameter(torch.full((receiver_width,), float(fusion == "multiply")))
        self.fuse: Callable[[Tensor, Tensor], Tensor] = (
            Concatenation(receiver_width) if fusion == "concat" else torch.add if fusion == "sum" else torch.mul
        )

    def forward(self, receivers: Memory, senders: Memory, weights: Tensor) -> Memory:
        """weights: (batch, receivers, senders). T is linear, so it runs on whichever side has fewer slots."""
        if weights.shape[2] < weights.shape[1]:
            messages = weights @ self.transform(senders.values)
        else:
            messages = self.transform(weights @ senders.values)
        return Memory(self.fuse(messages + self.bias, receivers.values), receivers.mask)
