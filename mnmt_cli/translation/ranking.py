"""A line's score and its next best translations, from those of its sentences."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import product
from math import isfinite
from typing import NamedTuple

from mnmt_cli.core.search import Hypothesis
from mnmt_cli.formats.records import Candidate
from mnmt_cli.text.processing import TextProcessing
from mnmt_cli.translation.tracing import Written

SPARE_HYPOTHESES = 2  # different pieces can spell the same text


class _Wording(NamedTuple):
    """Of some sentences, one after another."""

    text: str
    log_probability: float = 0.0
    tokens: int = 0

    @property
    def score(self) -> float:
        return self.log_probability / (self.tokens or 1)

    def then(self, other: "_Wording") -> "_Wording":
        total = self.log_probability + other.log_probability
        return _Wording(f"{self.text} {other.text}", total, self.tokens + other.tokens)

    def candidate(self) -> Candidate:
        return Candidate(self.text, round(self.score, 4) + 0.0 if self.tokens and isfinite(self.score) else None)


def rank(
    text: TextProcessing, translation: str, sentences: Sequence[Written], others: Iterator[list[Hypothesis]], count: int
) -> list[Candidate]:
    """If `count` is over one, takes a list from `others` for each sentence with words. None outranks `translation`."""
    best = _Wording(translation, *_totals(one.best for one in sentences if one.source.has_words))
    wordings: list[_Wording] = []
    for one in sentences if count > 1 else ():
        own = _wordings(text, one, others)
        joined = [before.then(after) for before, after in product(wordings, own)] if wordings else own
        wordings = _best_distinct(joined, count + SPARE_HYPOTHESES)
    rest = [one for one in wordings if one.text != translation and one.score <= best.score]
    return [one.candidate() for one in (best, *rest)][:count]


def _wordings(text: TextProcessing, sentence: Written, others: Iterator[list[Hypothesis]]) -> list[_Wording]:
    if not sentence.source.has_words:
        return [_Wording(text.decode(sentence.pieces, sentence.source))]
    found = [sentence.best, *(other for other in next(others) if other.score <= sentence.best.score)]
    return [
        _Wording(text.decode(text.vocabulary.decode(one.tokens), sentence.source), *_totals([one])) for one in found
    ]


def _totals(hypotheses: Iterable[Hypothesis]) -> tuple[float, int]:
    """Their log-probability, and the number of tokens that it is of."""
    each = [(one.score, len(one.tokens) + 1) for one in hypotheses]
    return sum(score * tokens for score, tokens in each), sum(tokens for _, tokens in each)


def _best_distinct(wordings: Iterable[_Wording], count: int) -> list[_Wording]:
    best_of_text = {one.text: one for one in sorted(wordings, key=lambda one: one.score)}
    return nlargest(count, best_of_text.values(), key=lambda one: one.score)
