"""METEOR 1.5's choice among candidate matches: a beam search over the reference's words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

BEAM = 40


class Match(NamedTuple):
    stage: int  # 0 is exact
    hypothesis: range
    reference: range


class _Path(NamedTuple):
    """Its first three fields rank it."""

    lost: int  # minus the words covered
    chunks: int
    distance: int
    used: int  # a bit for each hypothesis word
    position: int  # of the next reference word
    chunk_end: int  # in the hypothesis; -1 outside a chunk
    matches: tuple[Match, ...]

    def taking(self, match: Match, distance: int) -> "_Path":
        # An inexact match counts half, rounded down on each side, as in the official code.
        sides = len(match.hypothesis), len(match.reference)
        covered = sum(side // 2 for side in sides) if match.stage else sum(sides)
        chunks = self.chunks + (self.chunk_end not in (-1, match.hypothesis.start))
        ends = match.reference.stop, match.hypothesis.stop
        return _Path(self.lost - covered, chunks, distance, self.used | _bits(match), *ends, (*self.matches, match))

    def skipping(self, distance: int) -> "_Path":
        chunks = self.chunks + (self.chunk_end != -1)
        return _Path(self.lost, chunks, distance, self.used, self.position + 1, -1, self.matches)


def resolve(candidates: Sequence[Match], reference_length: int) -> tuple[Match, ...]:
    """Matches that share no word: the most words covered, then the fewest chunks, then the least displacement."""
    here = Counter(word for match in candidates for word in match.hypothesis)
    there = Counter(word for match in candidates for word in match.reference)
    starting: list[list[Match]] = [[] for _ in range(reference_length)]
    certain = set()
    for match in candidates:
        starting[match.reference.start].append(match)
        if all(here[word] == 1 for word in match.hypothesis) and all(there[word] == 1 for word in match.reference):
            certain.add(match)
    if len(certain) == len(candidates):
        return tuple(match for matches in starting for match in matches)

    paths = [_Path(0, 0, 0, 0, 0, -1, ())]
    for position, matches in enumerate(starting):
        longer = []
        for path in _ranked(paths)[:BEAM]:
            if position < path.position:
                longer.append(path)
            elif matches and matches[0] in certain:
                longer.append(path.taking(matches[0], path.distance + _displacement(matches[0])))
            else:
                distance = path.distance  # the official code charges each option for those tried before it
                for match in matches:
                    if not path.used & _bits(match):
                        longer.append(path.taking(match, distance))
                        distance += _displacement(match)
                longer.append(path.skipping(distance))
        paths = longer
    return _ranked([path.skipping(path.distance) for path in _ranked(paths)[:BEAM]])[0].matches


def _ranked(paths: list[_Path]) -> list[_Path]:
    return sorted(paths, key=lambda path: path[:3])


def _bits(match: Match) -> int:
    return (1 << match.hypothesis.stop) - (1 << match.hypothesis.start)


def _displacement(match: Match) -> int:
    return abs(match.reference.start - match.hypothesis.start)
