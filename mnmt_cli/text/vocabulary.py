"""One table of ids for both languages."""

from collections.abc import Iterable, Sequence

HIDDEN = "<hidden>"
COPIES = tuple(f"<copy{n}>" for n in range(1, 5))
CONTROLS = ("<pad>", "<s>", "</s>", "<unk>", HIDDEN, *COPIES)
PAD, START, END, UNKNOWN = range(4)


class Vocabulary:
    """Control symbols, then the target's pieces, then the rest: the output layer needs only a prefix."""

    def __init__(self, source_pieces: Iterable[str], target_pieces: Iterable[str]) -> None:
        outputs = dict.fromkeys([*CONTROLS, *target_pieces])
        self.output_size = len(outputs)
        self._pieces = list(outputs | dict.fromkeys(source_pieces))
        self._ids = {piece: index for index, piece in enumerate(self._pieces)}

    def __len__(self) -> int:
        return len(self._pieces)

    def encode(self, pieces: Iterable[str]) -> list[int]:
        return [self._ids.get(piece, UNKNOWN) for piece in pieces]

    def encode_target(self, pieces: Iterable[str]) -> list[int]:
        return [index if index < self.output_size else UNKNOWN for index in self.encode(pieces)]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self._pieces[index] for index in ids]

    def banned_outputs(self, source: Sequence[int]) -> list[int]:
        """Control symbols that a translation of `source` may not hold: all but its end and its placeholders."""
        allowed = {END} | (set(self.encode(COPIES)) & set(source))
        return [index for index in range(len(CONTROLS)) if index not in allowed]
