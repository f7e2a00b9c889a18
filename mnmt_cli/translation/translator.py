"""Captions and their photos to translations."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from mnmt_cli.batching import SourceLine, collate_sources, collate_targets
from mnmt_cli.checkpoint import Checkpoint
from mnmt_cli.core.search import Hypothesis
from mnmt_cli.formats.photos import Photo
from mnmt_cli.formats.regions import Regions
from mnmt_cli.formats.traces import Trace, TracedPhoto, TracedWord
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.processing import Sentence, restore_words
from mnmt_cli.translation.decoding import search_lines
from mnmt_cli.translation.region_sources import RegionSource
from mnmt_cli.wra.aligner import Aligner

Searched = tuple[Sentence, SourceLine, Hypothesis]


@dataclass(frozen=True)
class Record:
    number: int
    text: str
    photo: Photo | None


@dataclass(frozen=True)
class Translation:
    record: Record
    text: str
    regions: Regions | None
    sentences: list[Searched]


class Translator:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: torch.device,
        region_source: RegionSource | None = None,
        beam: int = 5,
        hidden_words: Container[str] = (),
        direction: Direction | None = None,
    ) -> None:
        self._text, self._model, self._device = checkpoint.languages.text(direction), checkpoint.model(device), device
        self._align = checkpoint.vectors and Aligner(checkpoint.vectors, checkpoint.languages, direction)
        self._region_source, self._beam, self._hidden_words = region_source, beam, hidden_words

    def translate(self, records: Sequence[Record]) -> list[Translation]:
        encoded = [self._text.encode(record.text, self._hidden_words) for record in records]
        photos = [record.photo if sentences else None for record, sentences in zip(records, encoded, strict=True)]
        rows = list(zip(records, encoded, self._regions(photos), strict=True))
        searches = iter(self._search([(sentence, regions) for _, sentences, regions in rows for sentence in sentences]))
        translations = []
        for record, sentences, regions in rows:
            searched = list(islice(searches, len(sentences)))
            text = " ".join(self._text.decode(self._pieces(sentence, best), sentence) for sentence, _, best in searched)
            translations.append(Translation(record, text, regions, searched))
        return translations

    def trace(self, translation: Translation) -> Trace:
        record, regions, photo = translation.record, translation.regions, None
        if record.photo and regions and self._region_source:
            path = str(record.photo.path.absolute()) if record.photo.path else None
            digest = self._region_source.digest(record.photo)
            photo = TracedPhoto(record.photo.name, path, digest, regions.boxes, regions.concepts, regions.scores)
        return Trace(
            record.number,
            self._text.source_language,
            self._text.target_language,
            record.text,
            translation.text,
            round(sum(best.score * (len(best.tokens) + 1) for _, _, best in translation.sentences), 4),
            [word for searched in translation.sentences for word in self._traced_words(*searched)],
            photo,
        )

    def _regions(self, photos: Sequence[Photo | None]) -> list[Regions | None]:
        if self._region_source is None:
            return [None] * len(photos)
        found = iter(self._region_source.regions([photo for photo in photos if photo]))
        return [next(found) if photo else None for photo in photos]

    def _search(self, sentences: Sequence[tuple[Sentence, Regions | None]]) -> list[Searched]:
        lines = [(sentence, self._source_line(sentence, regions)) for sentence, regions in sentences]
        worded = [line for sentence, line in lines if sentence.has_words]
        found = iter(search_lines(self._model, worded, self._beam))
        return [
            (sentence, line, next(found) if sentence.has_words else Hypothesis([], 0.0)) for sentence, line in lines
        ]

    def _source_line(self, sentence: Sentence, regions: Regions | None) -> SourceLine:
        vocabulary = self._text.vocabulary
        similarities = self._align(regions.concepts, sentence.pieces) if regions and self._align else None
        features = regions.features if regions else None
        return SourceLine(vocabulary.encode(sentence.pieces), features, similarities, vocabulary.target)

    def _pieces(self, sentence: Sentence, best: Hypothesis) -> list[str]:
        return self._text.vocabulary.decode(best.tokens) if sentence.has_words else sentence.pieces

    @torch.inference_mode()
    def _traced_words(self, sentence: Sentence, line: SourceLine, best: Hypothesis) -> Iterator[TracedWord]:
        """A word's attention is the mean over the steps that wrote its pieces."""
        source = collate_sources([line], self._device)
        attention = torch.zeros(0, 0 if line.features is None else len(line.features))
        if source.regions and sentence.has_words:
            attention = self._model.image_attention(source, collate_targets([best.tokens], self._device).previous)[0]
        for word in restore_words(self._pieces(sentence, best), sentence):
            weights = attention[word.positions.start : word.positions.stop].mean(dim=0).nan_to_num()
            yield TracedWord(word.text, weights.double().round(decimals=4).tolist())
