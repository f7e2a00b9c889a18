"""Models part-way through a batch, as search sees them. Each starts with one row for each sentence."""

from collections.abc import Sequence
from dataclasses import replace
from math import log
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mnmt_cli.core.memory import Source
from mnmt_cli.core.model import Model
from mnmt_cli.core.scores import FullScores, Scores, softmax_scores


class Decoding:
    def __init__(self, model: Model, source: Source) -> None:
        self._model, self._source, self._output_weight = model, source, model.output_weight(source)
        self._state: Any = model.decoder.start(*model.encode(source))
        self._position = 0

    def step(self, tokens: Tensor) -> Scores:
        return softmax_scores(self._advance(tokens), self._output_weight)

    def full_step(self, tokens: Tensor) -> Tensor:
        """The same step, as log-probabilities (rows, outputs)."""
        return F.linear(self._advance(tokens), self._output_weight).log_softmax(dim=1)

    def reorder(self, parents: Tensor) -> None:
        self._state.reorder(parents)

    def _advance(self, tokens: Tensor) -> Tensor:
        embedded = self._model.embed_target(self._source, tokens[:, None], self._position)[:, 0]
        self._position += 1
        return self._model.decoder.step(embedded, self._state)


class Guided:
    """Logits = text alone + guidance (with the photo - text alone), as in ZeroMMT."""

    def __init__(self, model: Model, source: Source) -> None:
        self._blind, self._seeing = Decoding(model, replace(source, regions=None)), Decoding(model, source)
        self._guidance = model.config.guidance

    def step(self, tokens: Tensor) -> Scores:
        return FullScores(self.full_step(tokens))

    def full_step(self, tokens: Tensor) -> Tensor:
        return _guide(self._blind.full_step(tokens), self._seeing.full_step(tokens), self._guidance)

    def reorder(self, parents: Tensor) -> None:
        self._blind.reorder(parents)
        self._seeing.reorder(parents)


def start_decoding(model: Model, source: Source) -> Decoding | Guided:
    return (Guided if _is_guided(model, source) else Decoding)(model, source)


def forced_decoding(model: Model, source: Source, previous: Tensor, places: Tensor) -> Tensor:
    """The log-probabilities (tokens, outputs) that search would meet along whole targets."""

    def scores(seen: Source) -> Tensor:
        return model.log_probabilities(seen, model.target_states(seen, previous, places))

    if not _is_guided(model, source):
        return scores(source)
    return _guide(scores(replace(source, regions=None)), scores(source), model.config.guidance)


def _is_guided(model: Model, source: Source) -> bool:
    return source.regions is not None and model.config.guidance != 1


def _guide(blind: Tensor, seeing: Tensor, guidance: float) -> Tensor:
    return blind.lerp(seeing, guidance).log_softmax(dim=1)


class Ensemble:
    """The mean of its members' probabilities."""

    def __init__(self, members: Sequence[Decoding | Guided]) -> None:
        self._members = members

    def step(self, tokens: Tensor) -> Scores:
        each = torch.stack([member.full_step(tokens) for member in self._members])
        return FullScores(each.logsumexp(dim=0) - log(len(each)))

    def reorder(self, parents: Tensor) -> None:
        for member in self._members:
            member.reorder(parents)
