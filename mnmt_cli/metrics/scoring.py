"""BLEU, chrF and TER through sacreBLEU, each with a signature."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sacrebleu import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from mnmt_cli.errors import DataError, MnmtError, UsageError
from mnmt_cli.metrics.protocols import multi30k_form, require_same_form
from mnmt_cli.streams import input_name, read_lines, require_equal_counts

MAX_LINE_BYTES = 10_000  # TER's time grows faster than the square of a line's length

# Each takes whether the text is already tokenised, and its language.
METRICS: dict[str, Callable[[bool, str], Metric]] = {
    "bleu": lambda tokenised, language: BLEU(
        lowercase=tokenised, tokenize="none" if tokenised else None, trg_lang=language, force=True
    ),
    "chrf": lambda tokenised, language: CHRF(lowercase=tokenised),
    "ter": lambda tokenised, language: TER(),
}


@dataclass(frozen=True)
class Score:
    score: float
    signature: str


def score_files(
    hypotheses: Path, references: Sequence[Path], metrics: Sequence[str], protocol: str, language: str
) -> dict[str, Score]:
    for name in metrics:
        if name not in METRICS:
            raise UsageError(f"no metric {name!r}; choose from {', '.join(METRICS)}")
    outputs, *wanted = (list(read_lines(path, MAX_LINE_BYTES)) for path in (hypotheses, *references))
    for path, lines in zip(references, wanted, strict=True):
        require_equal_counts(hypotheses, len(outputs), path, len(lines))
        if not any(line.strip() for line in lines):
            raise DataError(f"{input_name(path)}: has no text to score against")
        require_same_form((outputs, lines), (input_name(hypotheses), input_name(path)), protocol)
    tokenised = protocol == "multi30k"
    outputs, *wanted = (
        [multi30k_form(line, language) if tokenised else unicodedata.normalize("NFC", line) for line in lines]
        for lines in (outputs, *wanted)
    )
    label = f"protocol:{protocol}" + f"|lang:{language}" * tokenised
    scores = {}
    for name in metrics:
        try:
            metric = METRICS[name](tokenised, language)
        except RuntimeError as error:  # Japanese and Korean need extra packages
            raise MnmtError(" ".join(str(error).split())) from error
        scores[name] = Score(metric.corpus_score(outputs, wanted).score, f"{label}|{metric.get_signature()}")
    return scores
