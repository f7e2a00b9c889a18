"""Find what must reach the translation untouched: names, numbers, codes, addresses, other scripts."""

import re
from collections.abc import Callable, Container

# Stands for a copied span while Moses runs. Text that holds it is itself copied, so the two never mix.
STAND_IN = "Xqcopyqx"

_OPENING, _CLOSING = "\"'“„‘«(", "\"'”“’»).,:;!?…"
_LETTERS = r"[^\W\d_]+"
_PROSE = re.compile(rf"(?:\d+-(?=[a-z]{{3}}))?{_LETTERS}(?:(?:[-'’`´/,;–—(]|--|\.\.\.|…){_LETTERS})*")
_PUNCTUATION = re.compile(r"[-–—&/]*")
_ABBREVIATION = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Ltd|vs")
_GLUED_SENTENCES = re.compile(r"([a-z]{2,}[.!?])([A-Z][a-z]*)")
_EMOJI_AT_EDGE = re.compile(r"([\u2600-\u27bf\U0001f000-\U0001faff][^\w\s]*)")


def set_aside(text: str, known: Container[str], can_spell: Callable[[str], bool]) -> tuple[str, list[str]]:
    """`text` with STAND_IN for each run of words to copy, and those runs in order."""
    capitals_mean_names = not text.isupper()
    kept: list[str] = []
    copies: list[str] = []
    for chunk in (part for typed in text.split() for part in _unglue(typed, known)):
        before, word, after = _strip_punctuation(chunk)
        if not _must_copy(word, known, can_spell, capitals_mean_names):
            kept.append(chunk)
        elif not before and kept and kept[-1].endswith(STAND_IN):
            copies[-1] += f" {word}"
            kept[-1] += after
        else:
            copies.append(word)
            kept.append(before + STAND_IN + after)
    return " ".join(kept), copies


def _unglue(chunk: str, known: Container[str]) -> list[str]:
    """Parts known words from a following sentence or an emoji that was typed with no space."""
    glued = _GLUED_SENTENCES.fullmatch(chunk)
    parts = list(glued.groups()) if glued else [part for part in _EMOJI_AT_EDGE.split(chunk) if part]
    words = [_strip_punctuation(part)[1].lower() for part in parts if not _EMOJI_AT_EDGE.fullmatch(part)]
    return parts if words and all(word in known for word in words) else [chunk]


def _strip_punctuation(chunk: str) -> tuple[str, str, str]:
    start = len(chunk) - len(chunk.lstrip(_OPENING))
    word = chunk[start:].rstrip(_CLOSING)
    rest = chunk[start + len(word) :]
    # A bracket or colon that closes one inside the word belongs to it, as in `f(x)` and `:dog:`.
    if (rest.startswith(")") and "(" in word) or (rest.startswith(":") and word.startswith(":")):
        word += rest[0]
    elif rest.startswith(".") and _ABBREVIATION.fullmatch(word):
        word += "."
    elif word[-2:].lower() in ("'s", "’s"):
        word = word[:-2]
    return chunk[:start], word, chunk[start + len(word) :]


def _must_copy(word: str, known: Container[str], can_spell: Callable[[str], bool], capitals_mean_names: bool) -> bool:
    if STAND_IN.lower() in word.lower():
        return True
    if word.lower() in known or _PUNCTUATION.fullmatch(word):
        return False
    if not _PROSE.fullmatch(word):
        return True
    unknown = [part for part in re.findall(_LETTERS, word) if part.lower() not in known]
    return any((capitals_mean_names and not part.islower()) or not can_spell(part.lower()) for part in unknown)
