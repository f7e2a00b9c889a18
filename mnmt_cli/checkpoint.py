"""The checkpoint: one file of tensors and plain data that holds all a translation needs."""

import io
import json
import warnings
import zipfile
import zlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from mnmt_cli.core.model import Model
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.formats.regions import DetectorSpec
from mnmt_cli.settings import Config
from mnmt_cli.streams import open_output, require_uncompressed
from mnmt_cli.text.languages import Languages, from_one_direction, without_frequent_words
from mnmt_cli.versions import Format, fingerprint, require_type
from mnmt_cli.wra.aligner import WordVectors


def _from_version_1(old: dict[str, Any]) -> dict[str, Any]:
    return {key: old[key] for key in old.keys() - {"text"}} | {"languages": from_one_direction(old["text"])}


def _from_version_2(old: dict[str, Any]) -> dict[str, Any]:
    return old | {"languages": without_frequent_words(old["languages"])}


FORMAT = Format("checkpoint", 3, migrations=(_from_version_1, _from_version_2))
BUNDLED = Path(__file__).with_name("bundled") / "en-de-fr.pt"


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    languages: Languages
    detector: DetectorSpec | None
    vectors: WordVectors | None
    needs_photo: bool
    weights: dict[str, Tensor]
    history: dict[str, Any]  # how it was made

    def new_model(self) -> Model:
        """A model of this shape, with fresh weights."""
        table = self.languages.table
        feature_width = self.detector.width if self.detector else 0
        return Model(self.config.model, len(table), table.output_size, feature_width)

    def model(self, device: torch.device) -> Model:
        model = self.new_model()
        model.load_state_dict(self.weights)
        return model.to(device).eval()

    def with_guidance(self, guidance: float) -> Self:
        return replace(self, config=replace(self.config, model=replace(self.config.model, guidance=guidance)))

    def fingerprint(self) -> str:
        return fingerprint({name: zlib.crc32(tensor.numpy().tobytes()) for name, tensor in self.weights.items()})

    def require_same_shape(self, config: Config) -> None:
        """For a run that starts from these weights. Only dropout and guidance may differ."""
        own, asked = asdict(self.config.model), asdict(config.model)
        changed = [key for key in own if own[key] != asked[key] and not key.endswith(("dropout", "guidance"))]
        if changed := [key for key in changed if not config.why_ignored(key)]:
            raise UsageError(f"--init keeps the checkpoint's {', '.join(f'{key}={own[key]}' for key in changed)}")

    def describe(self) -> dict[str, Any]:
        languages, vectors, epochs = self.languages, self.vectors, self.history["epochs"]
        return FORMAT.stamp(
            {
                "from": languages.directions[0][0],
                "to": languages.directions[0][1],
                "directions": list(map("-".join, languages.directions)),
                "language_codes": languages.language_codes,
                "output": "lower-cased" if languages.lowercase_target else "cased",
                "photo": "required" if self.needs_photo else "optional" if self.detector else "not used",
                "parameters": sum(parameter.numel() for parameter in self.new_model().parameters()),
                "vocabulary": len(languages.table),
                "detector": self.detector and self.detector.describe(),
                "vectors": vectors
                and {"unit": vectors.unit, "count": len(vectors.keys), "width": vectors.matrix.shape[1]},
                "settings": {k: v for k, v in self.config.settings().items() if not self.config.why_ignored(k)},
                "training": self.history | {"epochs": epochs[-1]["epoch"], "val_bleu": self._best_bleu()},
            }
        )

    def save(self, path: Path) -> None:
        vectors = self.vectors and asdict(self.vectors) | {"matrix": torch.tensor(self.vectors.matrix)}
        content = {
            "config": self.config.settings(),
            "languages": asdict(self.languages),
            "detector": self.detector and asdict(self.detector),
            "vectors": vectors,
            "needs_photo": self.needs_photo,
            "weights": {name: tensor.cpu() for name, tensor in self.weights.items()},
            "history": self.history,
        }
        save_tensors(path, FORMAT, content)

    @classmethod
    def load(cls, path: Path) -> Self:
        content = load_tensors(path, FORMAT)
        with FORMAT.parsing(path):
            detector, vectors = content["detector"], content["vectors"]
            checkpoint = cls(
                Config.from_settings(content["config"]),
                Languages(**content["languages"]),
                None if detector is None else DetectorSpec.stored(detector),
                None if vectors is None else WordVectors(**vectors | {"matrix": vectors["matrix"].numpy()}),
                content["needs_photo"],
                {name: _widened(tensor) for name, tensor in content["weights"].items()},
                content["history"],
            )
            checkpoint._check_parts()
            checkpoint._check_weights()
            return checkpoint

    def _best_bleu(self) -> Any:
        """Only the epochs that were validated are listed."""
        return {epoch["epoch"]: epoch for epoch in self.history["epochs"]}[self.history["best_epoch"]]["val_bleu"]

    def _check_parts(self) -> None:
        self.languages.check()
        if self.vectors:
            self.vectors.check()
        model, history = self.config.model, self.history
        if (model.uses_images, model.uses_alignment) != (bool(self.detector), bool(self.vectors)):
            raise ValueError("its detector and word vectors do not fit its settings")
        require_type(self.needs_photo, bool, "needs_photo")
        require_type((history["inputs"], history["seed"]), tuple[dict[str, str], int], "history")
        json.dumps([history, self._best_bleu()])

    def _check_weights(self) -> None:
        """The sizes come first, so that a wrong one allocates nothing."""
        model, shapes = self.config.model, _shapes(self.weights)
        sizes = {
            model.width,
            *((model.encoder_width, model.decoder_width) if model.is_recurrent else [model.feed_forward]),
        }
        sizes |= {self.detector.width} if self.detector else set()
        plausible = model.layers <= len(shapes) and sizes <= {size for shape in shapes.values() for size in shape}
        if not plausible or shapes != _shapes(self.new_model().state_dict()):
            raise ValueError("its weights do not fit its settings")
        if not all(tensor.isfinite().all() for tensor in self.weights.values()):
            raise ValueError("its weights are not finite")


def save_tensors(path: Path, kind: Format, content: dict[str, Any]) -> None:
    packed = io.BytesIO()  # torch.save would hide a full disk behind its own error
    torch.save(kind.stamp(content), packed)
    with open_output(path) as stream:
        stream.write(packed.getbuffer())


def load_tensors(path: Path, kind: Format) -> dict[str, Any]:
    """Nothing in the file is executed."""
    require_uncompressed(path)
    if not path.is_file():
        raise DataError(f"{path}: no such file")
    try:
        with zipfile.ZipFile(path) as archive:  # torch.load does not verify the checksums
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(damaged)
        with warnings.catch_warnings(action="ignore"):
            content = torch.load(path, map_location="cpu", weights_only=True)
    except PermissionError:
        raise
    except Exception as error:  # an unpickler fails in as many ways as bytes can be wrong
        raise DataError(
            f"{path}: not an mnmt {kind.name}: it is cut short, damaged, or holds more than tensors and plain data"
        ) from error
    return kind.check(content, path)


def _widened(tensor: Tensor) -> Tensor:
    """Weights may be stored in float16; they are always computed with in float32."""
    return tensor.float() if tensor.is_floating_point() else tensor


def _shapes(weights: dict[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in weights.items()}
