"""A name is translated only if training showed it often. Otherwise it is copied."""

from dataclasses import replace

import pytest

from mnmt_cli.corpus.folder import Corpus
from mnmt_cli.corpus.preparation import prepare_corpus
from mnmt_cli.corpus.sources import RawPair

LINES = [
    *["A man sits in Vienna."] * 8,
    *["A man sits in Paris."] * 7,
    *["Skaters watch the giants."] * 2,
    "A man sits in a canoe.",
]


def prepared(folder, *directions):
    pairs = [RawPair(line, "Ein Mann sitzt.", "", direction) for direction in directions for line in LINES]
    prepare_corpus(folder, {"train": pairs}, lowercase=False, merges=3)
    return Corpus(folder).languages


def copied(languages, line, hidden=()):
    return [text for sentence in languages.text().encode(line, hidden) for _, text in sentence.copies]


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    return prepared(tmp_path_factory.mktemp("corpus"), ("en", "de"))


@pytest.mark.parametrize(
    ("line", "copies"),
    [
        ("A man sits in Vienna.", []),
        ("A man sits in Paris.", ["Paris"]),
        ("Paris sits in a canoe.", ["Paris"]),
        ("A man sits in paris.", []),
        ("Skaters watch the Giants.", ["Giants"]),
        ("A man sits. Skaters watch.", []),
        ("A man sits in Paris. Skaters watch.", ["Paris"]),
        ("A man sits in St. Skaters.", ["St. Skaters"]),
        ("#1 Skaters watch a man.", ["#1"]),
        ("Skaters Watch The Giants", []),
    ],
)
def test_a_rare_word_is_copied_where_its_capital_makes_it_a_name(english, line, copies):
    assert copied(english, line) == copies


def test_a_hidden_name_is_not_given_away_by_a_copy(english):
    assert copied(english, "Skaters watch the Giants in Paris.", {"giants", "paris"}) == []


def test_a_second_translation_of_a_line_makes_no_word_known(english, tmp_path):
    both = prepared(tmp_path, ("en", "de"), ("en", "fr"))
    assert (both.known_words, both.frequent_words) == (english.known_words, english.frequent_words)
    assert "giants" in both.known_words["en"] and "canoe" not in both.known_words["en"]


def test_a_german_capital_marks_no_known_word_as_a_name(tmp_path):
    assert copied(prepared(tmp_path, ("de", "en")), "Skaters watch the Giants in Paris.") == []


def test_without_a_list_only_a_word_of_one_piece_is_frequent(english):
    assert english.text().segment_source(["in"]) == ["in"]
    assert copied(replace(english, frequent_words={}), "the man sits In Vienna.") == ["Vienna"]
