"""Which parts of speech an English word can be, judged by the small words around it."""

from mnmt_cli.senses.listing import ADJECTIVE, NOUN, VERB
from mnmt_cli.text.spelling import WORD, lemma


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SINGULAR = _set("a an one another each every")
_DETERMINERS = _SINGULAR | _set(
    "the my your his her its our their some any no many several few those these both two three four five six "
    "seven eight nine ten whose much"
)
_PREPOSITIONS = _set(
    "of in on at by for from with without into onto over under near behind beside between through across along "
    "around against inside outside about above below during among towards toward up down off out past like beneath"
)
_BEFORE_VERBS = _set("i we they he she who will would should could must might may shall ll t not never please didn")
_BEING = _set("is are was were be been being am re m looks look seems very so too quite really how")
_OBJECTS = _set("a an the my your his her its our their some me him us them it")
_OTHER_SMALL_WORDS = _set(
    "and or but to as that this which when where while if because than then there here now today yesterday tomorrow "
    "tonight again too yet already anymore away back together earlier later last next first outdoors indoors nearby "
    "has have had do does did can you s just still also all alone before after until since soon once twice well "
    "left right cost fit hit put cut set hurt fell broke seem need want got"
)
_SMALL_WORDS = _DETERMINERS | _PREPOSITIONS | _BEFORE_VERBS | _BEING | _OBJECTS | _OTHER_SMALL_WORDS


class Sentence:
    """Words are counted from 0. `first` and `last` are the places of a phrase's first and last words."""

    def __init__(self, caption: str) -> None:
        self._caption, self._tokens = caption, list(WORD.finditer(caption))
        self.words = [token[0].lower() for token in self._tokens]
        self._is_title = not any(token[0].islower() and len(token[0]) > 4 for token in self._tokens) and (
            sum(token[0][0].isupper() for token in self._tokens) > len(self._tokens) / 2
        )

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self._tokens[first].start(), self._tokens[last].end()

    def is_name(self, place: int) -> bool:
        return self._tokens[place][0][0].isupper() and not self._is_title and not self._opens_sentence(place)

    def is_phrase(self, first: int, last: int) -> bool:
        return all(self._gap(place) in (" ", "-") for place in range(first + 1, last + 1))

    def is_hyphenated(self, first: int, last: int) -> bool:
        return "-" in (self._gap(first), self._gap(last + 1))

    def possible_kinds(self, first: int, last: int) -> set[str]:
        """Empty for a noun that modifies another, as in "bass guitar", since that settles it."""
        word, before, after = self.words[first], self._before(first), self._after(last)
        ends_in_s = self.words[last].endswith("s") and not self.words[last].endswith("ss")
        modifies = not ends_in_s and self._is_plain_word(after)
        if word in _SMALL_WORDS and before not in _DETERMINERS:
            return set()
        if before in _DETERMINERS or before.isdigit():
            return {ADJECTIVE} if modifies else {NOUN, ADJECTIVE} if after not in _SMALL_WORDS | {""} else {NOUN}
        if before in _BEFORE_VERBS or (after in _OBJECTS and before not in _PREPOSITIONS):
            return {VERB}
        if ends_in_s and self._follows_singular_noun(first):
            return {VERB}
        if word.endswith(("ing", "ed")) and lemma(word, "en") != word:
            return {VERB} if before in _BEING or word.endswith("ed") else {VERB, NOUN}
        if before in _BEING:
            return {ADJECTIVE} if modifies else {ADJECTIVE, NOUN}
        kinds = {ADJECTIVE} if modifies else {NOUN, ADJECTIVE}
        return kinds if before in _PREPOSITIONS else kinds | {VERB}

    def _follows_singular_noun(self, place: int) -> bool:
        """As "barks" does in "a brown dog barks": after "a", it cannot be a plural."""
        for start in range(place - 1, max(place - 5, 0), -1):
            if self.words[start] in _SMALL_WORDS or self.words[start].endswith("ing") or not self._before(start):
                return False
            if self._before(start) in _SINGULAR:
                return True
        return False

    def _is_plain_word(self, word: str) -> bool:
        """An uninflected word with a meaning of its own. After a noun, that is nearly always another noun."""
        is_inflected = word.endswith(("ly", "ing", "ed", "s")) or lemma(word, "en") != word
        return word.isalpha() and word not in _SMALL_WORDS and not is_inflected

    def _opens_sentence(self, place: int) -> bool:
        return place == 0 or any(mark in self._gap(place) for mark in '.!?:"“')

    def _before(self, place: int) -> str:
        """The word before, unless punctuation parts them."""
        return self.words[place - 1] if self._gap(place) == " " else ""

    def _after(self, place: int) -> str:
        return self.words[place + 1] if self._gap(place + 1) == " " else ""

    def _gap(self, place: int) -> str:
        """What stands between this word and the one before it."""
        if not 0 < place < len(self._tokens):
            return ""
        return self._caption[self._tokens[place - 1].end() : self._tokens[place].start()]
