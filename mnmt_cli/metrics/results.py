"""The JSON of `score` and `signif`, gathered into a table's cells."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from statistics import fmean
from typing import Any

from mnmt_cli.errors import DataError
from mnmt_cli.metrics.scoring import LOWER_IS_BETTER, METRICS
from mnmt_cli.streams import STANDARD, input_name, read_lines

MAX_LINE_BYTES = 1 << 26
Column = tuple[str, str]  # test set, metric


@dataclass
class Cell:
    scores: list[float] = field(default_factory=list)  # one a run
    beats: list[str] = field(default_factory=list)  # the baselines that it is significantly better than


class Results:
    """Scores with one name and test set are runs of one system. Without a name, a file's name serves."""

    def __init__(self, paths: Sequence[Path], level: float) -> None:
        self.rows: dict[str, dict[Column, Cell]] = {}
        self.baselines: list[str] = []
        self.test = ""
        self._signatures: dict[Column, str] = {}
        records = [(path, record) for path in paths for record in _read_json(path)]
        stems = Counter(path.stem for path in paths)
        unnamed = {path: input_name(path) if stems[path.stem] > 1 or path == STANDARD else path.stem for path in paths}
        for comparing in (False, True):
            for path, record in records:
                try:
                    if ("p" in record) == comparing:
                        self._add_comparison(record, level) if comparing else self._add_scores(record, unnamed[path])
                except (KeyError, TypeError, ValueError, AttributeError) as error:
                    raise DataError(f"{input_name(path)}: not the JSON of score or signif ({error})") from error
        if not self.rows:
            raise DataError("no scores were given")

    @property
    def columns(self) -> list[Column]:
        sets = list(dict.fromkeys(test_set for test_set, _ in self._signatures))
        return sorted(self._signatures, key=lambda column: (sets.index(column[0]), METRICS.index(column[1])))

    def best(self, column: Column) -> float:
        means = [fmean(cells[column].scores) for cells in self.rows.values() if column in cells]
        return min(means) if column[1] in LOWER_IS_BETTER else max(means)

    def _add_scores(self, record: dict[str, Any], unnamed: str) -> None:
        if not (metrics := [name for name in METRICS if name in record]):
            raise ValueError("it names no metric")
        if "line" in record:
            raise ValueError("it scores single lines")
        for metric in metrics:
            cell = self._cell(record.get("name", unnamed), record.get("test_set"), metric, record[metric])
            if cell.scores and "name" not in record:
                raise DataError(f"{unnamed}: holds several systems' scores with no names; give score --name")
            cell.scores.append(_finite(record[metric]["score"]))

    def _add_comparison(self, record: dict[str, Any], level: float) -> None:
        metric, baseline = record["metric"], str(record["baseline"])
        METRICS.index(metric)
        for side in ("baseline", "system"):
            cell, scores = self._cell(record[side], record.get("test_set"), metric, record), record[f"{side}_scores"]
            cell.scores = cell.scores or list(map(_finite, scores))
            if abs(fmean(cell.scores) - fmean(scores)) > 1e-6:
                raise DataError(f"{record[side]}: signif compared other runs than those scored under that name")
        if self.test not in ("", record["test"]):
            raise DataError(f"a table takes one significance test, not {self.test} and {record['test']}")
        self.test = str(record["test"])
        self.baselines += [baseline] * (baseline not in self.baselines)
        if record["p_holm"] < level and (record["difference"] < 0) == (metric in LOWER_IS_BETTER):
            cell.beats += [baseline] * (baseline not in cell.beats)

    def _cell(self, name: object, test_set: object, metric: str, measured: dict[str, Any]) -> Cell:
        column, signature = (str(test_set or ""), metric), str(measured["signature"])
        if self._signatures.setdefault(column, signature) != signature:
            raise DataError(f"{name}: its {metric} is {signature}, but the column's is {self._signatures[column]}")
        return self.rows.setdefault(str(name), {}).setdefault(column, Cell())


def _finite(score: Any) -> float:
    if not isfinite(score):
        raise ValueError(f"a score is {score}")
    return float(score)


def _read_json(path: Path) -> Iterator[Any]:
    """Any run of objects and lists of objects, on one line each or spread over many."""
    text, place, space = "\n".join(read_lines(path, MAX_LINE_BYTES)), 0, re.compile(r"\s*")
    while (place := space.match(text, place).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, place = json.JSONDecoder().raw_decode(text, place)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{input_name(path)}: not JSON ({error}); give score and signif --json") from error
        yield from value if isinstance(value, list) else [value]
