"""Whether a line is clearly in another language than the model reads."""

import re

from mnmt_cli.text.spelling import dictionary
from mnmt_cli.text.verbatim import ADDRESS

_WORD = re.compile(r"[^\W\d_]+")
_LATIN = re.compile(r"[\0-\u024f\u1e00-\u1eff]+")
LANGUAGES_TRIED = 2  # the identifier's best guesses; each needs its dictionary loaded
SAMPLE = 1000  # characters


def is_foreign(caption: str, language: str) -> bool:
    """It is, if more of its words belong only to another language's dictionary than only to this one's.

    Names are in no dictionary, or in all of them, so they do not count. An identifier says which languages to try.
    """
    own = dictionary(language)
    text = ADDRESS.sub(" ", caption[:SAMPLE])
    words = [word for word in _WORD.findall(text) if len(word) > 1]
    unknown = [word for word in words if not _is_listed(word, language)]
    if words and "a" in own and not any(map(_LATIN.fullmatch, words)):  # another script than this language's
        return True
    if not own or len(unknown) < 2 or len(unknown) < 0.3 * len(words):
        return False
    if all(word.istitle() for word in words) and len(words) < 4:  # most likely a name
        return False
    from py3langid import rank

    guesses = [guess for guess, _ in rank(text.lower() if text.isupper() else text)[:LANGUAGES_TRIED]]
    if guesses[0] == language:
        return False
    return any(_belongs_more_to(other, words, unknown, language) for other in guesses if other != language)


def _belongs_more_to(other: str, words: list[str], unknown: list[str], language: str) -> bool:
    theirs = [word for word in unknown if _is_listed(word, other)]
    ours = [word for word in words if word not in unknown and not _is_listed(word, other)]
    has_small_word = any(word.islower() for word in theirs) or not any(word.islower() for word in words)
    return len(theirs) >= 2 and len(theirs) > 2 * len(ours) and has_small_word


def _is_listed(word: str, language: str) -> bool:
    """As an ordinary word. German nouns look like names, so there all words count."""
    known = dictionary(language)
    if language == "de":
        return word.lower() in known or word.capitalize() in known
    return known.get(word.lower(), "").islower()
