"""All that a corpus or a model knows of its languages."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mnmt_cli.text.bpe import check_codes
from mnmt_cli.text.processing import TextProcessing
from mnmt_cli.text.vocabulary import Table
from mnmt_cli.versions import require_type

Direction = tuple[str, str]  # source language, target language


@dataclass(frozen=True)
class Languages:
    """Pieces and words are listed by language. The first direction is the default."""

    directions: list[Direction]
    language_codes: bool
    lowercase_target: bool
    bpe_codes: str
    source_pieces: dict[str, list[str]]
    target_pieces: dict[str, list[str]]
    known_words: dict[str, list[str]]
    frequent_words: dict[str, list[str]]  # a language may have no list
    longest_sentence: int

    @cached_property
    def table(self) -> Table:
        return Table(self.source_pieces, self.target_pieces, self.language_codes)

    def text(self, direction: Direction | None = None) -> TextProcessing:
        source, target = direction = direction or self.directions[0]
        if direction not in self._texts:
            self._texts[direction] = TextProcessing(
                source,
                target,
                self.bpe_codes,
                self.source_pieces[source],
                self.target_pieces[target],
                self.known_words[source],
                self.frequent_words.get(source, []),
                self.longest_sentence,
                self.table.vocabulary(source, target),
            )
        return self._texts[direction]

    def check(self) -> None:
        """Of what was read from a file, for `Format.parsing` to report."""
        require_type(self, Languages, "languages")
        check_codes(self.bpe_codes)
        if not self.directions or self.longest_sentence < 1:
            raise ValueError("it has no direction, or no longest sentence")
        for source, target in self.directions:
            if not (self.source_pieces.get(source) and self.target_pieces.get(target) and source in self.known_words):
                raise ValueError(f"it has no vocabulary from {source} to {target}")

    @cached_property
    def _texts(self) -> dict[Direction, TextProcessing]:
        return {}


def describe_directions(directions: Iterable[Direction]) -> str:
    return " or ".join(f"from {source} to {target}" for source, target in directions)


def from_one_direction(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 of the corpus and checkpoint formats had one source and one target language."""
    source, target = old["source_language"], old["target_language"]
    sides = {"source_pieces": source, "known_words": source, "target_pieces": target}
    kept = {key: value for key, value in old.items() if not key.endswith("_language")}
    listed = {key: {language: old[key]} for key, language in sides.items() if key in old}
    return kept | listed | {"directions": [(source, target)], "language_codes": False}


def without_frequent_words(old: dict[str, Any]) -> dict[str, Any]:
    """Version 2 did not list them, so only a word of one piece shows that it was frequent."""
    return old | {"frequent_words": {}}
