"""How both sides are prepared before scoring."""

import re
from collections.abc import Sequence

from mnmt_cli.errors import DataError
from mnmt_cli.text.moses import moses, tidy

# Tokens that Moses makes but would change on a second pass: lone quotes and brackets, and clitics.
_LONE_MARK = r"(?<!\S)[\"'&<>|\[\]](?!\S)"
_CLITICS = {"en": r"(?<=\w )'(?=[^\W\d])", "fr": r"(?<=[^\W\d])'(?= \w)", "it": r"(?<=[^\W\d])'(?= \w)"}


def multi30k_form(line: str, language: str) -> str:
    """Lower-cased, normalised, tokenised and escaped, in that order. A line in that form passes unchanged."""
    tools = moses(language)
    text = tools.unescape(tidy(line).lower())
    probe = re.sub("|".join(filter(None, (_LONE_MARK, _CLITICS.get(language)))), "x", text)
    tokenised = tools.tokenise(probe) == probe.split()
    return tools.escape(text if tokenised else " ".join(tools.tokenise(text)))


def require_same_form(hypotheses: Sequence[str], references: Sequence[str], names: tuple[str, str]) -> None:
    """Under sacreBLEU's protocol, a difference of form would pass for bad translation."""
    for form, test in (("lower-cased", _is_lower_cased), ("tokenised", _is_tokenised)):
        shares = [sum(map(test, side)) / len(side) for side in (hypotheses, references)]
        if len(hypotheses) >= 5 and abs(shares[0] - shares[1]) > 0.7:
            changed, plain = names if shares[0] > shares[1] else names[::-1]
            raise DataError(f"{changed} is {form} and {plain} is not; --protocol multi30k treats both alike")


def _is_lower_cased(line: str) -> bool:
    return line.islower()


def _is_tokenised(line: str) -> bool:
    return line.rstrip().endswith(" .")
