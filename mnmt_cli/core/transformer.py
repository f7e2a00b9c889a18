"""The Transformer's encoder and its doubly attentive decoder (thesis 4.2.3)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mnmt_cli.config import ModelConfig
from mnmt_cli.core.attention import CrossAttention, History, ProjectedMemory, SelfAttention
from mnmt_cli.core.dropout import Dropout
from mnmt_cli.core.memory import Memory


def sinusoids(start: int, length: int, width: int, device: torch.device) -> Tensor:
    """(length, width) position signals."""
    rates = 10_000 ** -(torch.arange(0, width, 2, device=device) / width)
    angles = torch.arange(start, start + length, device=device)[:, None] * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


class Residual(nn.Module):
    """Pre-norm: x + f(norm(x)). Post-norm: norm(x + f(x))."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm_first = config.norm == "pre"
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, states: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        if self.norm_first:
            return states + self.dropout(sublayer(self.norm(states)))
        return self.norm(states + self.dropout(sublayer(states)))


def _feed_forward(config: ModelConfig) -> nn.Module:
    return nn.Sequential(
        nn.Linear(config.width, config.feed_forward), nn.ReLU(), nn.Linear(config.feed_forward, config.width)
    )


def _final_norm(config: ModelConfig) -> nn.Module:
    return nn.LayerNorm(config.width) if config.norm == "pre" else nn.Identity()


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention = SelfAttention(config.width, config.heads)
        self.feed_forward = _feed_forward(config)
        self.around_attention, self.around_feed_forward = Residual(config), Residual(config)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.around_attention(states, lambda inputs: self.attention(inputs, mask))
        return self.around_feed_forward(states, self.feed_forward)


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(config.layers))
        self.norm = _final_norm(config)

    def forward(self, states: Tensor, mask: Tensor) -> Memory:
        for layer in self.layers:
            states = layer(states, mask)
        return Memory(self.norm(states), mask)


@dataclass
class LayerState:
    """What one decoder layer attends to."""

    text: ProjectedMemory
    image: ProjectedMemory | None
    history: History | None

    def reorder(self, rows: Tensor, sentences: Tensor | None) -> None:
        if self.history:
            self.history.reorder(rows)
        if sentences is not None:
            self.text = self.text.select(sentences)
            self.image = self.image and self.image.select(sentences)


class DecoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.self_attention = SelfAttention(config.width, config.heads)
        self.text_attention = CrossAttention(config.width, config.heads)
        self.image_attention = CrossAttention(config.width, config.heads) if config.uses_images else None
        self.feed_forward = _feed_forward(config)
        self.around_self, self.around_cross, self.around_feed_forward = (Residual(config) for _ in range(3))

    def start(self, text: Memory, image: Memory | None, capacity: int) -> LayerState:
        return LayerState(
            self.text_attention.project(text),
            self.image_attention.project(image) if self.image_attention and image else None,
            History(capacity) if capacity else None,
        )

    def forward(self, states: Tensor, state: LayerState) -> Tensor:
        states = self.around_self(states, lambda inputs: self.self_attention(inputs, history=state.history))
        states = self.around_cross(states, lambda queries: self._context(queries, state))
        return self.around_feed_forward(states, self.feed_forward)

    def _context(self, queries: Tensor, state: LayerState) -> Tensor:
        """Both attentions take the same queries, and their contexts are summed."""
        text_context = self.text_attention(queries, state.text)
        if self.image_attention and state.image:
            return text_context + self.image_attention(queries, state.image)
        return text_context


class Decoder(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self._layers = [DecoderLayer(config) for _ in range(config.layers)]
        self.layers = nn.ModuleList(self._layers)
        self.norm = _final_norm(config)

    def start(self, text: Memory, image: Memory | None, capacity: int = 0) -> list[LayerState]:
        """With a capacity, the state takes that many tokens one at a time; without, a whole target at once."""
        return [layer.start(text, image, capacity) for layer in self._layers]

    def forward(self, states: Tensor, state: list[LayerState]) -> Tensor:
        for layer, layer_state in zip(self.layers, state, strict=True):
            states = layer(states, layer_state)
        return self.norm(states)

    def image_attentions(self) -> list[CrossAttention]:
        return [layer.image_attention for layer in self._layers if layer.image_attention]
