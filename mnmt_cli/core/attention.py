"""Multi-head attention, and the keys and values that decoding keeps between steps."""

from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mnmt_cli.core.memory import Memory


def _split_heads(values: Tensor, parts: int, heads: int) -> Tensor:
    """(batch, length, parts * width) -> (parts, batch, heads, length, width / heads)"""
    return values.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4)


def _merge_heads(values: Tensor) -> Tensor:
    return values.transpose(1, 2).flatten(2)


class History:
    """One layer's keys and values for the tokens decoded so far."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._length = capacity, 0
        self._buffer: Tensor  # (2, rows, heads, capacity, head width)

    def append(self, step: Tensor) -> Tensor:
        if self._length == 0:
            self._buffer = step.new_empty(*step.shape[:3], self._capacity, step.shape[4])
        self._buffer[:, :, :, self._length] = step[:, :, :, 0]
        self._length += 1
        return self._buffer[:, :, :, : self._length]

    def reorder(self, rows: Tensor) -> None:
        filled = self._buffer[:, rows, :, : self._length]
        if len(rows) > self._buffer.shape[1]:
            self._buffer = filled.new_empty(2, len(rows), *self._buffer.shape[2:])
        self._buffer = self._buffer[:, : len(rows)]
        self._buffer[:, :, :, : self._length] = filled


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)

    def forward(self, states: Tensor, mask: Tensor | None = None, history: History | None = None) -> Tensor:
        """Over the `mask`ed sentence; or, with none, over earlier positions, which `history` may hold."""
        projected = _split_heads(self.query_key_value(states), 3, self.heads)
        if history is None:
            queries, keys, values = projected.unbind()
        else:
            queries, (keys, values) = projected[0], history.append(projected[1:]).unbind()
        visible = None if mask is None else mask[:, None, None]
        causal = mask is None and history is None
        return self.output(
            _merge_heads(F.scaled_dot_product_attention(queries, keys, values, visible, is_causal=causal))
        )


@dataclass(frozen=True)
class ProjectedMemory:
    keys: Tensor  # (batch, heads, slots, head width)
    values: Tensor
    visible: Tensor  # (batch, 1, 1, slots); all True for an empty memory, so that softmax is defined
    present: Tensor  # (batch, 1, 1), False for an empty memory

    def select(self, rows: Tensor) -> Self:
        return type(self)(self.keys[rows], self.values[rows], self.visible[rows], self.present[rows])


class CrossAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def project(self, memory: Memory) -> ProjectedMemory:
        keys, values = _split_heads(self.key_value(memory.values), 2, self.heads).unbind()
        present = memory.mask.any(dim=1)[:, None, None]
        return ProjectedMemory(keys, values, (memory.mask[:, None] | ~present)[:, None], present)

    def forward(self, states: Tensor, memory: ProjectedMemory) -> Tensor:
        """The context for each state; zero where the memory is empty."""
        context = F.scaled_dot_product_attention(
            self._queries(states, memory), memory.keys, memory.values, memory.visible
        )
        return (self.output(_merge_heads(context)) * memory.present).view(states.shape)

    def weights(self, states: Tensor, memory: ProjectedMemory) -> Tensor:
        """softmax(q k / sqrt(head width)), as (batch, heads, length, slots)."""
        scores = self._queries(states, memory) @ memory.keys.mT * memory.keys.shape[-1] ** -0.5
        return scores.masked_fill(~memory.visible, -torch.inf).softmax(dim=-1) * memory.present[:, None]

    def _queries(self, states: Tensor, memory: ProjectedMemory) -> Tensor:
        # A sentence's hypotheses become its query positions, so they share one copy of the memory.
        queries = self.query(states).view(len(memory.keys), -1, states.shape[-1])
        return _split_heads(queries, 1, self.heads).squeeze(0)
