"""Loss and greedy BLEU on the validation lines."""

import torch
from sacrebleu import BLEU

from mnmt_cli.batching import collate_sources, collate_targets
from mnmt_cli.core.model import Model
from mnmt_cli.text.bpe import join_pieces
from mnmt_cli.training.data import TrainingData
from mnmt_cli.training.epochs import batches_by_length
from mnmt_cli.translation.chunks import full_chunks
from mnmt_cli.translation.decoding import search_lines


def validation_bleu(model: Model, data: TrainingData) -> float:
    """On lower-cased Moses tokens."""
    split = data.validation
    outputs = [
        " ".join(join_pieces(data.vocabulary.decode(hypothesis.tokens)))
        for chunk in full_chunks(source for source, _ in split.examples(split.entries))
        for hypothesis in search_lines(model, data.vocabulary, chunk, beam=1)
    ]
    references = [" ".join(join_pieces(split.pairs[line].target)) for line in split.entries["line"]]
    return float(BLEU(lowercase=True, tokenize="none", force=True).corpus_score(outputs, [references]).score)


@torch.inference_mode()
def validation_loss(model: Model, data: TrainingData) -> float:
    """Cross-entropy for each target token, without smoothing."""
    device = model.output_weight.device
    total, tokens = 0.0, 0
    for batch in batches_by_length(data.validation.entries, data.config):
        lines, wanted = zip(*data.validation.examples(batch), strict=True)
        targets = collate_targets(wanted, device)
        states = model.target_states(collate_sources(lines, device), targets.previous, targets.places)
        total -= float(model.log_probabilities(states).gather(1, targets.wanted[:, None]).sum())
        tokens += len(states)
    return total / tokens
