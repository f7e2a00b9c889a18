"""One training run: epochs, validation, early stopping, and resuming after a stop."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

import torch

from mnmt_cli import __version__
from mnmt_cli.checkpoint import Checkpoint, load_tensors, save_tensors
from mnmt_cli.config import Config
from mnmt_cli.console import progress
from mnmt_cli.errors import DataError, MnmtError, UsageError
from mnmt_cli.streams import write_lines
from mnmt_cli.training.data import TrainingData
from mnmt_cli.training.learner import Learner
from mnmt_cli.training.validation import validation_bleu, validation_loss
from mnmt_cli.versions import Format

RESUME_FORMAT = Format("resume file", 1)
SAVE_EVERY_SECONDS = 60.0
Metrics = dict[str, Any]


@dataclass
class Tally:
    """Of the epoch under way."""

    batches: int = 0
    tokens: int = 0
    loss: float = 0.0
    seconds: float = 0.0


@dataclass
class Position:
    step: int = 0
    epochs: list[Metrics] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)

    def best(self) -> Metrics:
        return max(self.epochs, key=lambda epoch: (epoch["val_bleu"], -epoch["val_loss"]))


class Run:
    """Until it ends, `OUTPUT.resume` holds its state and `OUTPUT.best` its best checkpoint so far."""

    def __init__(self, config: Config, data: TrainingData, seed: int, output: Path, device: torch.device) -> None:
        self._config, self._data, self._seed, self._output = config.training, data, seed, output
        self._resume_file, self._best_file = Path(f"{output}.resume"), Path(f"{output}.best")
        self._identity = config.settings() | data.fingerprints | {"seed": seed}
        detector = None if data.store is None else data.store.detector
        vectors = data.alignments.vectors if data.alignments else None
        needs_photo = config.model.uses_images and data.needs_photo
        self._template = Checkpoint(config, data.corpus.text, detector, vectors, needs_photo, {}, {})
        self._seed_torch("weights")
        model = self._template.new_model()
        if model.regions:
            model.regions.calibrate(data.sample_features())
        self._learner = Learner(model, config.training, device)
        self.position = Position()
        self._saved_at = time.monotonic()

    def pick_up(self) -> bool:
        """Resumes if this run was stopped, and refuses another's files. True if it has already finished."""
        if self._resume_file.exists():
            self._load()
            return False
        present = [path for path in (self._output, self._best_file) if path.is_file() and path.stat().st_size]
        for path in present:
            if not self._made(path):
                raise UsageError(f"{path}: exists and is not from this run; choose another -o, or pass --overwrite")
        return self._output in present

    def discard_state(self) -> None:
        """The output itself stays until the new one is finished."""
        self._resume_file.unlink(missing_ok=True)

    def train(self, metrics_file: Path, report: Callable[[Metrics], None]) -> None:
        while not self._should_stop():
            self._train_epoch()
            self._validate()
            self._save()
            write_lines(metrics_file, map(json.dumps, self.position.epochs))
            report(self.position.epochs[-1])
        write_lines(metrics_file, map(json.dumps, self.position.epochs))
        replace(self._template, weights=Checkpoint.load(self._best_file).weights, history=self._history()).save(
            self._output
        )
        self._resume_file.unlink()
        self._best_file.unlink()

    def _made(self, path: Path) -> bool:
        try:
            found = Checkpoint.load(path)
        except DataError:
            return False
        made_by = found.config.settings() | found.history["inputs"] | {"seed": found.history["seed"]}
        return made_by == self._identity and found.text == self._template.text

    def _should_stop(self) -> bool:
        done = len(self.position.epochs)
        return done == self._config.epochs or (
            done > 0 and done - self.position.best()["epoch"] >= self._config.patience
        )

    def _train_epoch(self) -> None:
        position, tally, epoch = self.position, self.position.tally, len(self.position.epochs)
        batches = self._data.epoch(self._seed, epoch)
        with progress(f"Epoch {epoch + 1}", len(batches), done=tally.batches) as advance:
            for batch in batches[tally.batches :]:
                started = time.monotonic()
                self._seed_torch(position.step)
                sources, targets = [self._data.source_line(e) for e in batch], [e.target for e in batch]
                share_done = (epoch + tally.batches / len(batches)) / self._config.epochs
                try:
                    tally.loss += self._learner.update(sources, targets, position.step, share_done)
                except FloatingPointError as error:
                    raise self._diverged() from error
                position.step += 1
                tally.batches += 1
                tally.tokens += sum(len(target) + 1 for target in targets)
                tally.seconds += time.monotonic() - started
                if time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
                    self._save()
                advance(1)

    def _validate(self) -> None:
        position, tally, model = self.position, self.position.tally, self._learner.average
        loss = validation_loss(model, self._data)
        if not loss < torch.inf:
            raise self._diverged()
        position.epochs.append(
            {
                "epoch": len(position.epochs) + 1,
                "step": position.step,
                "train_loss": round(tally.loss / tally.tokens, 4),
                "val_loss": round(loss, 4),
                "val_bleu": round(validation_bleu(model, self._data), 2),
                "tokens_per_second": round(tally.tokens / tally.seconds),
                "seconds": round(tally.seconds, 1),
            }
        )
        position.tally = Tally()
        if position.best() is position.epochs[-1]:
            replace(self._template, weights=model.state_dict(), history=self._history()).save(self._best_file)

    def _history(self) -> dict[str, Any]:
        return {
            "mnmt": __version__,
            "torch": str(torch.__version__),
            "device": self._learner.model.output_weight.device.type,
            "seed": self._seed,
            "inputs": self._data.fingerprints,
            "lines": len(self._data.train),
            "lines_with_photo": sum(bool(e.image) for e in self._data.train) * (self._data.store is not None),
            "epochs": self.position.epochs,
            "best_epoch": self.position.best()["epoch"],
        }

    def _diverged(self) -> MnmtError:
        """Resuming would only fail again, so the resume file goes."""
        self._resume_file.unlink(missing_ok=True)
        kept = f"; the last good checkpoint is {self._best_file}" if self.position.epochs else ""
        return MnmtError(f"the loss is not finite at step {self.position.step + 1}; try a lower learning_rate{kept}")

    def _seed_torch(self, purpose: object) -> None:
        """Each step has its own seed, so resuming needs no generator state."""
        torch.manual_seed(Random(f"{self._seed} torch {purpose}").getrandbits(63))

    def _save(self) -> None:
        state = {"identity": self._identity, "position": asdict(self.position), "learner": self._learner.state_dict()}
        save_tensors(self._resume_file, RESUME_FORMAT, state)
        self._saved_at = time.monotonic()

    def _load(self) -> None:
        state = load_tensors(self._resume_file, RESUME_FORMAT)
        with RESUME_FORMAT.parsing(self._resume_file):
            if changed := [key for key, value in self._identity.items() if state["identity"].get(key) != value]:
                raise DataError(
                    f"{self._resume_file}: belongs to a run with other {', '.join(changed)}; "
                    "choose another -o, or pass --overwrite"
                )
            self._learner.load_state_dict(state["learner"])
            self.position = Position(**state["position"] | {"tally": Tally(**state["position"]["tally"])})
        if self.position.epochs and not self._best_file.is_file():
            raise DataError(f"{self._best_file}: is missing; put it back, or pass --overwrite")
