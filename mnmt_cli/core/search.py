"""Beam search over anything that can take a step and reorder itself."""

from dataclasses import dataclass
from math import inf
from typing import Protocol

import torch
from torch import Tensor

from mnmt_cli.text.vocabulary import END, START


class Stepper(Protocol):
    def step(self, tokens: Tensor) -> Tensor:
        """Each row's last token (rows,) -> log-probabilities of its next (rows, outputs)."""

    def reorder(self, parents: Tensor) -> None:
        """parents: (sentences left, beam), the rows that the next step's rows continue."""


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[int]  # without START and END
    score: float  # mean log-probability of the tokens and END


def beam_search(stepper: Stepper, limits: Tensor, banned: Tensor, beam: int) -> list[Hypothesis]:
    """The best hypothesis for each sentence, of one to `limits` tokens.

    limits: (sentences,); banned: (sentences, n), True for those of the first n tokens that may not be emitted.
    A sentence stops once `beam` hypotheses have ended and none still open has a better mean.
    """
    device = limits.device
    best = [Hypothesis([], -inf)] * len(limits)
    sentences = torch.arange(len(limits), device=device)
    prefixes = torch.full((len(limits), 1), START, device=device)  # (rows, length)
    totals = torch.zeros(len(limits), 1, device=device)  # (sentences, rows each)
    best_scores, ended = totals[:, 0] - inf, torch.zeros_like(limits)

    while len(sentences):
        length = prefixes.shape[1]
        first_rows = torch.arange(len(sentences), device=device)[:, None] * totals.shape[1]
        scores = stepper.step(prefixes[:, -1]).unflatten(0, totals.shape)  # (sentences, rows each, outputs)
        scores[..., : banned.shape[1]].masked_fill_(banned[sentences, None], -inf)
        end_totals = totals + scores[..., END] - (inf if length == 1 else 0)
        scores[..., END] = -inf
        totals, parents, tokens = _best_continuations(totals, scores, beam)

        # An ending counts if it ranks in the beam, among the other endings and the continuations.
        at_limit = limits[sentences] < length
        rank = (torch.cat([totals, end_totals], dim=1)[:, None] > end_totals[..., None]).sum(dim=2)
        ends = ((rank < beam) | at_limit[:, None]) & (end_totals > -inf)
        end_scores, end_rows = (end_totals.masked_fill(~ends, -inf) / length).max(dim=1)
        for index in (end_scores > best_scores).nonzero()[:, 0].tolist():
            row = first_rows[index, 0] + end_rows[index]
            best[int(sentences[index])] = Hypothesis(prefixes[row, 1:].tolist(), float(end_scores[index]))
        best_scores, ended = best_scores.maximum(end_scores), ended + ends.sum(dim=1)

        going = ~(at_limit | ((ended >= beam) & (best_scores >= totals[:, 0] / length)))
        parents = (parents + first_rows)[going]
        prefixes = torch.cat([prefixes[parents.flatten()], tokens[going].view(-1, 1)], dim=1)
        sentences, totals, best_scores, ended = sentences[going], totals[going], best_scores[going], ended[going]
        if len(sentences):
            stepper.reorder(parents)
    return best


def _best_continuations(totals: Tensor, scores: Tensor, beam: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's best totals, with the row and token of each; all (sentences, at most beam)."""
    row_scores, row_tokens = scores.topk(min(beam, scores.shape[2]), dim=2)
    candidates = (totals[..., None] + row_scores).flatten(1)
    best_totals, chosen = candidates.topk(min(beam, candidates.shape[1]), dim=1)
    return best_totals, chosen // row_scores.shape[2], row_tokens.flatten(1).gather(1, chosen)
