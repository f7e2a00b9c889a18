"""The next token's distribution, as search asks about it: in full, or in a form that is faster on a CPU."""

from dataclasses import dataclass
from math import inf, log
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from mnmt_cli.text.vocabulary import CONTROLS

BLOCK = 16  # tokens that one maximum stands for
TILE = 512  # tokens computed at once, so that they stay in the cache
LANES = 16  # a product is much slower unless its columns are a multiple of this


class Scores(Protocol):
    @property
    def controls(self) -> Tensor:
        """Log-probabilities of the control symbols: (rows, controls)"""

    def candidates(self, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Other tokens, which include each sentence's `count` best once `totals` (sentences, rows each) are added.

        Returns their log-probabilities, rows within the sentence, and tokens, all (sentences, candidates).
        """


@dataclass(frozen=True)
class FullScores:
    log_probabilities: Tensor  # (rows, outputs)

    @property
    def controls(self) -> Tensor:
        return self.log_probabilities[:, : len(CONTROLS)]

    def candidates(self, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        words = self.log_probabilities[:, len(CONTROLS) :]
        scores, tokens = words.topk(min(count, words.shape[1]), dim=1)
        rows = torch.arange(totals.shape[1], device=totals.device).repeat_interleave(scores.shape[1])
        return scores.view(len(totals), -1), rows.expand(len(totals), -1), tokens.view(len(totals), -1) + len(CONTROLS)


class TiledScores:
    """Keeps only the normalisers and each block's maximum. The k best tokens lie in the k best blocks, whose
    logits are then computed again: the same result, for much less memory traffic.
    """

    def __init__(self, states: Tensor, weight: Tensor) -> None:
        self._states, self._words = states, weight[len(CONTROLS) :]
        columns = F.pad(states.T / log(2), (0, -len(states) % LANES)).contiguous()  # exp2 is twice as fast as exp
        parts, tile = self._words.split(TILE), columns.new_empty(TILE, columns.shape[1])
        sums, maxima = (
            columns.new_empty(len(parts), tile.shape[1]),
            columns.new_empty(len(parts), tile.numel() // BLOCK),
        )
        for part, part_sums, part_maxima in zip(parts, sums, maxima, strict=True):
            torch.mm(part, columns, out=tile[: len(part)]).exp2_()
            if len(part) < TILE:
                tile[len(part) :] = 0
            torch.sum(tile, dim=0, out=part_sums)
            torch.amax(tile.view(BLOCK, -1), dim=0, out=part_maxima)
        logits = F.linear(states, weight[: len(CONTROLS)])
        self.sums = sums.sum(dim=0)[: len(states)] + logits.exp().sum(dim=1)
        self.controls = logits - self.sums.log()[:, None]
        self._maxima = maxima.view(-1, tile.shape[1]).log_().T[: len(states)]  # (rows, blocks)

    def candidates(self, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        normalisers, blocks, stride = self.sums.log().view(totals.shape), self._maxima.shape[1], TILE // BLOCK
        bounds = (self._maxima + (totals - normalisers).view(-1, 1)).reshape(len(totals), -1)
        chosen = bounds.topk(min(count, bounds.shape[1]), dim=1).indices
        rows, block = chosen // blocks, chosen % blocks
        members = torch.arange(0, TILE, stride, device=totals.device)
        tokens = ((block // stride * TILE + block % stride)[..., None] + members).flatten(1)
        known, rows = tokens.clamp(max=len(self._words) - 1), rows.repeat_interleave(BLOCK, dim=1)
        logits = self._states.view(*totals.shape, -1) @ F.embedding(known, self._words).mT
        scores = logits.gather(1, rows[:, None])[:, 0] - normalisers.gather(1, rows)
        return scores.masked_fill_(known < tokens, -inf), rows, known + len(CONTROLS)


def softmax_scores(states: Tensor, weight: Tensor) -> Scores:
    """softmax(states weight^T). states: (rows, width); weight: (outputs, width)"""
    if (
        states.device.type == "cpu"
        and len(states) >= 3 * LANES
        and is_in_range((tiled := TiledScores(states, weight)).sums)
    ):
        return tiled
    return FullScores(F.linear(states, weight).log_softmax(dim=1))


def is_in_range(sums: Tensor) -> bool:
    """Whether exponentials of logits, with no maximum subtracted first, summed to something that float32 holds well."""
    least, most = sums.aminmax()
    return float(least) > 1e-15 and float(most) < 1e30
