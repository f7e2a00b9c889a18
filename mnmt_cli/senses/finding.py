"""Find the words of an English caption that a photo could settle."""

from collections.abc import Iterator
from dataclasses import dataclass

from mnmt_cli.hints.inflection import singular_forms
from mnmt_cli.senses.grammar import Sentence
from mnmt_cli.senses.listing import ADJECTIVE, NOUN, VERB, Sense, SenseList
from mnmt_cli.text.spelling import lemma

LONGEST_ENTRY = 3  # words


@dataclass(frozen=True)
class OpenWord:
    """Some words of a caption, with the senses that the text leaves open."""

    start: int
    end: int
    senses: list[Sense]


def find_open_words(caption: str, senses: SenseList) -> Iterator[OpenWord]:
    """The text itself settles a name, a word beside one of its cues, and a noun that modifies another."""
    sentence, place = Sentence(caption), 0
    lemmas = [lemma(word, "en") for word in sentence.words]
    while place < len(sentence.words):
        size, listed = _longest_entry(sentence, lemmas, place, senses)
        last = place + size - 1
        if listed and not sentence.is_name(place) and not sentence.is_hyphenated(place, last):
            kinds = sentence.possible_kinds(place, last)
            possible = [sense for sense in listed if sense.kind in kinds]
            context = {*sentence.words[:place], *lemmas[:place], *sentence.words[last + 1 :], *lemmas[last + 1 :]}
            cued = [sense for sense in possible if not sense.cues.isdisjoint(context)]
            if len({sense.term.text for sense in cued or possible}) > 1:
                yield OpenWord(*sentence.span(place, last), cued or possible)
        place = last + 1


def _longest_entry(sentence: Sentence, lemmas: list[str], place: int, senses: SenseList) -> tuple[int, list[Sense]]:
    """How many words it has, and its senses. A noun inflects its last word, and a verb its first."""
    for size in range(min(LONGEST_ENTRY, len(lemmas) - place), 0, -1):
        if not sentence.is_phrase(place, place + size - 1):
            continue
        words = sentence.words[place : place + size]
        nouns = [" ".join([*words[:-1], form]) for form in sorted(singular_forms(words[-1]), key=len, reverse=True)]
        own_entry = _of_kind(senses, " ".join(words), NOUN)  # a plural such as "glasses" may have one
        listed = own_entry or next(filter(None, (_of_kind(senses, noun, NOUN) for noun in nouns)), [])
        listed = listed + _of_kind(senses, " ".join([lemmas[place], *words[1:]]), VERB)
        listed += _of_kind(senses, " ".join(words), ADJECTIVE)
        if listed:
            return size, listed
    return 1, []


def _of_kind(senses: SenseList, word: str, kind: str) -> list[Sense]:
    return [sense for sense in senses.get(word, ()) if sense.kind == kind]
