"""Whether a photo clearly shows a man or a woman. This is a guess from appearance."""

from typing import NamedTuple

from mnmt_cli.senses.alignment import Match, PhotoAligner

DESCRIPTIONS = {
    "f": ["a woman", "a girl"],
    "m": ["a man", "a boy"],
    "several": ["a man and a woman", "a group of people", "a crowd", "two people"],
    "nobody": ["an object", "an empty room", "a landscape", "an animal"],
}
LEAST_MARGIN = 0.5  # by which one gender must lead the other
MOST_BEHIND = 3.0  # and how far it may trail several people, or nobody


class Appearance(NamedTuple):
    gender: str
    margin: float
    matches: dict[str, Match]  # the best description of each kind, with the winner first


def judge_appearance(aligner: PhotoAligner) -> Appearance | None:
    best: dict[str, tuple[str, Match]] = {}
    for kind, descriptions in DESCRIPTIONS.items():
        best[kind] = max(zip(descriptions, aligner.match(descriptions), strict=True), key=lambda one: one[1].score)
    scores = {kind: match.score for kind, (_, match) in best.items()}
    gender, other = sorted("fm", key=scores.__getitem__, reverse=True)
    margin = round(scores[gender] - scores[other], 2)
    if margin < LEAST_MARGIN or max(scores.values()) - scores[gender] > MOST_BEHIND:
        return None
    return Appearance(gender, margin, dict([best[gender], *best.values()]))
