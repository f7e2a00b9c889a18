"""Recognise a term in running text, where it may be inflected."""

import re

from mnmt_cli.hints.hint import Term
from mnmt_cli.text.spelling import WORD, fold, lemma

_IRREGULAR_PLURALS = {
    **{"men": "man", "children": "child", "feet": "foot", "teeth": "tooth", "geese": "goose", "mice": "mouse"},
    **{"people": "person", "oxen": "ox", "cacti": "cactus", "fungi": "fungus", "ves": "f", "ives": "ife", "ies": "y"},
}
_PLURAL_IN_ES = re.compile(r".*(s|x|z|ch|sh|o)es")
_ENDINGS = {
    "de": ("", "e", "en", "er", "es", "em", "n", "s", "ns", "nen", "se", "sen", "ern"),
    "fr": ("", "s", "x", "e", "es"),
}
_VERB_ENDINGS = {"de": ("", "e", "t", "et", "st", "te", "ten", "ter", "tes", "tem", "en", "end", "ende", "enden")}
_LINKING_WORDS = {"de": {"sich"}, "fr": {"se", "s", "de", "d", "du", "des", "a", "au", "aux", "le", "la", "l", "les"}}
_INFINITIVES = {"de": re.compile(r"(.* )?[a-zäöü]\w+[elr]n"), "fr": re.compile(r"(se |s')?\w+(er|ir|re)\b.*")}
SHORTEST_PART = 3  # letters; of a German compound


def singular_forms(word: str) -> set[str]:
    """A lower-case English word, and whatever it could be the plural of."""
    forms = {word}
    if word.endswith("s") and not word.endswith("ss") and len(word) > 3:
        forms.add(word[:-1])
    if _PLURAL_IN_ES.fullmatch(word):
        forms.add(word[:-2])
    for plural, singular in _IRREGULAR_PLURALS.items():
        if word.endswith(plural):
            forms.add(word.removesuffix(plural) + singular)
    return forms


def may_be_verb(term: Term, language: str) -> bool:
    return not term.article and language in _INFINITIVES and bool(_INFINITIVES[language].fullmatch(term.text))


def uses_term(translation: str, term: Term, language: str) -> bool:
    """Whether each of the term's words is there, in any form. In German it may be part of a compound."""
    written = WORD.findall(translation)
    wanted = [word for word in WORD.findall(term.text) if fold(word) not in _LINKING_WORDS.get(language, ())]
    if not wanted:
        return term.text in translation
    is_verb = may_be_verb(term, language)
    return all(
        any(_is_regular_form(fold(one), fold(word), language, is_verb) for one in written)
        or _has_listed_form(written, word, language)
        for word in wanted
    )


def _is_regular_form(written: str, word: str, language: str, is_verb: bool) -> bool:
    endings = _ENDINGS.get(language, ("", "s"))
    if is_verb and language in _VERB_ENDINGS:
        stem = word.removesuffix("n").removesuffix("e")
        if any(written.removeprefix("ge") == stem + ending for ending in _VERB_ENDINGS[language]):
            return True
    if language != "de" or len(word) < SHORTEST_PART:
        return any(written == word + ending for ending in endings)
    stem = word.removesuffix("e") if len(word) > 4 else word
    opens_compound = written.startswith(stem) and len(written) >= len(stem) + 4 and not written.endswith("innen")
    closes = (written.removesuffix(word + ending) for ending in endings if written.endswith(word + ending))
    return opens_compound or any(len(before) == 0 or len(before) >= SHORTEST_PART for before in closes)


def _has_listed_form(written: list[str], word: str, language: str) -> bool:
    """Irregular forms need the dictionary. A German verb's prefix may stand apart from it."""
    wanted = {word.lower(), lemma(word, language)} if word.islower() else {word.lower()}
    lemmas = {lemma(one, language) for one in written}
    if language == "de":
        particles = [one.lower() for one in written if word.startswith(one.lower())]
        lemmas |= {particle + verb for particle in particles for verb in lemmas}
    return not wanted.isdisjoint(lemmas)
