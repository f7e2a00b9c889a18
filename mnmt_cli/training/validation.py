"""Loss and greedy BLEU on the validation lines."""

import torch
from sacrebleu import BLEU

from mnmt_cli.batching import collate_sources, collate_targets
from mnmt_cli.core.model import Model
from mnmt_cli.text.bpe import join_pieces
from mnmt_cli.text.vocabulary import PAD
from mnmt_cli.training.data import TrainingData
from mnmt_cli.translation.decoding import search_lines


def validation_bleu(model: Model, data: TrainingData) -> float:
    """On lower-cased Moses tokens."""
    lines = [data.source_line(example) for _, example in data.validation]
    found = search_lines(model, data.vocabulary, lines, beam=1)
    outputs = [" ".join(join_pieces(data.vocabulary.decode(hypothesis.tokens))) for hypothesis in found]
    references = [" ".join(join_pieces(pair.target)) for pair, _ in data.validation]
    return float(BLEU(lowercase=True, tokenize="none", force=True).corpus_score(outputs, [references]).score)


@torch.inference_mode()
def validation_loss(model: Model, data: TrainingData) -> float:
    """Cross-entropy for each target token, without smoothing."""
    device = model.output_weight.device
    total, tokens = 0.0, 0
    for batch in data.batches([example for _, example in data.validation]):
        previous, wanted = collate_targets([example.target for example in batch], device)
        states = model(collate_sources([data.source_line(example) for example in batch], device), previous)
        real = wanted != PAD
        total -= float(model.log_probabilities(states[real]).gather(1, wanted[real][:, None]).sum())
        tokens += int(real.sum())
    return total / tokens
