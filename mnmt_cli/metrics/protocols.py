"""How both sides are prepared before scoring."""

import re
from collections.abc import Callable, Sequence

from mnmt_cli.errors import DataError
from mnmt_cli.text.moses import moses, tidy

# Tokens that Moses makes but would change on a second pass: lone quotes and brackets, and clitics.
_LONE_MARK = r"(?<!\S)[\"'&<>|\[\]](?!\S)"
# Loading Moses takes longer than scoring, so a line of tokens that it would leave alone skips it.
_LETTER = "[a-zß-öø-ÿ]"
_WORD = rf"[a-zß-öø-ÿ0-9-]+|[,;:()/#]|&quot;|&apos;|(?:{_LETTER}+\.)+(?= {_LETTER})|[0-9]+\.(?= {_LETTER})"
_PLAIN_TOKENS = re.compile(rf"(?:(?:{_WORD}) )*(?:{_WORD}|[.!?](?: &quot;)?)")
_PLAIN_LETTERS = re.compile(r"(?:[a-zß-öø-ÿ0-9.,;:!?()/#-]|&quot;|&apos;|(?<=\S) (?=\S))*")
_CLITICS = {"en": r"(?<=\w )'(?=[^\W\d])", "fr": r"(?<=[^\W\d])'(?= \w)", "it": r"(?<=[^\W\d])'(?= \w)"}


def multi30k_lines(lines: Sequence[str], language: str) -> list[str]:
    """A text that is all but wholly in that form was tokenised, so its few odd tokens stay, as in the papers."""
    odd = sum(not _PLAIN_TOKENS.fullmatch(line) for line in lines)
    is_done = odd <= len(lines) / 100 and sum(map(_is_tokenised, lines)) > len(lines) / 2
    return [line if is_done and _PLAIN_LETTERS.fullmatch(line) else multi30k_form(line, language) for line in lines]


def multi30k_form(line: str, language: str) -> str:
    """Lower-cased, normalised, tokenised and escaped, in that order. A line in that form passes unchanged."""
    if _PLAIN_TOKENS.fullmatch(line):
        return line
    tools = moses(language)
    text = tools.unescape(tidy(line).lower())
    probe = re.sub("|".join(filter(None, (_LONE_MARK, _CLITICS.get(language)))), "x", text)
    tokenised = tools.tokenise(probe) == probe.split()
    return tools.escape(text if tokenised else " ".join(tools.tokenise(text)))


def require_same_form(sides: tuple[Sequence[str], Sequence[str]], names: tuple[str, str], protocol: str) -> None:
    """A difference of form that the protocol does not remove would pass for bad translation."""

    def differing(test: Callable[[str], bool], margin: float) -> tuple[str, ...]:
        first, second = (sum(map(test, side)) / len(side) for side in sides)
        return () if abs(first - second) <= margin else names if first > second else names[::-1]

    if found := differing(lambda line: bool(re.search(r"\w@@ \w", line)), 0.05):
        raise DataError(f"{found[0]} is cut into BPE pieces and {found[1]} is not; remove each '@@ '")
    if protocol == "sacrebleu":
        for form, test in (("lower-cased", str.islower), ("tokenised", _is_tokenised)):
            if found := differing(test, 0.7):
                raise DataError(f"{found[0]} is {form} and {found[1]} is not; --protocol multi30k treats both alike")


def _is_tokenised(line: str) -> bool:
    return line.rstrip().endswith(" .")
