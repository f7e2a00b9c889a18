"""METEOR 1.5's choice among candidate matches: a beam search over the reference's words."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

BEAM = 40
# A path's rank is one number, for speed: fewest words left out, then fewest chunks, then least displacement.
_CHUNK, _WORD = 1 << 40, 1 << 60
_rank = itemgetter(0)


class Match(NamedTuple):
    stage: int  # 0 is exact
    start: int  # in the hypothesis
    end: int
    reference_start: int
    reference_end: int


def resolve(candidates: Sequence[Match], reference_length: int) -> list[Match]:
    """The best matches that share no word, in the reference's order."""
    starting: list[list[Match]] = [[] for _ in range(reference_length)]
    claimed = contested = 0
    for match in candidates:
        starting[match.reference_start].append(match)
        words = _words(match, reference_length)
        claimed, contested = claimed | words, contested | claimed & words
    if not contested:
        return [matches[0] for matches in starting if matches]

    # rank, a bit for each word used, the hypothesis position that would extend its chunk, its last match, the rest
    paths: list[tuple[int, int, int, Any]] = [(0, 0, -1, None)]
    for position, matches in enumerate([*starting, []]):
        options = [
            (match, _words(match, reference_length), _gain(match), abs(position - match.start)) for match in matches
        ]
        is_certain = len(options) == 1 and not options[0][1] & contested
        longer = []
        for path in sorted(paths, key=_rank)[:BEAM]:
            rank, used, chunk_end, taken = path
            if position < reference_length and used >> position & 1:
                longer.append(path)
                continue
            for match, words, gain, displacement in options:
                if not used & words:
                    broken = _CHUNK if chunk_end != -1 and chunk_end != match.start else 0
                    longer.append(
                        (rank - gain + broken + displacement * is_certain, used | words, match.end, (match, taken))
                    )
                    rank += displacement  # the official code charges each option for those tried before it
            if not is_certain:
                longer.append((rank + _CHUNK * (chunk_end != -1), used, -1, taken))
        paths = longer
    best, taken = [], min(paths, key=_rank)[3]
    while taken:
        match, taken = taken
        best.append(match)
    return best[::-1]


def _words(match: Match, reference_length: int) -> int:
    """The reference's bits, and above them the hypothesis's."""
    _, start, end, reference_start, reference_end = match
    return ((1 << end) - (1 << start)) << reference_length | (1 << reference_end) - (1 << reference_start)


def _gain(match: Match) -> int:
    """An inexact match counts half, rounded down on each side, as in the official code."""
    here, there = match.end - match.start, match.reference_end - match.reference_start
    return _WORD * (here // 2 + there // 2 if match.stage else here + there)
