"""The probes. Each gives a model the same lines with the right photos, and then with others."""

from collections.abc import Container, Sequence
from random import Random
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from mnmt_cli.batching import collate_sources, collate_targets
from mnmt_cli.checkpoint import Checkpoint
from mnmt_cli.core.decoding import forced_decoding
from mnmt_cli.errors import DataError
from mnmt_cli.formats.photos import Photo, distinct
from mnmt_cli.formats.regions import Regions
from mnmt_cli.metrics.protocols import multi30k_form
from mnmt_cli.metrics.scoring import Sacrebleu
from mnmt_cli.metrics.significance import Counted, compare
from mnmt_cli.probing.statistics import NOISE, by_photo, derangement, elliott_p, stands_out
from mnmt_cli.probing.words import Masking, count_right
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.moses import moses
from mnmt_cli.translation.members import Member
from mnmt_cli.translation.region_sources import RegionSource
from mnmt_cli.translation.translator import Record, Translator

SHUFFLES, BATCH_LINES = 5, 32
FEWEST_PHOTOS = 20  # with fewer the shuffles repeat one another, and p comes out too small
Report = dict[str, Any]


class HeldRegions:
    """Every photo is detected once, however often it is shuffled."""

    def __init__(self, source: RegionSource, photos: Sequence[Photo]) -> None:
        self.check, self.digest = source.check, source.digest
        self._held = {photo.name: found for photo, found in zip(photos, source.regions(photos), strict=True)}

    def regions(self, photos: Sequence[Photo]) -> list[Regions]:
        return [self._held[photo.name] for photo in photos]


class Prober:
    """Of lines that each have a photo. A text-only model has no `source` of regions."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        direction: Direction,
        device: torch.device,
        source: RegionSource | None,
        records: Sequence[Record],
        seed: int,
    ) -> None:
        self._checkpoint, self._direction, self._device, self._seed = checkpoint, direction, device, seed
        self._records, self._member = records, Member(checkpoint, device, direction)
        photos = {photo.name: photo for photo in distinct(record.photo for record in records)}
        if len(photos) < FEWEST_PHOTOS:
            raise DataError(f"a probe needs at least {FEWEST_PHOTOS} different photos to shuffle, not {len(photos)}")
        self._source = source and HeldRegions(source, list(photos.values()))
        self._names, random = [record.photo.name for record in records if record.photo], Random(seed)
        others = [derangement(self._names, random) for _ in range(SHUFFLES)]
        self._conditions = [records] + [
            [Record(one.number, one.text, photos[other[name]]) for one, name in zip(records, self._names, strict=True)]
            for other in others
        ]

    def awareness(self, references: Sequence[str]) -> Report:
        """How much likelier the references are with the right photos, and what that does to BLEU."""
        scores = np.stack([self._log_probabilities(records, references) for records in self._conditions])
        language = self._direction[1]
        bleu, wanted = Sacrebleu("bleu", True, language), [[multi30k_form(line, language) for line in references]]
        outputs = ([multi30k_form(line, language) for line in lines] for lines in self._translate(self._conditions))
        counts = np.stack([by_photo(np.array(bleu.counts(lines, wanted), float), self._names) for lines in outputs])
        found = compare(
            Counted(counts[1:], bleu.score), Counted(counts[:1], bleu.score), "randomisation", 1000, self._seed
        )
        return {
            "gain": round(float(scores[0].mean() - scores[1:].mean()), 4) + 0.0,
            "p": stands_out(scores, self._names, self._seed),
            "p_elliott": elliott_p(scores),
            "bleu_right": found.system_scores[0],
            "bleu_shuffled": float(np.mean(found.baseline_scores)),
            "bleu_p": found.p,
        }

    def masking(self, masking: Masking) -> Report | None:
        """The share of hidden words that are translated all the same. None if no line has one."""
        chosen = [n for n, record in enumerate(self._records) if masking.answers[record.number - 1]]
        if not chosen:
            return None
        answers = [masking.answers[self._records[n].number - 1] for n in chosen]
        outputs = self._translate([[records[n] for n in chosen] for records in self._conditions], masking.hidden)
        right = np.array([list(map(count_right, answers, lines)) for lines in outputs], float)
        words = sum(map(len, answers))
        return {
            "words": words,
            "right": float(100 * right[0].sum() / words),
            "shuffled": float(100 * right[1:].sum() / SHUFFLES / words),
            "p": stands_out(right, [self._names[n] for n in chosen], self._seed),
        }

    def contrastive(self, correct: Sequence[str], incorrect: Sequence[str]) -> Report:
        """A line is right where its correct translation has the strictly lower perplexity."""
        margins = [
            self._log_probabilities(one, correct) - self._log_probabilities(one, incorrect) for one in self._conditions
        ]
        right = (np.stack(margins) > NOISE).astype(float)
        shares = {"accuracy": float(100 * right[0].mean()), "shuffled": float(100 * right[1:].mean())}
        return {"lines": len(correct), **shares, "p": stands_out(right, self._names, self._seed)}

    def _translate(self, conditions: Sequence[Sequence[Record]], hidden: Container[str] = ()) -> list[list[str]]:
        translator = Translator([self._checkpoint], self._device, self._source, 5, hidden, self._direction)
        return [[translation.text for translation in translator.translate(records)] for records in conditions]

    @torch.inference_mode()
    def _log_probabilities(self, records: Sequence[Record], targets: Sequence[str]) -> NDArray[np.float64]:
        """For each target, the mean over its tokens."""
        languages, model, means = self._checkpoint.languages, self._member.model, []
        text = languages.text(self._direction)
        for start in range(0, len(records), BATCH_LINES):
            lines, wanted = [], []
            for record, target in zip(records[start : start + BATCH_LINES], targets[start:], strict=False):
                regions = self._source.regions([record.photo])[0] if self._source and record.photo else None
                lines.append(
                    self._member.line([p for sentence in text.encode(record.text) for p in sentence.pieces], regions)
                )
                words = [
                    word.lower() if languages.lowercase_target else word
                    for word in moses(text.target_language).tokenise(target)
                ]
                wanted.append(text.vocabulary.encode_target(text.segment_target(words)))
            source, batch = collate_sources(lines, self._device), collate_targets(wanted, self._device)
            scores = forced_decoding(model, source, batch.previous, batch.places)
            losses = F.nll_loss(scores, batch.wanted, reduction="none").cpu().split([len(one) + 1 for one in wanted])
            means += [-float(loss.mean()) for loss in losses]
        return np.array(means)
