"""Captions and their photos to translations."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from mnmt_cli.batching import SourceLine
from mnmt_cli.checkpoint import Checkpoint
from mnmt_cli.core.search import Hypothesis
from mnmt_cli.formats.photos import Photo
from mnmt_cli.formats.records import Candidate
from mnmt_cli.formats.regions import Regions
from mnmt_cli.formats.traces import Trace, TracedPhoto
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.processing import Sentence
from mnmt_cli.translation.decoding import search_together, search_widely
from mnmt_cli.translation.members import Member
from mnmt_cli.translation.ranking import SPARE_HYPOTHESES, rank
from mnmt_cli.translation.region_sources import RegionSource
from mnmt_cli.translation.tracing import Written, trace_sentences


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
    sentences: list[Written]


class Translator:
    """Several checkpoints are an ensemble."""

    def __init__(
        self,
        checkpoints: Sequence[Checkpoint],
        device: torch.device,
        region_source: RegionSource | None = None,
        beam: int = 5,
        hidden_words: Container[str] = (),
        direction: Direction | None = None,
    ) -> None:
        self._text = checkpoints[0].languages.text(direction)
        self._members = [Member(checkpoint, device, direction) for checkpoint in checkpoints]
        self._region_source, self._beam, self._hidden_words = region_source, beam, hidden_words

    def translate(self, records: Sequence[Record]) -> list[Translation]:
        encoded = [self._text.encode(record.text, self._hidden_words) for record in records]
        photos = [record.photo if sentences else None for record, sentences in zip(records, encoded, strict=True)]
        rows = list(zip(records, encoded, self._regions(photos), strict=True))
        searches = iter(self._search([(sentence, regions) for _, sentences, regions in rows for sentence in sentences]))
        translations = []
        for record, sentences, regions in rows:
            written = list(islice(searches, len(sentences)))
            text = " ".join(self._text.decode(one.pieces, one.source) for one in written)
            translations.append(Translation(record, text, regions, written))
        return translations

    def candidates(self, translations: Sequence[Translation], count: int) -> list[list[Candidate]]:
        """Each translation with its score, then the next best, `count` in all at most.

        Those come from a search of their own, so asking for them never changes the first.
        """
        sentences = [(one.source, line.regions) for line in translations for one in line.sentences]
        models = [member.model for member in self._members]
        beam = max(self._beam, count + SPARE_HYPOTHESES)
        others = iter(search_widely(models, self._lines(sentences), beam) if count > 1 else ())
        return [rank(self._text, one.text, one.sentences, others, count) for one in translations]

    def trace(self, translation: Translation) -> Trace:
        """An ensemble's attention is that of its first model to use the photo."""
        record, regions, photo = translation.record, translation.regions, None
        if record.photo and regions and self._region_source:
            path = str(record.photo.path.absolute()) if record.photo.path else None
            digest = self._region_source.digest(record.photo)
            photo = TracedPhoto(record.photo.name, path, digest, regions.boxes, regions.concepts, regions.scores)
        member = max(self._members, key=lambda member: member.model.config.uses_images)
        return Trace(
            record.number,
            self._text.source_language,
            self._text.target_language,
            record.text,
            translation.text,
            round(sum(one.best.score * (len(one.best.tokens) + 1) for one in translation.sentences), 4),
            photo=photo,
            **trace_sentences(member, translation.sentences, regions),
        )

    def _regions(self, photos: Sequence[Photo | None]) -> list[Regions | None]:
        if self._region_source is None:
            return [None] * len(photos)
        found = iter(self._region_source.regions([photo for photo in photos if photo]))
        return [next(found) if photo else None for photo in photos]

    def _lines(self, sentences: Sequence[tuple[Sentence, Regions | None]]) -> list[list[SourceLine]]:
        worded = [(sentence.pieces, regions) for sentence, regions in sentences if sentence.has_words]
        return [[member.line(*one) for member in self._members] for one in worded]

    def _search(self, sentences: Sequence[tuple[Sentence, Regions | None]]) -> list[Written]:
        found = iter(search_together([member.model for member in self._members], self._lines(sentences), self._beam))
        return [
            Written(sentence, best := next(found), self._text.vocabulary.decode(best.tokens))
            if sentence.has_words
            else Written(sentence, Hypothesis([], 0.0), sentence.pieces)
            for sentence, _ in sentences
        ]
