"""Checks on a translation's wording: negation, repetition, length, brackets, and words left untranslated."""

import re
from itertools import pairwise

from mnmt_cli.text.languages import Direction
from mnmt_cli.text.spelling import WORD, dictionary, is_common_word


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


# What surely negates a caption, and what may carry that negation in a translation.
_NEGATES = {
    "en": _words(r"(?:not|never|nobody|nothing|nowhere|none|neither|cannot|without|no(?!\.? ?\d|-))\b|\w+n['’]t\b"),
    "de": _words(r"(?:nicht|nichts|nie|niemals|niemand\w*|kein\w*|ohne)\b"),
    "fr": _words(r"(?:ne|sans|aucune?)\b|n['’]"),
}
_CARRIES_NEGATION = {
    "en": _words(r"(?:no\w*|never|neither|cannot|without|un\w+|\w+less|\w+-free)\b|\w+n['’]t\b"),
    "de": _words(
        r"(?:nicht|nie\b|niem|nirgend|kein|ohne|weder|nein|un(?!d\b|ter|s\b|ser|ten|i)|erst\b)|\w*(?:frei|los|leer|verbot)"
    ),
    "fr": _words(
        r"(?:ne|pas|sans|aucune?|jamais|ni|non|rien|nul\w*|interdi\w+|défense|impossible|vide|désert\w*)\b|n['’]|in\w+ble"
    ),
}
_ENGLISH_ONLY = {"the", "with", "and", "of", "from", "for", "are", "is", "at", "her", "his", "their", "while"}
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|(?<!\w)['‘][^'’]*['’](?!\w)")
_ENGLISH_DATE = re.compile(
    r"\b(?:January|February|March|May|June|July|October|December) \d|\b[A-Z][a-z]{2,8} \d\d?, \d{4}"
)
_REPEATED = re.compile(r"(?<!\w)(\w{4,}|\w+(?: \w+){1,5})(?:(?:,| und| et)? \1(?!\w))", re.IGNORECASE)
_RIGHTLY_DOUBLED = {"nous", "vous"}
_SPACED_SCRIPT = re.compile(r"[\0-\u052f]*")
SHORTEST_RATIO, LONGEST_RATIO = 0.62, 2.2  # of a translation's characters to its caption's


def loses_negation(caption: str, translation: str, direction: Direction) -> bool:
    source, target = direction
    if source not in _NEGATES or target not in _CARRIES_NEGATION:
        return False
    if not _NEGATES[source].search(caption):
        return False
    own_words = _QUOTED.sub("", caption)  # a quoted sign or title may stay as it is
    was_copied = not _NEGATES[source].search(own_words) and bool(_NEGATES[source].search(translation))
    return not was_copied and not _CARRIES_NEGATION[target].search(translation)


def repeats_itself(caption: str, translation: str) -> bool:
    """Words said twice in a row, where the caption does not do so."""
    repeats = [found for found in _REPEATED.findall(translation) if found.lower() not in _RIGHTLY_DOUBLED]
    if not repeats:
        return False
    words = [word.lower() for word in WORD.findall(caption) if len(word) > 3]
    return not _REPEATED.search(caption) and (len(repeats) > 1 or len(words) == len(set(words)))


def has_wrong_length(caption: str, translation: str) -> bool:
    """Cut short, or run on. Short captions vary too much to tell, and so do scripts such as Chinese."""
    if not translation:
        return bool(caption)
    if not (_SPACED_SCRIPT.fullmatch("".join(WORD.findall(caption + translation)))):
        return False
    return not SHORTEST_RATIO * len(caption) - 6 <= len(translation) <= LONGEST_RATIO * len(caption) + 20


def breaks_brackets(caption: str, translation: str) -> bool:
    """Brackets, or the slashes of a list inside them, were lost or added."""
    if any(caption.count(mark) > translation.count(mark) for mark in "()[]"):
        return True
    if caption.count("(") == caption.count(")") and translation.count("(") != translation.count(")"):
        return True
    lists = (re.findall(r"\(([^()]*/[^()]*)\)", text) for text in (caption, translation))
    wanted, found = ([sum(map(bool, map(str.strip, one.split("/")))) for one in each] for each in lists)
    return bool(wanted) and wanted != found


def is_left_untranslated(caption: str, translation: str, direction: Direction) -> bool:
    """For English captions: small words, a date or the whole line came through as they were."""
    if direction[0] != "en" or direction[1] == "en":
        return False
    if any(date in translation for date in _ENGLISH_DATE.findall(_QUOTED.sub("", caption))):
        return True
    source, written = WORD.findall(_QUOTED.sub("", caption)), WORD.findall(translation)
    pairs = set(pairwise(written))
    for first, second in pairwise(source):
        is_english = not _ENGLISH_ONLY.isdisjoint((first, second)) and (first + second).islower()
        if is_english and (first, second) in pairs:
            return True
    if list(map(str.lower, source)) != list(map(str.lower, written)):
        return False
    ordinary = [word for word in source if is_common_word(word, "en")]
    target_words = dictionary(direction[1]) if len(ordinary) > 1 else {}
    foreign = [word for word in ordinary if word.lower() not in target_words and word.capitalize() not in target_words]
    return bool(target_words) and len(foreign) > 1 and len(ordinary) == len(source)
