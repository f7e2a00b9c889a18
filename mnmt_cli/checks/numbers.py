"""Numbers: that a translation has the same ones, written the target language's way."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from mnmt_cli.text.languages import Direction
from mnmt_cli.text.spelling import fold

_NUMERAL = re.compile(r"(?<!\d)(?:\d{1,3}(?:[,. ]\d{3})+(?!\d)|\d+)(?:[.,]\d+)?")
_ENGLISH_NUMERAL = re.compile(r"(?<![\w.,/#-])(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+\.\d+)(?![.,:]?\d|[A-Za-z/])")
_AFTER_A_NAME = re.compile(r"(?:\w+[A-Z]\w*|(?<=\w )[A-Z]\w+|\bversion) $")  # USB 3.0 and Bluetooth 5.3 are versions
_UNIT = re.compile(r" ?(?:[%°]|(?:[kcm]?[mgl]|x|×|kw|w|v|oz|lbs?|inch\w*|in|ft|million|billion|per ?cent)\b)", re.I)
_THOUSANDS = {"de": ".", "fr": " "}  # these languages have a decimal comma
_CLOCK = re.compile(r"(?:[.:]\d\d)? ?[ap]\.?m\b", re.IGNORECASE)
# Other words that say a number.
_SYNONYMS = {
    "de": {1: "ein|erst", 2: "beide|doppel|paar|zwilling|zweit", 3: "dritt", 12: "dutzend", 100: "hundert"},
    "fr": {1: "un|premi|mono", 2: "double|paire|second|jume|bi|duo", 3: "tri|tiers", 12: "douzaine", 100: "cent"},
    "en": {1: "an? |single|first", 2: "both|double|pair|couple|twin", 3: "triple|third", 12: "dozen"},
}
LARGEST_SPELLED = 1_000_000


def missing_numbers(caption: str, translation: str, direction: Direction) -> Iterator[re.Match[str]]:
    """Numbers of the caption that the translation has neither in digits nor in words."""
    numerals = list(_NUMERAL.finditer(caption))
    words = list(_number_words(direction[0])[0].finditer(caption))
    if not (numerals or words):
        return
    written = {_digits(found) for found in _NUMERAL.findall(translation)} | set(
        map(_digits, re.findall(r"\d+", translation))
    )
    text = fold(translation).replace("-", " ")
    for numeral in numerals:
        forms = _accepted_digits(numeral)
        is_small = numeral[0].isdecimal() and len(numeral[0]) < 7
        is_list = all(_digits(part) in written for part in numeral[0].split())  # "size 38 100% cotton"
        if written.isdisjoint(forms) and not is_list and not (is_small and _says(text, int(numeral[0]), direction[1])):
            yield numeral
    for word in words:
        value = _number_words(direction[0])[1].get(_plain(word[0]), 0)
        if value and not any(one.startswith(str(value)) for one in written) and not _says(text, value, direction[1]):
            yield word


def localise_numbers(caption: str, translation: str, direction: Direction) -> str:
    """Rewrites numbers that were copied in their English form. A German reader takes 1,500 for one and a half."""
    if direction[0] != "en" or direction[1] not in _THOUSANDS:
        return translation
    marks = str.maketrans({",": _THOUSANDS[direction[1]], ".": ","})
    quantities = {found[0] for found in _ENGLISH_NUMERAL.finditer(caption) if _is_quantity(found)}
    quantities -= {one.translate(marks) for one in quantities}  # beside 1.500, a 1,500 may be its translation
    if not quantities:
        return translation
    return _ENGLISH_NUMERAL.sub(lambda one: one[0].translate(marks) if one[0] in quantities else one[0], translation)


def _is_quantity(numeral: re.Match[str]) -> bool:
    before, after = numeral.string[max(numeral.start() - 40, 0) : numeral.start()], numeral.string[numeral.end() :][:20]
    return "," in numeral[0] or bool(_UNIT.match(after)) or not (_AFTER_A_NAME.search(before) or _CLOCK.match(after))


def _digits(numeral: str) -> str:
    return re.sub(r"\D", "", numeral).lstrip("0")


def _accepted_digits(numeral: re.Match[str]) -> set[str]:
    """5 pm may become 17, the 1990s may become the 90s, and 9.00 may become 9."""
    digits, after = _digits(numeral[0]), numeral.string[numeral.end() :][:12]
    forms = {digits, _digits(re.sub(r"[.,]00$", "", numeral[0]))}
    if _CLOCK.match(after) and len(digits) <= 4:
        hour = re.split(r"\D", numeral[0])[0]
        forms |= {hour, str(int(hour) + 12), str(int(hour) + 12) + digits[len(hour) :]}
    if after.startswith("s") and digits.endswith("0"):
        forms |= {digits[-2:], f"19{digits}"}
    return forms


def _says(text: str, value: int, language: str) -> bool:
    """`text` is folded. Where the language's number words are not known, any text passes."""
    if value > LARGEST_SPELLED:
        return False
    pattern = _spellings(value, language)
    return pattern is None or bool(pattern.search(text))


@lru_cache(4096)
def _spellings(value: int, language: str) -> re.Pattern[str] | None:
    from num2words import num2words

    try:
        spelled = [_plain(num2words(value, lang=language, to=kind)) for kind in ("cardinal", "ordinal")]
    except NotImplementedError:
        return None
    forms = [re.escape(one.removesuffix("e")) + r"(?!zehn|zig|ssig|und|teen|ty)" for one in spelled]
    return re.compile("|".join(filter(None, [*forms, _SYNONYMS.get(language, {}).get(value)])))


@cache
def _number_words(language: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """A pattern for the words from two to ninety-nine, and their values. "One" is as often an article or a pronoun."""
    from num2words import num2words

    try:
        words = {num2words(value, lang=language): value for value in range(99, 1, -1)}
    except NotImplementedError:
        words = {}
    alternatives = "|".join(re.sub("[- ]", "[- ]", word) for word in sorted(words, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"\b(?:{alternatives})\b", re.IGNORECASE), {_plain(word): value for word, value in words.items()}


def _plain(words: str) -> str:
    return fold(words).replace("-", " ")
