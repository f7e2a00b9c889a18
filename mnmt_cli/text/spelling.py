"""What a spelling dictionary knows about a word. simplemma has the dictionaries; each is loaded when first needed."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

WORD = re.compile(r"[^\W_]+")
_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})


@cache
def dictionary(language: str) -> Mapping[str, str]:
    """Each word form with its dictionary form. It is empty for a language that simplemma lacks."""
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        return DefaultDictionaryFactory().get_dictionary(language)
    except ValueError:
        return {}


def lemma(word: str, language: str) -> str:
    """The dictionary form in lower case, or else the word itself."""
    known = dictionary(language)
    return (known.get(word.lower()) or known.get(word.capitalize()) or word).lower()


def is_common_word(word: str, language: str) -> bool:
    """Whether the dictionary has it as an ordinary word, and not only as a name."""
    return dictionary(language).get(word.lower(), "").islower()


def fold(text: str) -> str:
    """Without capitals or accents, for comparing words."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFD", text.casefold().translate(_LIGATURES))
    return "".join(part for part in parts if not unicodedata.combining(part))
