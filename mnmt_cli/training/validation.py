"""Loss, and the scores of greedy translations, on the validation lines."""

from collections import defaultdict

import numpy as np
import torch

from mnmt_cli.batching import collate_sources, collate_targets
from mnmt_cli.core.model import Model
from mnmt_cli.metrics.meteor import Meteor, MeteorData
from mnmt_cli.metrics.scoring import Metric, Sacrebleu
from mnmt_cli.text.bpe import join_pieces
from mnmt_cli.training.data import TrainingData
from mnmt_cli.training.epochs import batches_by_length
from mnmt_cli.translation.chunks import full_chunks
from mnmt_cli.translation.decoding import search_lines


def validation_scores(model: Model, data: TrainingData) -> dict[str, dict[str, float]]:
    """BLEU, and METEOR if it decides when to stop, for each direction, on lower-cased Moses tokens."""
    split, rows = data.validation, defaultdict(list)
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for row, line in enumerate(split.entries["line"]):
        rows[split.pair(line).direction].append(row)
    for direction, chosen in rows.items():
        entries, vocabulary = split.entries[chosen], data.languages.text(direction).vocabulary
        outputs = [
            " ".join(join_pieces(vocabulary.decode(hypothesis.tokens))).lower()
            for chunk in full_chunks(source for source, _ in split.examples(entries))
            for hypothesis in search_lines(model, chunk, beam=1)
        ]
        references = [" ".join(join_pieces(split.pair(line).target)).lower() for line in entries["line"]]
        metrics: dict[str, Metric] = {"bleu": Sacrebleu("bleu", tokenised=True, language="")}
        if data.config.stop_metric == "meteor":
            metrics["meteor"] = Meteor(direction[1], MeteorData())
        for name, metric in metrics.items():
            counts = np.sum(metric.counts(outputs, [references]), axis=0)
            scores[name]["-".join(direction)] = round(metric.score(counts.tolist()), 2)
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
