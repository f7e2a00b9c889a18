"""Look up the gender of a glossary's nouns. Users seldom give it, and the model must guess it for a rare word."""

from collections import defaultdict
from dataclasses import replace

from mnmt_cli.hints.glossary import Entry, Glossary
from mnmt_cli.hints.hint import Term
from mnmt_cli.senses.listing import SenseList
from mnmt_cli.text.languages import Direction

SHORTEST_PART = 4  # letters of a German compound


def with_articles(glossary: Glossary, senses: SenseList, direction: Direction) -> Glossary:
    """A term gets an article if the bundled lists always give it the same one."""
    articles: dict[str, set[str]] = defaultdict(set)
    for listed in senses.values():
        for sense in listed:
            articles[sense.term.text].add(sense.term.article)

    def completed(entry: Entry) -> Entry:
        forms = (form for form in _deciding_forms(entry.term.text, direction[1]) if form in articles)
        found = articles[form] if (form := next(forms, None)) else set()
        if entry.term.article or entry.is_verbatim or len(found) != 1:
            return entry
        return replace(entry, term=Term(entry.term.text, *found))

    return Glossary(map(completed, glossary.entries), direction)


def _deciding_forms(term: str, language: str) -> list[str]:
    """The term itself; and for a German compound its last parts, the longest first, since they give the gender."""
    if language != "de" or not (term.isalpha() and term.istitle()):
        return [term]
    return [term, *(term[start:].capitalize() for start in range(SHORTEST_PART - 1, len(term) - SHORTEST_PART + 1))]
