"""Label-smoothed cross-entropy, fused with the output layer."""

from typing import Any

import torch
from torch import Tensor

CHUNK = 256  # rows of logits held at once, so that they stay in the processor's cache


class _SmoothedCrossEntropy(torch.autograd.Function):
    """Takes both gradients in the forward pass, so that the logits are never stored.

    With e = smoothing and V outputs, the wanted distribution is (1 - e) one-hot + e / V. Its logits are linear
    in states and weight, so only the softmax term needs a matrix of V columns.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: Any) -> Tensor:
        wanted = (1 - smoothing) * weight[targets] + smoothing * weight.mean(dim=0)
        loss = -(states * wanted).sum()
        states_gradient = -wanted
        weight_gradient = (-smoothing / len(weight) * states.sum(dim=0)).repeat(len(weight), 1)
        weight_gradient.index_add_(0, targets, states, alpha=smoothing - 1)

        size = CHUNK if states.device.type == "cpu" else 16 * CHUNK
        weight = weight.to(dtype)
        for chunk, gradient in zip(states.to(dtype).split(size), states_gradient.split(size), strict=True):
            logits = chunk @ weight.T
            probabilities = logits.softmax(dim=1, dtype=torch.float32)
            loss += (logits.amax(dim=1) - probabilities.amax(dim=1).log()).sum()  # log-sum-exp
            gradient += probabilities.to(dtype) @ weight
            weight_gradient += probabilities.to(dtype).T @ chunk
        ctx.save_for_backward(states_gradient, weight_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, *scale: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, weight_gradient = ctx.saved_tensors
        return states_gradient * scale[0], weight_gradient * scale[0], None, None, None


def smoothed_cross_entropy(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: torch.dtype = torch.float32
) -> Tensor:
    """The summed loss. states: (tokens, width); weight: (outputs, width); matrix products run in `dtype`."""
    return _SmoothedCrossEntropy.apply(states.float(), weight, targets, smoothing, dtype)
