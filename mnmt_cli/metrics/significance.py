"""Whether two systems differ, each with one run or several. A system's score is the mean of its runs' scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
AT_ONCE = 2_000_000  # lines drawn, over resamples and runs
TIE = 1e-9


@dataclass(frozen=True)
class Counted:
    """One metric's counts for each run of a system."""

    runs: Array  # (runs, lines, counts)
    score: Callable[[Sequence[float]], float]

    def scores(self, sums: Array) -> Array:
        """sums: (..., counts) -> (...)"""
        return np.reshape(list(map(self.score, sums.reshape(-1, sums.shape[-1]).tolist())), sums.shape[:-1])


@dataclass(frozen=True)
class Comparison:
    baseline_scores: list[float]
    system_scores: list[float]
    difference: float
    interval: tuple[float, float]  # 95%, over resampled lines
    p: float


def compare(baseline: Counted, system: Counted, test: str, samples: int, seed: int) -> Comparison:
    """Two-sided. Ties count against significance, so identical systems give p = 1."""
    random = np.random.default_rng(seed)
    scores = [side.scores(side.runs.sum(axis=1)) for side in (baseline, system)]
    observed = float(scores[1].mean() - scores[0].mean())
    if test == "moses":
        baseline, system = (Counted(np.concatenate(list(side.runs))[None], side.score) for side in (baseline, system))
    resampled = _bootstrap(baseline, system, samples, random)
    if test == "moses":
        joined = float(system.scores(system.runs.sum(axis=1))[0] - baseline.scores(baseline.runs.sum(axis=1))[0])
        p = np.mean(np.abs(resampled) - np.abs(resampled).mean() >= abs(joined) - TIE)
    else:
        chance = resampled - resampled.mean() if test == "bootstrap" else _shuffle(baseline, system, samples, random)
        p = (np.sum(np.abs(chance) >= abs(observed) - TIE) + 1) / (samples + 1)
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Comparison(scores[0].tolist(), scores[1].tolist(), observed, (low, high), float(p))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in stepped[order.argsort()]]


def _bootstrap(baseline: Counted, system: Counted, samples: int, random: np.random.Generator) -> Array:
    """Differences on lines drawn with replacement, the same lines for every run."""
    lines, differences = baseline.runs.shape[1], []
    for size in _sizes(samples, lines):
        drawn = random.integers(lines, size=(size, lines)) + lines * np.arange(size)[:, None]
        weights = np.bincount(drawn.ravel(), minlength=size * lines).reshape(size, lines).astype(float)
        first, second = (side.scores(weights @ side.runs).mean(axis=0) for side in (baseline, system))
        differences.append(second - first)
    return np.concatenate(differences)


def _shuffle(baseline: Counted, system: Counted, samples: int, random: np.random.Generator) -> Array:
    """Differences once each line's outputs are dealt at random among all the runs."""
    runs, differences = np.concatenate([baseline.runs, system.runs]), []
    count, lines, _ = runs.shape
    for size in _sizes(samples, count * lines):
        dealt = (
            random.random((count, size, lines), np.float32).argsort(axis=0) if count > 2 else _coin(random, size, lines)
        )
        sums = np.stack(
            [sum((takers == taker) @ run for takers, run in zip(dealt, runs, strict=True)) for taker in range(count)]
        )
        first, second = np.split(baseline.scores(sums), [len(baseline.runs)])
        differences.append(second.mean(axis=0) - first.mean(axis=0))
    return np.concatenate(differences)


def _coin(random: np.random.Generator, size: int, lines: int) -> NDArray[np.int64]:
    heads = random.integers(2, size=(size, lines))
    return np.stack([heads, 1 - heads])


def _sizes(samples: int, each: int) -> Iterator[int]:
    step = max(1, AT_ONCE // each)
    return (min(step, samples - start) for start in range(0, samples, step))
