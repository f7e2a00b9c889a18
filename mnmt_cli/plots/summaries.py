"""Figures of many lines, words or epochs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from mnmt_cli.errors import DataError
from mnmt_cli.plots.canvas import new_figure

MARKERS, LABELS_EACH = "o^sDvP", 25
CURVES = {
    "train_loss": "training loss",
    "val_loss": "validation loss",
    "val_bleu": "validation BLEU",
    "val_meteor": "validation METEOR",
}


def tsne_figure(groups: Mapping[str, NDArray[Any]], labels: Mapping[str, Sequence[str]] | None = None) -> Figure:
    """One map of every group's vectors. A few of their `labels` are written where there is room."""
    from sklearn.manifold import TSNE

    vectors = np.concatenate(list(groups.values()))
    if len(np.unique(vectors, axis=0)) < 4:
        raise DataError("t-SNE needs at least four different vectors")
    mapper = TSNE(
        perplexity=min(30, (len(vectors) - 1) / 3), metric="cosine" if labels else "euclidean", random_state=0
    )
    points = mapper.fit_transform(vectors)
    figure = new_figure(*((5.5, 6.5) if labels else (3.6, 4)))
    axes, start, taken = figure.add_subplot(xticks=[], yticks=[]), 0, np.empty((0, 2))
    spots = (points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9) * (10, 36)  # in labels
    for number, (name, group) in enumerate(groups.items()):
        own = points[start : start + len(group)]
        axes.scatter(
            own[:, 0], own[:, 1], s=9, alpha=0.6, linewidths=0, marker=MARKERS[number % len(MARKERS)], label=name
        )
        written, ink = 0, np.array(to_rgb(f"C{number}")) * 0.7
        for label, point, spot in zip((labels or {}).get(name, ()), own, spots[start:], strict=False):
            if written < LABELS_EACH and not (np.abs(taken - spot) < 1).all(axis=1).any():
                taken = np.vstack([taken, spot])
                written += 1
                axes.annotate(label, point, xytext=(2, 2), textcoords="offset points", color=ink)
        start += len(group)
    figure.legend(loc="outside lower center", ncols=4, markerscale=2)
    return figure


def curve_figure(runs: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """runs: each one's metrics, an epoch each"""
    keys = [key for key in CURVES if any(key in epochs[0] for epochs in runs.values())]
    figure = new_figure(2.3 + 0.15 * (len(runs) // 4))
    for axes, key in zip(figure.subplots(1, len(keys), squeeze=False).flat, keys, strict=True):
        lines = [
            axes.plot(
                [e["epoch"] for e in epochs],
                [e.get(key, np.nan) for e in epochs],
                marker=MARKERS[n % len(MARKERS)],
                markersize=2.5,
            )[0]
            for n, epochs in enumerate(runs.values())
        ]
        axes.set(xlabel="epoch", ylabel=CURVES[key])
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(lines, [f" {name}" for name in runs], loc="outside lower center", ncols=4)
    return figure
