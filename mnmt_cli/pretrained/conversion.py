"""A backbone and its adapter in CTranslate2's form. Converting takes seconds, so the result is cached."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
from torch import Tensor

from mnmt_cli.caches import private_cache
from mnmt_cli.console import say
from mnmt_cli.errors import DataError
from mnmt_cli.pretrained.backbone import Backbone
from mnmt_cli.pretrained.ct2_engine import Ct2Engine
from mnmt_cli.pretrained.network import load_with_tokenizer, piece_ids
from mnmt_cli.streams import exclusive, new_folder
from mnmt_cli.versions import fingerprint

KEPT_MODELS = 6  # the least recently used go first
VERSION = 1  # a new one retires the cached models


def converted_engine(
    backbone: Backbone, adapter: Mapping[str, Tensor] | None, adapter_key: str, cache: Path | None, threads: int
) -> Ct2Engine:
    """The cache only saves time. If it cannot be used, the model is converted for this run alone."""
    key = fingerprint([VERSION, ctranslate2.__version__, backbone.id.weights, backbone.config, adapter_key])
    try:
        folder = private_cache(cache, "models") / key
        with suppress(OSError, RuntimeError, ValueError):  # it is missing or damaged
            return _open(folder, threads)
        with exclusive(folder.with_suffix(".lock"), wait=True):
            with suppress(OSError, RuntimeError, ValueError):  # another process may have made it meanwhile
                return _open(folder, threads)
            shutil.rmtree(folder, ignore_errors=True)
            _remove_oldest(folder.parent)
            with new_folder(folder) as unfinished:
                _convert(backbone, adapter, unfinished)
            return _open(folder, threads)
    except OSError as error:
        say(f"note: the converted model is not cached in {error.filename or cache}: {error.strerror}")
    with tempfile.TemporaryDirectory() as scratch:
        _convert(backbone, adapter, Path(scratch))
        return Ct2Engine(Path(scratch), threads)


def _open(folder: Path, threads: int) -> Ct2Engine:
    engine = Ct2Engine(folder, threads)
    with suppress(OSError):
        os.utime(folder)
    return engine


def _remove_oldest(parent: Path) -> None:
    models = [path for path in parent.iterdir() if re.fullmatch("[0-9a-f]{16}", path.name)]
    for path in sorted(models, key=lambda path: -path.stat().st_mtime)[KEPT_MODELS - 1 :]:
        shutil.rmtree(path, ignore_errors=True)


def _convert(backbone: Backbone, adapter: Mapping[str, Tensor] | None, folder: Path) -> None:
    say(f"converting {backbone.name} for this processor, once")
    model, tokenizer = load_with_tokenizer(backbone, adapter)

    class FromMemory(ctranslate2.converters.TransformersConverter):  # type: ignore[misc,name-defined]
        def load_model(self, *arguments: Any, **options: Any) -> Any:
            return model

        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            return _WholeVocabulary(tokenizer, model.config.vocab_size)

    with tempfile.TemporaryDirectory(dir=folder) as scratch:  # the converter replaces the folder that it is given
        try:
            FromMemory(str(backbone.folder)).convert(f"{scratch}/model", quantization="int8")
        except (ValueError, KeyError, NotImplementedError) as error:
            raise DataError(f"{backbone.name}: cannot be converted ({error}); try --precision float32") from error
        for path in Path(scratch, "model").iterdir():
            path.rename(folder / path.name)


class _WholeVocabulary:
    """A tokenizer that lists a piece for each row of the embeddings. M2M-100's leaves out its language tokens."""

    num_madeup_words = 0

    def __init__(self, tokenizer: Any, size: int) -> None:
        self._tokenizer, self._size = tokenizer, size

    def __getattr__(self, name: str) -> Any:
        return {} if name == "special_tokens_map" else getattr(self._tokenizer, name)

    def get_vocab(self) -> dict[str, int]:
        pieces = {index: piece for piece, index in piece_ids(self._tokenizer).items()}
        return {pieces.get(index, f"<unused {index}>"): index for index in range(self._size)}
