"""Search many lines, in batches of similar length."""

from collections.abc import Sequence

import torch

from mnmt_cli.batching import SourceLine, collate_sources, cut_batches
from mnmt_cli.core.model import Decoding, Model
from mnmt_cli.core.search import Hypothesis, beam_search
from mnmt_cli.text.vocabulary import CONTROLS, Vocabulary

BEAM_TOKENS = 10_000  # source tokens in a batch, times the beam


@torch.inference_mode()
def search_lines(model: Model, vocabulary: Vocabulary, lines: Sequence[SourceLine], beam: int) -> list[Hypothesis]:
    """The best hypothesis for each line, in the lines' order."""
    device = model.output_weight.device
    lengths = [len(line.tokens) + 1 for line in lines]
    order = sorted(range(len(lines)), key=lambda index: (lines[index].features is None, lengths[index]))
    found: dict[int, Hypothesis] = {}
    for batch in cut_batches(order, lengths, BEAM_TOKENS // beam):
        limits = [2 * lengths[index] + 10 for index in batch]
        banned = torch.zeros(len(batch), len(CONTROLS), dtype=torch.bool)
        for row, index in enumerate(batch):
            banned[row, vocabulary.banned_outputs(lines[index].tokens)] = True
        decoding = Decoding(model, collate_sources([lines[index] for index in batch], device), max(limits) + 1)
        hypotheses = beam_search(decoding, torch.tensor(limits, device=device), banned.to(device), beam)
        found.update(zip(batch, hypotheses, strict=True))
    return [found[index] for index in range(len(lines))]
