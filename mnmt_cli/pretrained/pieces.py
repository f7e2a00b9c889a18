"""A backbone's tokenizer, without `transformers`, whose import takes seconds. Tokens are strings, called pieces."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Protocol

from mnmt_cli.errors import DataError
from mnmt_cli.pretrained.backbone import Backbone

END, UNKNOWN = "</s>", "<unk>"  # all four families spell them so
LOST = "\ufffd"  # in text, where the model wrote UNKNOWN
_WORD_START = "▁"


class Tokenizer(Protocol):
    def encode(self, text: str) -> list[str]:
        """No text gives a control symbol. What the vocabulary lacks is UNKNOWN."""


class _FromJson:
    def __init__(self, path: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._controls = set(self._tokenizer.get_added_tokens_decoder())

    def encode(self, text: str) -> list[str]:
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [UNKNOWN if one in self._controls else self._tokenizer.id_to_token(one) for one in ids]


class _FromSentencePiece:
    def __init__(self, path: Path) -> None:
        import sentencepiece

        self._processor = sentencepiece.SentencePieceProcessor(model_file=str(path))

    def encode(self, text: str) -> list[str]:
        return list(self._processor.id_to_piece(self._processor.encode(text)))


class Pieces:
    """Marian has a tokenizer for each side. The other families have one for both."""

    def __init__(self, backbone: Backbone) -> None:
        self._backbone = backbone
        self.source = self._load("source.spm")

    @cached_property
    def target(self) -> Tokenizer:
        return self._load("target.spm") if (self._backbone.folder / "target.spm").is_file() else self.source

    def _load(self, own_name: str) -> Tokenizer:
        names = own_name, "tokenizer.json", "spiece.model", "sentencepiece.bpe.model"
        path = next(filter(Path.is_file, (self._backbone.folder / name for name in names)), None)
        if path is None:
            raise DataError(f"{self._backbone.name}: its tokenizer is missing ({', '.join(names)})")
        try:
            return _FromJson(path) if path.suffix == ".json" else _FromSentencePiece(path)
        except Exception as error:  # each library has its own
            raise DataError(f"{path}: damaged tokenizer ({error})") from error


def decode(pieces: Sequence[str]) -> str:
    text = "".join(LOST if piece == UNKNOWN else piece for piece in pieces)
    return " ".join(text.replace(_WORD_START, " ").split())
