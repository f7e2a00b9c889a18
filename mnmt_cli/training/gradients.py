"""A batch's gradient, accumulated over its parts: by this process's threads, or by several processes."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from mnmt_cli.batching import Targets
from mnmt_cli.core.dropout import seeded_dropout
from mnmt_cli.core.memory import Source
from mnmt_cli.core.model import Model
from mnmt_cli.runtime import share_cores
from mnmt_cli.settings import TrainingConfig
from mnmt_cli.training.group import Group
from mnmt_cli.training.loss import r_drop_loss, smoothed_cross_entropy


@dataclass(frozen=True)
class Part:
    """Some of a batch's lines. Dropout follows `seed`, so it does not matter who computes them."""

    source: Source
    targets: Targets
    seed: int
    weight: float  # of a token in the batch's mean loss; zero for a part that only keeps a process in step


class Objective(nn.Module):
    """A part's summed loss."""

    def __init__(self, model: Model, config: TrainingConfig, dtype: torch.dtype) -> None:
        super().__init__()
        self.model, self._smoothing, self._r_drop, self._dtype = model, config.label_smoothing, config.r_drop, dtype

    def forward(self, part: Part) -> Tensor:
        device = part.source.tokens.device
        plain = self._dtype == torch.float32 or self.model.config.is_recurrent  # a recurrence compounds rounding
        mixed = nullcontext() if plain else torch.autocast(device.type, self._dtype)
        with seeded_dropout(part.seed, device), mixed:
            states = self._states(part.source, part.targets)
        scored = states, self.model.output_weight(part.source), part.targets.wanted, self._smoothing
        if self._r_drop:
            return r_drop_loss(*scored, self._r_drop, self._dtype)
        return smoothed_cross_entropy(*scored, self._dtype)

    def _states(self, source: Source, targets: Targets) -> Tensor:
        if not self._r_drop:
            return self.model.target_states(source, targets.previous, targets.places)
        places = torch.stack([targets.places, targets.places + targets.previous.numel()], dim=1)
        states = self.model.target_states(source.twice(), targets.previous.repeat(2, 1), places.flatten())
        return states.unflatten(0, places.shape)


class LocalGradients:
    def __init__(self, objective: Objective, device: torch.device) -> None:
        self._objective, self._parameters, self._device = objective, list(objective.parameters()), device

    def __call__(self, parts: Sequence[Part]) -> Tensor:
        """Sets the parameters' gradients, and returns the summed loss and the count of tokens."""
        losses = []
        # Summed here and in order, so that the result does not depend on which thread finishes first.
        for loss, gradients in share_cores(self._differentiate, parts, len(parts), self._device):
            losses.append(loss)
            for parameter, gradient in zip(self._parameters, gradients, strict=True):
                if gradient is not None:
                    parameter.grad = gradient.contiguous() if parameter.grad is None else parameter.grad + gradient
        return _totals(losses, parts)

    def _differentiate(self, part: Part) -> tuple[Tensor, Sequence[Tensor | None]]:
        loss = self._objective(part)
        return loss.detach(), torch.autograd.grad(loss * part.weight, self._parameters, allow_unused=True)


class DistributedGradients:
    def __init__(self, objective: Objective, group: Group) -> None:
        # A batch without photos leaves the image path unused.
        optional = objective.model.config.uses_images
        self._objective = DistributedDataParallel(objective, find_unused_parameters=optional)
        self._processes = group.size

    def __call__(self, parts: Sequence[Part]) -> Tensor:
        losses = []
        for part in parts:
            with nullcontext() if part is parts[-1] else self._objective.no_sync():
                loss = self._objective(part)
                (loss * part.weight * self._processes).backward()  # torch averages over the processes
            losses.append(loss.detach() * bool(part.weight))
        totals = _totals(losses, parts)
        torch.distributed.all_reduce(totals)
        return totals


def _totals(losses: list[Tensor], parts: Sequence[Part]) -> Tensor:
    loss = torch.stack(losses).double().sum()
    return torch.stack([loss, torch.full_like(loss, sum(len(part.targets.wanted) for part in parts if part.weight))])
