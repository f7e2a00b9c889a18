"""Label-smoothed cross-entropy, fused with the output layer."""

from math import log
from typing import Any

import torch
from torch import Tensor

from mnmt_cli.core.scores import is_in_range

CHUNK = 256  # tokens whose logits are held at once, so that they stay in the processor's cache
TILE = 256  # outputs computed at once, so that they stay in its smaller one


class _SmoothedCrossEntropy(torch.autograd.Function):
    """Takes both gradients in the forward pass, so that the logits are never stored.

    With e = smoothing and V outputs, the wanted distribution is (1 - e) one-hot + e / V. Its logits are linear
    in states and weight, so only the softmax term needs a matrix of V rows.
    """

    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: Any) -> Tensor:
        wanted = (1 - smoothing) * weight.index_select(0, targets) + smoothing * weight.mean(dim=0)
        loss = -(states * wanted).sum()
        states_gradient = -wanted
        weight_gradient = (-smoothing / len(weight) * states.sum(dim=0)).repeat(len(weight), 1)
        weight_gradient.index_add_(0, targets, states, alpha=smoothing - 1)

        on_cpu, weight = states.device.type == "cpu", weight.to(dtype)
        size = CHUNK if on_cpu else 16 * CHUNK
        buffer = states.new_empty(len(weight) * size) if on_cpu and dtype == torch.float32 else None
        for chunk, gradient in zip(states.split(size), states_gradient.split(size), strict=True):
            odds, sums, log_sums = _odds(chunk, weight, buffer)
            loss += log_sums.sum()
            gradient.addcdiv_(odds.T @ weight, sums[:, None])
            if dtype == torch.float32:
                weight_gradient.addmm_(odds, chunk / sums[:, None])
            else:
                weight_gradient += odds @ (chunk / sums[:, None]).to(dtype)
        ctx.save_for_backward(states_gradient, weight_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, *scale: Tensor) -> tuple[Tensor | None, ...]:
        states_gradient, weight_gradient = ctx.saved_tensors
        return states_gradient * scale[0], weight_gradient * scale[0], None, None, None


def _odds(states: Tensor, weight: Tensor, buffer: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """Softmax as odds (outputs, tokens) over their sums (tokens,), and the logits' log-sum-exp."""
    if buffer is not None:  # finding and subtracting the maximum would cost two more passes
        odds, columns = buffer[: len(weight) * len(states)].view(len(weight), -1), states.T.contiguous() / log(2)
        tiles = zip(weight.split(TILE), odds.split(TILE), strict=True)
        sums = torch.stack([torch.mm(part, columns, out=tile).exp2_().sum(dim=0) for part, tile in tiles]).sum(dim=0)
        if is_in_range(sums):
            return odds, sums, sums.log()
    logits = (weight @ states.to(weight.dtype).T).float()
    highest = logits.amax(dim=0)
    sums = logits.sub_(highest).exp_().sum(dim=0)
    return logits.to(weight.dtype), sums, sums.log() + highest


def smoothed_cross_entropy(
    states: Tensor, weight: Tensor, targets: Tensor, smoothing: float, dtype: torch.dtype = torch.float32
) -> Tensor:
    """The summed loss. states: (tokens, width); weight: (outputs, width); matrix products run in `dtype`."""
    return _SmoothedCrossEntropy.apply(states.float(), weight, targets, smoothing, dtype)
