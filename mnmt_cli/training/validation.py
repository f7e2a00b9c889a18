"""Scores of a model's translations of the validation lines."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mnmt_cli.corpus.folder import Pair
from mnmt_cli.errors import UsageError
from mnmt_cli.metrics.meteor import LANGUAGES, Meteor, MeteorData
from mnmt_cli.metrics.scoring import Metric, Sacrebleu
from mnmt_cli.text.languages import Direction
from mnmt_cli.training.epochs import Entries


class Translated(NamedTuple):
    """Each line is a list of Moses tokens."""

    direction: Direction
    outputs: list[list[str]]
    references: list[list[str]]


def by_direction(entries: Entries, pair: Callable[[int], Pair]) -> dict[Direction, Entries]:
    rows = defaultdict(list)
    for row, line in enumerate(entries["line"]):
        rows[pair(line).direction].append(row)
    return {direction: entries[chosen] for direction, chosen in rows.items()}


def require_metric(stop_metric: str, directions: Iterable[Direction]) -> None:
    if stop_metric == "meteor" and any(target not in LANGUAGES for _, target in directions):
        raise UsageError(f"METEOR has only {', '.join(LANGUAGES)}; give --set stop_metric=bleu")


def score_translations(translated: Iterable[Translated], stop_metric: str) -> dict[str, dict[str, float]]:
    """BLEU, and METEOR if it decides when to stop, for each direction, in lower case."""
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for direction, *sides in translated:
        outputs, references = ([" ".join(words).lower() for words in lines] for lines in sides)
        metrics: dict[str, Metric] = {"bleu": Sacrebleu("bleu", tokenised=True, language="")}
        if stop_metric == "meteor":
            metrics["meteor"] = Meteor(direction[1], MeteorData())
        for name, metric in metrics.items():
            counts = np.sum(metric.counts(outputs, [references]), axis=0)
            scores[name]["-".join(direction)] = round(metric.score(counts.tolist()), 2)
    return scores
