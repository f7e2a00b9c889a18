"""Names: that a translation keeps them, whole."""

import re
from collections.abc import Iterator

from mnmt_cli.lexicon.names import first_names, translated_names
from mnmt_cli.text.spelling import dictionary, fold, is_common_word

_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w)")
_INFLECTED = re.compile(r".{3,}(ing|ed|ly|less|able|ers|ness)")  # a rare word in Title Case, more likely than a name
SHORTEST_NAME = 3  # letters, unless in capitals


def missing_names(caption: str, translation: str) -> Iterator[tuple[int, int]]:
    """The spans of an English caption's names that the translation has changed, left out or torn apart."""
    words, text = list(_WORD.finditer(caption)), fold(translation)
    has_capitals = not caption.islower() and not caption.isupper()
    is_title = sum(word[0].islower() and len(word[0]) > 4 for word in words) == 0
    names = [word for word in words if _is_name(word[0], has_capitals, is_title)]
    for run in _runs(names):
        if not all(_is_kept(word[0], translation, text) for word in run):
            yield run[0].start(), run[-1].end()
    for run in _runs([word for word in words if not is_title and word[0].istitle() and not _is_ordinary(word[0])]):
        places = [text.find(fold(word[0])) for word in run]
        if len(run) > 1 and (-1 in places or places != sorted(places)):  # such as Los Angeles
            yield run[0].start(), run[-1].end()


def _runs(words: list[re.Match[str]]) -> list[list[re.Match[str]]]:
    """Words with only a space or a hyphen between them go together."""
    runs: list[list[re.Match[str]]] = []
    for word in words:
        if runs and word.string[runs[-1][-1].end() : word.start()] in (" ", "-"):
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _is_ordinary(word: str) -> bool:
    return is_common_word(word, "en") or word.lower() in translated_names()


def _is_name(word: str, has_capitals: bool, is_title: bool) -> bool:
    """A first name, or a capitalised word that no dictionary has. Other proper nouns may have a translation."""
    lower = word.lower()
    if lower in translated_names() or lower.removesuffix("s") in translated_names() or len(word) < SHORTEST_NAME:
        return False
    if lower in first_names():
        return word[0].isupper() if has_capitals else not is_common_word(lower, "en")
    if word.islower() or any(form in dictionary("en") for form in (lower, word.capitalize(), lower.removesuffix("s"))):
        return False
    return not (is_title and (_INFLECTED.fullmatch(lower) or _is_compound(lower)))


def _is_compound(word: str) -> bool:
    """Such as "herringbone" or "waterproofs"."""
    return any(is_common_word(word[:cut], "en") and is_common_word(word[cut:], "en") for cut in range(3, len(word) - 2))


def _is_kept(name: str, translation: str, folded: str) -> bool:
    """An ending may be added. Accents may be added too, but none may be lost."""
    wanted, text = (fold(name), folded) if name.isascii() else (name.lower(), translation.lower())
    return bool(re.search(rf"(?<!\w){re.escape(wanted)}(s|n|es)?(?!\w)", text))
