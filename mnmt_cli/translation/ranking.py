"""A line's score and its next best translations, from those of its sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import product
from math import isfinite

from mnmt_cli.backends.protocol import TranslatedSentence


@dataclass(frozen=True)
class Wording:
    """A translation of each of some sentences, one after another."""

    sentences: tuple[TranslatedSentence, ...] = ()

    @cached_property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    @cached_property
    def log_probability(self) -> float:
        return sum(sentence.score * sentence.tokens for sentence in self.sentences)

    @cached_property
    def tokens(self) -> int:
        return sum(sentence.tokens for sentence in self.sentences)

    @property
    def score(self) -> float:
        return self.log_probability / (self.tokens or 1)

    @property
    def shown_score(self) -> float | None:
        """None if no model was needed."""
        return round(self.score, 4) + 0.0 if self.tokens and isfinite(self.score) else None


def best_wordings(options: Sequence[Sequence[TranslatedSentence]], count: int) -> list[Wording]:
    """The `count` best ways to take one option for each sentence. Different tokens that spell one text count once."""
    wordings = [Wording()]
    for own in options:
        wordings = _best_distinct((Wording((*one.sentences, last)) for one, last in product(wordings, own)), count)
    return wordings


def _best_distinct(wordings: Iterable[Wording], count: int) -> list[Wording]:
    best_of_text = {one.text: one for one in sorted(wordings, key=lambda one: one.score)}
    return nlargest(count, best_of_text.values(), key=lambda one: one.score)
