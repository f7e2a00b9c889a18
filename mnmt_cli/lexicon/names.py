"""First names, and the capitalised words that other languages spell differently."""

from functools import cache

from mnmt_cli.lexicon import FOLDER, read_table
from mnmt_cli.streams import read_lines


@cache
def first_names() -> dict[str, str]:
    """Each in lower case, with f, m, or - for either."""
    return {row["name"].lower(): row["gender"] for row in read_table("first_names.tsv")}


@cache
def translated_names() -> frozenset[str]:
    """In lower case: countries, months, holidays and the like."""
    return frozenset(map(str.lower, read_lines(FOLDER / "translated_names.txt")))
