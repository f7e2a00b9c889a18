"""Cut a line into parts like those a model was trained on: given more, it would drop words."""

from collections.abc import Callable, Iterator, Sequence

_ENDS = {".", "!", "?"}
_PAUSES = {",", ";", ":"}


def split_sentences(words: Sequence[str]) -> Iterator[list[str]]:
    """Splits after a full stop that is outside quotation marks and brackets."""
    sentence: list[str] = []
    quotes = brackets = 0
    paired = words.count('"') % 2 == 0 and words.count("(") == words.count(")")
    for word in words:
        closed = not paired or (quotes % 2 == 0 and brackets == 0)
        ended = bool(sentence) and (sentence[-1] in _ENDS or sentence[-2:] == [".", '"'])
        if ended and closed and word not in _ENDS | _PAUSES | {")"}:
            yield sentence
            sentence = []
        sentence.append(word)
        quotes += word == '"'
        brackets += (word == "(") - (word == ")")
    if sentence:
        yield sentence


def split_long(words: Sequence[str], size: Callable[[str], int], limit: int) -> Iterator[list[str]]:
    """Parts whose sizes sum to at most `limit`, cut after a comma where there is one."""
    part: list[str] = []
    total = 0
    for word in words:
        while part and total + size(word) > limit and word not in _ENDS | _PAUSES:
            cut = max((n for n, earlier in enumerate(part, 1) if earlier in _PAUSES), default=len(part))
            yield part[:cut]
            part = part[cut:]
            total = sum(map(size, part))
        part.append(word)
        total += size(word)
    yield part
