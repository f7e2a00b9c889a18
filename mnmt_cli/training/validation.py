"""Loss and greedy BLEU on the validation lines."""

from collections import defaultdict

import torch
from sacrebleu import BLEU

from mnmt_cli.batching import collate_sources, collate_targets
from mnmt_cli.core.model import Model
from mnmt_cli.text.bpe import join_pieces
from mnmt_cli.training.data import TrainingData
from mnmt_cli.training.epochs import batches_by_length
from mnmt_cli.translation.chunks import full_chunks
from mnmt_cli.translation.decoding import search_lines


def validation_bleu(model: Model, data: TrainingData) -> dict[str, float]:
    """For each direction, on lower-cased Moses tokens."""
    split, rows, scores = data.validation, defaultdict(list), {}
    for row, line in enumerate(split.entries["line"]):
        rows[split.pair(line).direction].append(row)
    for direction, chosen in rows.items():
        entries, vocabulary = split.entries[chosen], data.languages.text(direction).vocabulary
        outputs = [
            " ".join(join_pieces(vocabulary.decode(hypothesis.tokens)))
            for chunk in full_chunks(source for source, _ in split.examples(entries))
            for hypothesis in search_lines(model, chunk, beam=1)
        ]
        references = [" ".join(join_pieces(split.pair(line).target)) for line in entries["line"]]
        bleu = BLEU(lowercase=True, tokenize="none", force=True).corpus_score(outputs, [references])
        scores["-".join(direction)] = round(float(bleu.score), 2)
    return scores


@torch.inference_mode()
def validation_loss(model: Model, data: TrainingData) -> float:
    """Cross-entropy for each target token, without smoothing."""
    total, tokens = 0.0, 0
    for batch in batches_by_length(data.validation.entries, data.config):
        lines, wanted = zip(*data.validation.examples(batch), strict=True)
        source, targets = collate_sources(lines, model.device), collate_targets(wanted, model.device)
        states = model.target_states(source, targets.previous, targets.places)
        total -= float(model.log_probabilities(source, states).gather(1, targets.wanted[:, None]).sum())
        tokens += len(states)
    return total / tokens
