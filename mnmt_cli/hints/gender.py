"""Grammatical gender. English says "a cyclist", where German and French must choose."""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import Self

from mnmt_cli.hints.hint import Hint, Term
from mnmt_cli.lexicon import read_table
from mnmt_cli.lexicon.names import first_names
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.spelling import WORD, fold

DIRECTIONS = ("en", "de"), ("en", "fr")
FEMININE, MASCULINE = "f", "m"


def _by_gender(feminine: str, masculine: str) -> dict[str, str]:
    return dict.fromkeys(feminine.split(), FEMININE) | dict.fromkeys(masculine.split(), MASCULINE)


_PRONOUNS = _by_gender("she her hers herself", "he his himself")
_TITLES = _by_gender("mrs ms miss madam dame", "mr sir")
_ADJECTIVES = _by_gender("female pregnant", "male bearded")
_MODIFIERS = _by_gender("woman lady girl", "boy") | _TITLES  # these count only just before the noun
_PEOPLE = _by_gender(
    "woman girl lady mother mum mom daughter sister wife bride grandmother grandma granddaughter aunt niece queen "
    "princess actress waitress businesswoman policewoman spokeswoman girlfriend nun widow ballerina hostess female",
    "man boy gentleman guy father dad son brother husband groom grandfather grandpa grandson uncle nephew king "
    "prince businessman policeman fireman fisherman spokesman boyfriend monk cowboy male",
)
_ANYONE = {"person", "child", "baby", "toddler", "kid", "someone", "dog", "cat", "horse"}  # a pronoun may mean these
_GROUPS = {"men", "women", "people", "children", "kids", "boys", "girls", "crowd", "group", "couple", "family"}
_FUNCTION_WORDS = "a an the to in on at by for from of with and or as about into over after before while that if"
_NOT_OWNED = set(_FUNCTION_WORDS.split())  # after "her", these show it to be an object: "the doctor gives her a pill"
_OWNERS = {"her", "his", "their", "my", "your", "our", "s"}
_DESCRIBED = re.compile(
    r"\b(?P<subject>[Ss]he|[Hh]e|[A-Z]\w+\.?(?: [A-Z][\w-]+){0,2})(?:,(?: \d+,)?| is| was| works as|(?<=he)['’]s)"
    r" (?:an?|the|our|my) (?:(?!\w+'s |(?:and|of|with|to|for) )[\w-]+ ){0,2}$"
)
_ARTICLES = {"de": ("ein|eine[nms]|de[nms]", "eine|einer|die"), "fr": ("un|le|du|au|ce|cet", "une|la|cette")}
_GERMAN_FEMININE = re.compile(r"\b[A-ZÄÖÜ]\w{2,}(erin|istin|ntin|orin|frau)\b")


@dataclass(frozen=True)
class Role:
    """A word for a person in a caption, with its two translations."""

    start: int
    end: int
    masculine: Term
    feminine: Term
    gender: str = ""  # "" until something settles it
    origin: str = "text"

    def settled(self, gender: str, origin: str = "text") -> Self:
        return replace(self, gender=gender, origin=origin)

    def hint(self) -> Hint:
        term = self.feminine if self.gender == FEMININE else self.masculine
        return Hint(self.start, self.end, term, self.origin, is_gender=True)

    def is_kept_in(self, translation: str, language: str) -> bool:
        """Whether the translation has the right gender. German may use another noun than the listed one."""
        has_masculine, has_feminine = self._genders_in(fold(translation), language)
        if self.gender == MASCULINE:
            return has_masculine or not has_feminine
        is_other_feminine = language == "de" and bool(_GERMAN_FEMININE.search(translation))
        return has_feminine or (is_other_feminine and not has_masculine)

    def _genders_in(self, text: str, language: str) -> tuple[bool, bool]:
        """Whether the folded text has the masculine noun, and whether it has the feminine."""
        head = -1 if language == "de" else 0
        masculine, feminine = (re.escape(fold(term.text.split()[head])) for term in (self.masculine, self.feminine))
        if masculine != feminine:
            return bool(re.search(rf"{masculine}(e?[sn])?\b", text)), bool(re.search(rf"{feminine}\b", text))
        # Only the article tells them apart. A noun with neither article may be either.
        is_masculine, is_feminine = (
            bool(re.search(rf"\b({one}) (\w+ )?{feminine}", text)) for one in _ARTICLES[language]
        )
        is_there = bool(re.search(feminine, text))
        return is_masculine or (is_there and not is_feminine), is_feminine or (is_there and not is_masculine)


@dataclass(frozen=True)
class People:
    settled: list[Role]  # those whose gender the caption itself gives
    open: Role | None  # the caption's main person, if it leaves their gender open and a photo could show it


@cache
def _roles(language: str) -> dict[tuple[str, ...], tuple[Term, Term]]:
    return {
        tuple(WORD.findall(row["english"])): (
            Term.parse(row[f"{language}_masculine"], language),
            Term.parse(row[f"{language}_feminine"], language),
        )
        for row in read_table("roles.tsv")
    }


def find_people(caption: str, direction: Direction) -> People:
    if direction not in DIRECTIONS:
        return People([], None)
    reader = _Reader(caption, direction[1])
    genders = [(role, reader.gender_of(first, last)) for role, first, last in reader.roles]
    settled = [role.settled(gender) for role, gender in genders if gender]
    return People(settled, None if settled else reader.only_person())


class _Reader:
    """Reads the cues in an English caption. Words are counted from 0."""

    def __init__(self, caption: str, language: str) -> None:
        self._caption, self._tokens = caption, list(WORD.finditer(caption))
        self._words = [token[0].lower() for token in self._tokens]
        self.roles = self._find_roles(_roles(language))

    def gender_of(self, first: int, last: int) -> str:
        return self._from_neighbours(first, last) or self._from_subject(first) or self._from_pronoun(first, last)

    def only_person(self) -> Role | None:
        """With any gendered word in the caption, it is unclear whom the photo's man or woman stands for."""
        if len(self.roles) != 1 or any(
            self._stated(place) or word in _PRONOUNS for place, word in enumerate(self._words)
        ):
            return None
        role, first, _ = self.roles[0]
        return role if _GROUPS.isdisjoint(self._words[:first]) else None

    def _find_roles(self, known: dict[tuple[str, ...], tuple[Term, Term]]) -> list[tuple[Role, int, int]]:
        """Each with the places of its first and last words."""
        found: list[tuple[Role, int, int]] = []
        place = 0
        while place < len(self._words):
            keys = (tuple(self._words[place : place + size]) for size in (3, 2, 1))
            key = next((key for key in keys if key in known), ())
            last = place + max(len(key), 1) - 1
            if key and self._is_person(place, last):
                if found and found[-1][2] == place - 1 and self._gap(place) == " ":
                    found.pop()  # in "student nurse", the last word is the noun
                found.append((Role(self._tokens[place].start(), self._tokens[last].end(), *known[key]), place, last))
            place = last + 1
        return found

    def _is_person(self, first: int, last: int) -> bool:
        """Not the verb of "they cook", nor part of a hyphenated word such as "tourist-friendly"."""
        is_verb = self._word(first - 1) in ("to", "i", "you", "we", "they", "can", "will", "not", "t")
        return not is_verb and "-" not in (self._gap(last + 1), self._gap(first))

    def _from_neighbours(self, first: int, last: int) -> str:
        """As in "a female cyclist", "Mrs President" and "the cyclist Maria Lopez"."""
        phrase = takewhile(
            lambda word: word not in _NOT_OWNED | _OWNERS, reversed(self._words[max(first - 3, 0) : first])
        )
        if adjective := next((word for word in phrase if word in _ADJECTIVES), None):
            return _ADJECTIVES[adjective]
        is_followed = self._gap(last + 1) in (" ", ", ")
        return _MODIFIERS.get(self._word(first - 1)) or (self._named(last + 1) if is_followed else "")

    def _from_subject(self, first: int) -> str:
        """As in "She is a nurse" and "Anna Meyer, a young nurse"."""
        end = self._tokens[first].start()
        found = _DESCRIBED.search(self._caption, max(end - 100, 0), end)
        if not found:
            return ""
        subject = WORD.findall(found["subject"])[0].lower()
        return _PRONOUNS.get(subject) or _TITLES.get(subject) or first_names().get(subject, "").strip("-")

    def _from_pronoun(self, first: int, last: int) -> str:
        """A pronoun means the first person named, unless a nearer word has its gender."""
        before = self._words[:first]
        if self.roles[0][1] != first or self._word(first - 1) in _OWNERS or not _ANYONE.isdisjoint(before):
            return ""
        if any(self._stated(place) or word in _PRONOUNS for place, word in enumerate(before)):
            return ""
        for place in range(last + 1, len(self._words)):
            if (gender := _PRONOUNS.get(self._words[place])) and not self._is_object(place):
                return "" if any(self._stated(other) == gender for other in range(last + 1, place)) else gender
        return ""

    def _is_object(self, place: int) -> bool:
        """After a verb, "her" is someone else. After a word of place it is not: "with a dog behind her"."""
        owns = self._gap(place + 1) == " " and self._word(place + 1) not in _NOT_OWNED
        is_place = self._word(place - 1) in ("behind", "beside", "around", "above", "below", "near", "of", "before")
        return self._words[place] == "her" and not owns and not is_place

    def _stated(self, place: int) -> str:
        return _PEOPLE.get(self._words[place]) or self._named(place)

    def _named(self, place: int) -> str:
        """The gender of a title or a first name."""
        if not 0 <= place < len(self._words) or not self._tokens[place][0][0].isupper():
            return ""
        return _TITLES.get(self._words[place]) or first_names().get(self._words[place], "").strip("-")

    def _word(self, place: int) -> str:
        return self._words[place] if 0 <= place < len(self._words) else ""

    def _gap(self, place: int) -> str:
        """What stands between this word and the one before it."""
        if not 0 < place < len(self._tokens):
            return ""
        return self._caption[self._tokens[place - 1].end() : self._tokens[place].start()]
