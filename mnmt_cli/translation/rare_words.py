"""Translate a line again where it lacks the vocabulary's word, or has made up a person's gender."""

from collections.abc import Sequence

from mnmt_cli.hints.gender import find_people
from mnmt_cli.hints.hint import Hint
from mnmt_cli.hints.roles import MASCULINE
from mnmt_cli.senses.vocabulary import Vocabulary
from mnmt_cli.text.languages import Direction
from mnmt_cli.translation.drafts import Draft, Drafter

MOST_HINTS = 4  # on one line


def use_vocabulary(drafter: Drafter, vocabulary: Vocabulary, drafts: Sequence[Draft]) -> list[Draft]:
    """The new draft is kept if it has more of the listed words, and fails no more checks."""
    direction = drafter.backend.direction
    wanted = {place: hints for place, draft in enumerate(drafts) if (hints := _missing(vocabulary, direction, draft))}
    hinted = drafter.draft([drafts[place].brief.with_hints(hints[:MOST_HINTS]) for place, hints in wanted.items()])
    improved = list(drafts)
    for (place, hints), new in zip(wanted.items(), hinted, strict=True):
        if len(_missing(vocabulary, direction, new)) < len(hints) and len(new.failures) <= len(drafts[place].failures):
            improved[place] = new
    return improved


def _missing(vocabulary: Vocabulary, direction: Direction, draft: Draft) -> list[Hint]:
    """The glossary and the text's cues outrank the vocabulary."""
    request = draft.brief.request
    given = [hint for hint in request.hints if not hint.is_optional]
    missing = vocabulary.missing(request.caption, draft.text)
    # Where nothing gives a gender, the generic masculine is used. The model's own choice would be a stereotype.
    person = find_people(request.caption, direction).open
    if person and not (person := person.settled(MASCULINE, "vocabulary")).is_kept_in(draft.text, direction[1]):
        missing.insert(0, person.hint())
    given += [role.hint() for role in draft.brief.roles]
    return [hint for hint in missing if not any(one.overlaps(hint.start, hint.end) for one in given)]
