"""A user's glossary: reading it, and finding its terms in a caption."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from mnmt_cli.errors import DataError
from mnmt_cli.hints.hint import Hint, Term, without_overlaps
from mnmt_cli.hints.inflection import may_be_verb, singular_forms
from mnmt_cli.streams import input_name, read_lines
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.moses import tidy
from mnmt_cli.text.spelling import lemma
from mnmt_cli.versions import fingerprint

MAX_LINE_BYTES, MAX_ENTRIES = 1000, 200_000
_TOKEN = re.compile(r"[^\W_]+|[^\w\s\-‐‑]")  # a hyphen counts as a space
_LANGUAGE_CODE = re.compile(r"[a-z]{2}([-_][a-z]{2})?")


@dataclass(frozen=True)
class Entry:
    source: str
    term: Term


class Glossary:
    def __init__(self, entries: Iterable[Entry], direction: Direction) -> None:
        self.entries, self._direction = list(dict.fromkeys(entries)), direction
        self._by_first_word: dict[str, list[tuple[list[str], Entry]]] = defaultdict(list)
        for entry in self.entries:
            words = _key(entry.source)
            self._by_first_word[words[0]].append((words, entry))
        self._has_verbs = any(may_be_verb(entry.term, direction[1]) for entry in self.entries)

    def fingerprint(self) -> str:
        return fingerprint([(entry.source, str(entry.term)) for entry in self.entries])

    def hints(self, caption: str) -> tuple[Hint, ...]:
        """Where entries overlap, the longest wins, and then the one that is written most like the caption."""

        def preference(match: tuple[Entry, Hint]) -> tuple[int, bool, bool]:
            entry, hint = match
            found = caption[hint.start : hint.end]
            return -len(found), found != entry.source, found.lower() != entry.source.lower()

        return without_overlaps(hint for _, hint in sorted(self.matches(caption), key=preference))

    def matches(self, caption: str) -> Iterator[tuple[Entry, Hint]]:
        """Every place where an entry stands: in any letter case, in the plural, or as any form of a verb."""
        tokens = list(_TOKEN.finditer(caption))
        words = [_normal(token[0]) for token in tokens]
        as_nouns = list(map(singular_forms, words))
        as_verbs = as_nouns
        if self._has_verbs:
            as_verbs = [forms | {lemma(word, self._direction[0])} for word, forms in zip(words, as_nouns, strict=True)]
        for place, first_forms in enumerate(as_verbs):
            for wanted, entry in (one for form in sorted(first_forms) for one in self._by_first_word.get(form, ())):
                forms = as_verbs if may_be_verb(entry.term, self._direction[1]) else as_nouns
                here = forms[place : place + len(wanted)]
                if len(here) == len(wanted) and all(word in own for word, own in zip(wanted, here, strict=True)):
                    yield entry, _hint(entry, caption, tokens[place].start(), tokens[place + len(wanted) - 1].end())


def _hint(entry: Entry, caption: str, start: int, end: int) -> Hint:
    if entry.source == entry.term.text and not entry.term.article:  # equal columns: leave the words as they are
        return Hint(start, end, Term(caption[start:end]), "glossary", verbatim=True)
    return Hint(start, end, entry.term, "glossary")


def _normal(token: str) -> str:
    return token.lower().replace("’", "'")


def _key(source: str) -> list[str]:
    return [_normal(token) for token in _TOKEN.findall(source)]


def read_glossary(path: Path, direction: Direction, one_target_each: bool = True) -> Glossary:
    """Two columns, source and target, in TSV or CSV. Training may list several targets for one source."""
    entries: list[Entry] = []
    targets: dict[str, tuple[int, str]] = {}
    for place, (number, source, target) in enumerate(_rows(path)):
        where = f"{input_name(path)}, line {number}"
        if place == 0 and _is_header(source.lower(), target.lower(), direction, where):
            continue
        if place >= MAX_ENTRIES:
            raise DataError(f"{where}: more entries than the limit of {MAX_ENTRIES:,}")
        first_number, first_target = targets.setdefault(source, (number, target))
        if one_target_each and first_target != target:
            raise DataError(f"{where}: {source!r} is {target!r} here, but {first_target!r} on line {first_number}")
        entries.append(Entry(source, Term(target) if source == target else Term.parse(target, direction[1])))
    return Glossary(entries, direction)


def _is_header(source: str, target: str, direction: Direction, where: str) -> bool:
    if not (_LANGUAGE_CODE.fullmatch(source) and _LANGUAGE_CODE.fullmatch(target)) or source == target:
        return (source, target) == ("source", "target")
    if (source[:2], target[:2]) == direction:
        return True
    from langcodes import tag_is_valid

    if tag_is_valid(source[:2]) and tag_is_valid(target[:2]):
        raise DataError(f"{where}: the glossary goes from {source} to {target}, not from {' to '.join(direction)}")
    return False


def _rows(path: Path) -> Iterator[tuple[int, str, str]]:
    """The first line that has text shows what separates the columns."""
    separator = ""
    for number, line in enumerate(read_lines(path, MAX_LINE_BYTES), 1):
        if not line.strip(' \t,;"'):
            continue
        where = f"{input_name(path)}, line {number}"
        separator = separator or next((one for one in "\t;," if len(_cells(line, one, where)) > 1), "\t")
        cells = _cells(line, separator, where)
        if len(cells) != 2 or not _key(cells[0]):
            raise DataError(
                f"{where}: a glossary needs two columns, source and target, separated by a tab, comma or semicolon"
            )
        yield number, cells[0], cells[1]


def _cells(line: str, separator: str, where: str) -> list[str]:
    """Without the empty columns that spreadsheets leave at the end."""
    try:
        cells = [tidy(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise DataError(f"{where}: its lines end in CR alone; save it with LF or CRLF line ends") from error
    while cells and not cells[-1]:
        cells.pop()
    return cells
