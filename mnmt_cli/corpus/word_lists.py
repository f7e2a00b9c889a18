"""Which source words a model will see often enough to translate."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from mnmt_cli.corpus.folder import Pair
from mnmt_cli.text.languages import Direction
from mnmt_cli.text.processing import CAPITALISES_NOUNS

KNOWN, FREQUENT = 2, 8  # occurrences
WordLists = dict[str, list[str]]  # for each language


def list_words(cased: Iterable[Pair]) -> tuple[WordLists, WordLists]:
    """The known words, and the frequent ones. A name must be frequent to be known.

    Each direction counts apart, since a line with two translations comes twice.
    """
    seen: dict[Direction, Counter[str]] = defaultdict(Counter)
    names: dict[Direction, Counter[str]] = defaultdict(Counter)
    for pair in cased:
        seen[pair.direction].update(map(str.lower, pair.source))
        if pair.direction[0] not in CAPITALISES_NOUNS:
            names[pair.direction].update(word.lower() for word in pair.source[1:] if word[0].isupper())
    known: dict[str, set[str]] = defaultdict(set)
    frequent: dict[str, set[str]] = defaultdict(set)
    for direction, counts in seen.items():
        often = {word for word, count in counts.items() if count >= FREQUENT}
        known[direction[0]].update(often, (word for word in counts if counts[word] - names[direction][word] >= KNOWN))
        frequent[direction[0]].update(often)
    return _in_order(known), _in_order(frequent)


def _in_order(words: dict[str, set[str]]) -> WordLists:
    return {language: sorted(found) for language, found in words.items()}
