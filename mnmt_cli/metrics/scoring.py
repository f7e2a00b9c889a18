"""A metric is counts for each line and a function of their sum, so resampling lines is indexing."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from mnmt_cli.errors import DataError, MnmtError, UsageError
from mnmt_cli.metrics.meteor import Meteor, MeteorData
from mnmt_cli.metrics.protocols import multi30k_form, require_same_form
from mnmt_cli.streams import input_name, read_lines, require_equal_counts

MAX_LINE_BYTES = 10_000  # TER's time grows faster than the square of a line's length
METRICS, LOWER_IS_BETTER = ("bleu", "meteor", "chrf", "ter"), {"ter"}
Counts = NDArray[np.float64]  # (lines, counts)


class Metric(Protocol):
    @property
    def signature(self) -> str: ...

    def counts(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[list[float]]: ...

    def score(self, counts: Sequence[float]) -> float:
        """Of summed counts, from 0 to 100."""


class Sacrebleu:
    """BLEU, chrF or TER. For single lines, BLEU leaves out the n-gram orders that a line is too short for."""

    def __init__(self, name: str, tokenised: bool, language: str, for_lines: bool = False) -> None:
        from sacrebleu import BLEU, CHRF, TER

        try:
            bleu = {"tokenize": "none" if tokenised else None, "trg_lang": language, "effective_order": for_lines}
            self._metric = (
                BLEU(lowercase=tokenised, force=True, **bleu)  # type: ignore[arg-type]
                if name == "bleu"
                else CHRF(lowercase=tokenised)
                if name == "chrf"
                else TER()
            )
        except RuntimeError as error:  # Japanese and Korean need extra packages
            raise MnmtError(" ".join(str(error).split())) from error

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())

    def counts(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[list[float]]:
        return list(self._metric._extract_corpus_statistics(hypotheses, references))

    def score(self, counts: Sequence[float]) -> float:
        return float(self._metric._compute_score_from_stats(list(counts)).score)  # type: ignore[arg-type]


class Scorer:
    """Scores any number of outputs against one set of references."""

    def __init__(
        self,
        references: Sequence[Path],
        metrics: Sequence[str],
        protocol: str,
        language: str,
        meteor: MeteorData,
        for_lines: bool = False,
    ) -> None:
        for name in metrics:
            if name not in METRICS:
                raise UsageError(f"no metric {name!r}; choose from {', '.join(METRICS)}")
        self._protocol, self._language, self._paths = protocol, language, references
        self.metrics: dict[str, Metric] = {
            name: Meteor(language, meteor)
            if name == "meteor"
            else Sacrebleu(name, protocol == "multi30k", language, for_lines)
            for name in metrics
        }
        self._references = [list(read_lines(path, MAX_LINE_BYTES)) for path in references]
        self._forms: dict[tuple[str, bool], str] = {}

    def counts(self, hypotheses: Path) -> dict[str, Counts]:
        outputs = list(read_lines(hypotheses, MAX_LINE_BYTES))
        for path, lines in zip(self._paths, self._references, strict=True):
            require_equal_counts(hypotheses, len(outputs), path, len(lines))
            if not any(line.strip() for line in lines):
                raise DataError(f"{input_name(path)}: has no text to score against")
            require_same_form((outputs, lines), (input_name(hypotheses), input_name(path)), self._protocol)
        found = {}
        for name, metric in self.metrics.items():
            given, *wanted = ([self._form(line, name) for line in lines] for lines in (outputs, *self._references))
            found[name] = np.array(metric.counts(given, wanted), np.float64)
        return found

    def signature(self, name: str) -> str:
        """Once something has been counted."""
        if name == "meteor":
            return f"protocol:multi30k|lang:{self._language}|nrefs:{len(self._paths)}|{self.metrics[name].signature}"
        language = f"|lang:{self._language}" * (self._protocol == "multi30k")
        return f"protocol:{self._protocol}{language}|{self.metrics[name].signature}"

    def _form(self, line: str, metric: str) -> str:
        """METEOR always takes lower-case tokens."""
        key = line, self._protocol == "multi30k" or metric == "meteor"
        if key not in self._forms:
            self._forms[key] = multi30k_form(line, self._language) if key[1] else unicodedata.normalize("NFC", line)
        return self._forms[key]


@dataclass(frozen=True)
class Counted:
    """One metric's counts for each run of a system."""

    runs: NDArray[np.float64]  # (runs, lines, counts)
    score: Callable[[Sequence[float]], float]

    def scores(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """sums: (..., counts) -> (...)"""
        return np.reshape(list(map(self.score, sums.reshape(-1, sums.shape[-1]).tolist())), sums.shape[:-1])
