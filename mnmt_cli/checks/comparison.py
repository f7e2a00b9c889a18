"""All the checks of one translation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mnmt_cli.checks import wording
from mnmt_cli.checks.flags import Flag
from mnmt_cli.checks.names import missing_names
from mnmt_cli.checks.numbers import missing_numbers
from mnmt_cli.hints.gender import Role
from mnmt_cli.hints.hint import Hint, Term
from mnmt_cli.hints.inflection import may_be_verb, uses_term
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.verbatim import ADDRESS, EMOJI, find_codes

LOST_LETTER = "\ufffd"


class Failure(NamedTuple):
    flag: Flag
    remedy: Hint | None = None  # a hint that may mend it


def unmet_wishes(translation: str, language: str, hints: Sequence[Hint], roles: Sequence[Role]) -> list[Failure]:
    """`hints` are those that the model was given, and `roles` the people whose gender is known."""
    wrong_genders = [Failure(Flag.gender, role.hint()) for role in roles if not role.is_kept_in(translation, language)]
    return [*_unused_terms(translation, hints, language), *wrong_genders]


def find_failures(caption: str, translation: str, direction: Direction, hints: Sequence[Hint] = ()) -> list[Failure]:
    """What the translation has lost of its caption. The hinted words are left to `unmet_wishes`."""
    unhinted = _without(caption, hints)
    failures = list(_lost_parts(unhinted, translation, direction))
    tests = {
        Flag.negation: wording.loses_negation(unhinted, translation, direction),
        Flag.repetition: wording.repeats_itself(caption, translation),
        Flag.length: wording.has_wrong_length(_with_terms(caption, hints), translation),
        Flag.untranslated: wording.is_left_untranslated(unhinted, translation, direction),
        Flag.letter: translation.count(LOST_LETTER) > caption.count(LOST_LETTER),
        Flag.brackets: wording.breaks_brackets(caption, translation),
    }
    return failures + [Failure(flag) for flag, has_failed in tests.items() if has_failed]


def _unused_terms(translation: str, hints: Sequence[Hint], language: str) -> Iterator[Failure]:
    """As a last resort a term is put in uninflected, which would ruin a verb."""
    for hint in hints:
        if not hint.verbatim and not hint.is_gender and not uses_term(translation, hint.term, language):
            as_it_stands = Hint(hint.start, hint.end, Term(hint.term.text), hint.origin, verbatim=True)
            yield Failure(Flag.term, None if may_be_verb(hint.term, language) else as_it_stands)


def _lost_parts(caption: str, translation: str, direction: Direction) -> Iterator[Failure]:
    def copy(start: int, end: int) -> Hint:
        return Hint(start, end, Term(caption[start:end]), "check", verbatim=True)

    exact = [*ADDRESS.finditer(caption), *EMOJI.finditer(caption), *find_codes(caption)]
    yield from (Failure(Flag.code, copy(*found.span())) for found in exact if found[0] not in translation)
    prose = _without(caption, [copy(*found.span()) for found in exact])
    for number in missing_numbers(prose, translation, direction):
        yield Failure(Flag.number, copy(*number.span()) if number[0][0].isdigit() else None)
    if direction[0] == "en":
        yield from (Failure(Flag.name, copy(*span)) for span in missing_names(prose, translation))


def _without(caption: str, hints: Sequence[Hint]) -> str:
    """The caption with blanks for the hinted words, which need not be kept. Every other word keeps its place."""
    characters = list(caption) if hints else []
    for hint in hints:
        characters[hint.start : hint.end] = " " * (hint.end - hint.start)
    return "".join(characters) or caption


def _with_terms(caption: str, hints: Sequence[Hint]) -> str:
    for hint in reversed(hints):
        caption = caption[: hint.start] + hint.term.text + caption[hint.end :]
    return caption
