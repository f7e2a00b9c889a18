"""Lines to padded tensors, in batches of similar length."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mnmt_cli.core.memory import Memory, Source
from mnmt_cli.text.vocabulary import END, PAD, START


@dataclass(frozen=True, slots=True)
class SourceLine:
    tokens: Sequence[int]  # without END
    features: NDArray[np.float16] | None = None  # (regions, width)
    similarities: NDArray[np.float16] | None = None  # (regions or more, tokens)


def cut_batches(order: Iterable[int], lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Runs of `order` that hold at most `max_tokens` once padded, or one line."""
    batch: list[int] = []
    longest = 0
    for index in order:
        longest = max(longest, lengths[index])
        if batch and longest * (len(batch) + 1) > max_tokens:
            yield batch
            batch, longest = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (longest - len(row))] for row in rows]).to(device)


def collate_targets(targets: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The decoder's input, and the tokens that it should predict."""
    return pad([[START, *target] for target in targets], device), pad([[*target, END] for target in targets], device)


def collate_sources(lines: Sequence[SourceLine], device: torch.device) -> Source:
    tokens = pad([[*line.tokens, END] for line in lines], device)
    shapes = [line.features.shape for line in lines if line.features is not None and len(line.features)]
    if not shapes:
        return Source(tokens, tokens != PAD)
    slots, width = max(shapes)
    features = np.zeros((len(lines), slots, width), np.float16)
    mask = np.zeros((len(lines), slots), bool)
    similarities = np.zeros((len(lines), slots, tokens.shape[1]), np.float32)
    for row, line in enumerate(lines):
        if line.features is not None:
            count = len(line.features)
            features[row, :count], mask[row, :count] = line.features, True
            if line.similarities is not None:
                similarities[row, :count, : len(line.tokens)] = line.similarities[:count]
    regions = Memory(torch.from_numpy(features).to(device).float(), torch.from_numpy(mask).to(device))
    return Source(tokens, tokens != PAD, regions, torch.from_numpy(similarities).to(device))
