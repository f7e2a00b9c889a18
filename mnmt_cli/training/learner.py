"""A model, its optimisers and its moving average: what one update changes."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mnmt_cli.batching import SourceLine, collate_sources, collate_targets
from mnmt_cli.config import TrainingConfig
from mnmt_cli.core.model import Model
from mnmt_cli.runtime import has_fast_bfloat16
from mnmt_cli.text.vocabulary import PAD
from mnmt_cli.training.loss import smoothed_cross_entropy
from mnmt_cli.training.optimisers import build_optimisers, learning_rate


class Learner:
    def __init__(self, model: Model, config: TrainingConfig, device: torch.device) -> None:
        self.model, self._config, self._device = model.to(device).train(), config, device
        self.average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self._optimisers = build_optimisers(self.model, config)
        self._dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32

    def update(
        self, sources: Sequence[SourceLine], targets: Sequence[list[int]], step: int, share_done: float
    ) -> float:
        """Learn from one batch and return its summed loss. A batch that gives no finite gradient changes nothing."""
        loss = self._loss(sources, targets)
        self.model.zero_grad()
        (loss / sum(len(target) + 1 for target in targets)).backward()
        norm = torch.nn.utils.clip_grad_norm_(
            self.model.parameters(), self._config.clip_norm or torch.inf, foreach=True
        )
        if not (loss + norm).isfinite():
            raise FloatingPointError
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self._config, step, share_done)
            optimiser.step()
        self._move_average(step)
        return loss.item()

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Any]:
        return {"model": self.model, "average": self.average} | {type(o).__name__: o for o in self._optimisers}

    def _loss(self, sources: Sequence[SourceLine], targets: Sequence[list[int]]) -> Tensor:
        previous, wanted = collate_targets(targets, self._device)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            states = self.model(collate_sources(sources, self._device), previous)
        real = wanted != PAD
        smoothing = self._config.label_smoothing
        return smoothed_cross_entropy(states[real], self.model.output_weight, wanted[real], smoothing, self._dtype)

    @torch.no_grad()
    def _move_average(self, step: int) -> None:
        decay = min(self._config.average_decay, step / (step + 9))  # forget the first weights quickly
        for average, current in zip(self.average.parameters(), self.model.parameters(), strict=True):
            average.lerp_(current, 1 - decay)
