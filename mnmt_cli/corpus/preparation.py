"""Tokenise plain parallel text, learn joint BPE on its training part, and segment it. Only words are held in memory."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from mnmt_cli.corpus.folder import TRAIN, Pair, write_description, write_plain_text, write_split
from mnmt_cli.corpus.sources import RawPair
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.corpus.word_lists import list_words
from mnmt_cli.text.bpe import Segmenter, learn_codes
from mnmt_cli.text.languages import Direction, Languages
from mnmt_cli.text.moses import moses, tidy

SHORTEST_LIMIT = 30  # pieces: a sentence is never cut below this, however short the training lines
WordCounts = dict[str, Counter[str]]  # for each language


def prepare_corpus(
    folder: Path,
    raw: Mapping[str, Iterable[RawPair]],
    *,
    lowercase: bool,
    merges: int,
    language_codes: bool | None = None,
    double: bool = False,
) -> None:
    """Language codes are on by default where there are several directions. `double` repeats the training lines."""
    plain = {split: Spool(pairs, folder) for split, pairs in raw.items()}
    words = {split: Spool((_tokenise(pair, lowercase) for pair in pairs), folder) for split, pairs in plain.items()}
    directions, source_words, target_words = _count(words[TRAIN])
    codes = learn_codes(sum([*source_words.values(), *target_words.values()], Counter()), merges)
    source_pieces, target_pieces = (
        {language: sorted(set(Segmenter(codes)(counts))) for language, counts in side.items()}
        for side in (source_words, target_words)
    )
    known_words, frequent_words = list_words(words[TRAIN])
    languages = Languages(
        directions,
        len(directions) > 1 if language_codes is None else language_codes,
        lowercase,
        codes,
        source_pieces,
        target_pieces,
        known_words,
        frequent_words,
        SHORTEST_LIMIT,
    )
    copies = {split: 1 + (double and split == TRAIN) for split in words}
    sizes = array("I")

    def measured(pairs: Iterable[Pair]) -> Iterator[Pair]:
        for pair in pairs:
            sizes.append(len(pair.source))
            yield pair

    for split, pairs in words.items():
        segmented = (pair for _ in range(copies[split]) for pair in segment(pairs, languages))
        write_split(folder, split, measured(segmented) if split == TRAIN else segmented, directions)
        lines = ((tidy(pair.source), tidy(pair.target)) for _ in range(copies[split]) for pair in plain[split])
        write_plain_text(folder, split, lines)
    lengths = np.sort(sizes[: len(words[TRAIN])])
    languages = replace(languages, longest_sentence=max(SHORTEST_LIMIT, int(lengths[len(lengths) * 999 // 1000])))
    write_description(folder, languages, {split: len(pairs) * copies[split] for split, pairs in words.items()})


def segment(pairs: Iterable[Pair], languages: Languages) -> Iterator[Pair]:
    """Pairs of words to pairs of pieces."""
    for pair in pairs:
        text, source = languages.text(pair.direction), map(str.lower, pair.source)
        yield replace(pair, source=text.segment_source(source), target=text.segment_target(pair.target))


def _tokenise(pair: RawPair, lowercase: bool) -> Pair:
    """The source keeps its capitals until it is segmented, because they mark names."""
    source, target = (moses(language).tokenise(line) for language, line in zip(pair.direction, pair[:2], strict=True))
    return Pair(source, [word.lower() for word in target] if lowercase else target, pair.image, pair.direction)


def _count(pairs: Iterable[Pair]) -> tuple[list[Direction], WordCounts, WordCounts]:
    directions: dict[Direction, None] = {}
    sources: WordCounts = defaultdict(Counter)
    targets: WordCounts = defaultdict(Counter)
    for pair in pairs:
        directions[pair.direction] = None
        sources[pair.direction[0]].update(map(str.lower, pair.source))
        targets[pair.direction[1]].update(pair.target)
    return list(directions), sources, targets
