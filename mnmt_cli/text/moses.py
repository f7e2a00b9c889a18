"""Moses punctuation normalising, tokenising and detokenising."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_INVISIBLE = dict.fromkeys([*range(0x00, 0x09), *range(0x0E, 0x1C), 0x7F, 0xAD, 0x200B, 0x2060, 0xFEFF])
_DIRECTION_MARKS = re.compile(r"[\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def tidy(text: str) -> str:
    """One spelling for text that looks the same: composed accents, single spaces, nothing invisible."""
    visible = _TERMINAL_COLOUR.sub("", text).translate(_INVISIBLE)
    if _DIRECTION_MARKS.search(visible):
        unmarked = _DIRECTION_MARKS.sub("", visible)
        if {"R", "AL"}.isdisjoint(map(unicodedata.bidirectional, unmarked)):  # right-to-left text needs them
            visible = unmarked
    return " ".join(unicodedata.normalize("NFC", visible).split())


class Moses:
    """Tokens are not escaped. Moses sets `<` and `@` apart, so none can spell a control symbol or BPE's marker."""

    def __init__(self, language: str) -> None:
        from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

        self._normaliser = MosesPunctNormalizer(language)
        self._tokeniser = MosesTokenizer(language)
        self._detokeniser = MosesDetokenizer(language)

    def tokenise(self, text: str) -> list[str]:
        return list(self._tokeniser.tokenize(self._normaliser.normalize(tidy(text)), escape=False))

    def detokenise(self, words: Sequence[str]) -> str:
        # In German, Moses sets an apostrophe apart and then takes it for a quotation mark.
        rejoined = re.sub(r"(?<=[\w>]) ' s\b", "'s", " ".join(words))
        return str(self._detokeniser.detokenize(rejoined.split(), unescape=False))

    def escape(self, text: str) -> str:
        return str(self._tokeniser.escape_xml(text))

    def unescape(self, text: str) -> str:
        return str(self._detokeniser.unescape_xml(text))


@cache
def moses(language: str) -> Moses:
    return Moses(language)
