"""A model's text processing: plain lines to pieces, and pieces back to plain lines."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from mnmt_cli.text.bpe import MARKER, Segmenter, word_spans
from mnmt_cli.text.copying import STAND_IN, set_aside
from mnmt_cli.text.moses import moses, tidy
from mnmt_cli.text.sentences import split_long, split_sentences
from mnmt_cli.text.vocabulary import COPIES, HIDDEN, Vocabulary

LONGEST_WORD = 64  # characters; a longer one is copied


@dataclass(frozen=True)
class Sentence:
    """Source pieces, and the text that each placeholder among them stands for."""

    pieces: list[str]
    copies: list[tuple[str, str]]


@dataclass(frozen=True)
class Word:
    text: str
    positions: range  # of the pieces that wrote it
    copied: bool = False


@dataclass(frozen=True)
class TextProcessing:
    """The source is always lower-cased, so that capitals translate as lower case does."""

    source_language: str
    target_language: str
    lowercase_target: bool
    bpe_codes: str
    source_pieces: list[str]
    target_pieces: list[str]
    known_words: list[str]  # the source words seen often enough to translate
    longest_sentence: int  # in source pieces

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.source_pieces, self.target_pieces)

    @cached_property
    def segment_source(self) -> Segmenter:
        return Segmenter(self.bpe_codes, self.source_pieces)

    def encode(self, line: str, hidden: Container[str] = ()) -> list[Sentence]:
        """The sentences of a plain line, with each lower-case word in `hidden` masked."""
        text, spans = set_aside(tidy(line), self._known, self._can_spell)
        copied = iter(spans)
        return [
            self._sentence(part, copied, hidden)
            for words in split_sentences(list(self._tokenise(text)))
            for part in split_long(words, lambda word: len(self._pieces_of(word)), self.longest_sentence)
        ]

    def decode(self, pieces: Sequence[str], source: Sentence) -> str:
        """A translation as plain text. Copied text goes in after detokenising, which could change it."""
        words = restore_words(pieces, source)
        text = moses(self.target_language).detokenise([COPIES[0] if word.copied else word.text for word in words])
        copies = [word.text for word in words if word.copied]
        return "".join(before + copy for before, copy in zip(text.split(COPIES[0]), [*copies, ""], strict=True))

    @cached_property
    def _known(self) -> set[str]:
        return set(self.known_words)

    @cached_property
    def _spellable(self) -> set[str]:
        return set(self.source_pieces)

    def _can_spell(self, word: str) -> bool:
        return len(word) <= LONGEST_WORD and self._spellable.issuperset(self.segment_source([word]))

    def _tokenise(self, text: str) -> Iterator[str]:
        for word in moses(self.source_language).tokenise(text):
            if STAND_IN in word:
                before, _, after = word.partition(STAND_IN)
                yield from filter(None, (before, STAND_IN, after))
                continue
            word = word.lower()
            # Moses leaves a full stop on its word when lower case follows, as if it were an abbreviation.
            glued = word.endswith(".") and len(word) > 3 and word[:-1].isalpha() and word not in self._known
            yield from (word[:-1], ".") if glued else (word,)

    def _pieces_of(self, word: str) -> list[str]:
        return self.segment_source([word]) if word != STAND_IN and self._can_spell(word) else [STAND_IN]

    def _sentence(self, words: list[str], copied: Iterator[str], hidden: Container[str]) -> Sentence:
        sentence = Sentence([], [])
        for word in words:
            text = next(copied) if word == STAND_IN else word
            if text.lower() in hidden:
                sentence.pieces.append(HIDDEN)
            elif (pieces := self._pieces_of(word)) != [STAND_IN]:
                sentence.pieces.extend(pieces)
            else:
                placeholder = COPIES[len(sentence.copies) % len(COPIES)]
                sentence.pieces.append(placeholder)
                sentence.copies.append((placeholder, text))
        return sentence


def restore_words(pieces: Sequence[str], source: Sentence) -> list[Word]:
    """A translation's words, with each copy placed exactly once. Those that the model left out go last."""
    waiting, words = list(source.copies), []
    # A placeholder is a word of its own, even after an unfinished one.
    closed = [piece.removesuffix(MARKER) if after in COPIES else piece for piece, after in pairwise([*pieces, ""])]
    for text, positions in word_spans(closed):
        if text not in COPIES:
            words.append(Word(text, positions))
        elif match := next((copy for copy in waiting if copy[0] == text), None):
            waiting.remove(match)
            words.append(Word(match[1], positions, copied=True))
    end = len(words) - (bool(words) and words[-1].text in (".", "!", "?"))
    return words[:end] + [Word(text, range(0), copied=True) for _, text in waiting] + words[end:]
