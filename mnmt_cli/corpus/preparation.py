"""Tokenise plain parallel text, learn joint BPE on its training part, and segment it. Only words are held in memory."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from mnmt_cli.corpus.folder import TRAIN, Pair, write_description, write_split
from mnmt_cli.corpus.sources import RawPair
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.text.bpe import Segmenter, learn_codes
from mnmt_cli.text.moses import moses
from mnmt_cli.text.processing import TextProcessing

SHORTEST_LIMIT = 30  # pieces: a sentence is never cut below this, however short the training lines


def prepare_corpus(
    folder: Path,
    raw: Mapping[str, Iterable[RawPair]],
    source_language: str,
    target_language: str,
    *,
    lowercase: bool,
    merges: int,
) -> None:
    def tokenised(pairs: Iterable[RawPair]) -> Iterator[Pair]:
        for source, target, image in pairs:
            yield Pair(_tokenise(source, source_language, True), _tokenise(target, target_language, lowercase), image)

    words = {split: Spool(tokenised(pairs), folder) for split, pairs in raw.items()}
    source_words = Counter(word for pair in words[TRAIN] for word in pair.source)
    target_words = Counter(word for pair in words[TRAIN] for word in pair.target)
    codes = learn_codes(source_words + target_words, merges)
    source_pieces, target_pieces = (sorted(set(Segmenter(codes)(side))) for side in (source_words, target_words))
    segment_source, segment_target = Segmenter(codes, source_pieces), Segmenter(codes, target_pieces)
    for split, pairs in words.items():
        write_split(folder, split, (Pair(segment_source(p.source), segment_target(p.target), p.image) for p in pairs))
    lengths = np.sort(np.fromiter((len(segment_source(pair.source)) for pair in words[TRAIN]), np.int32))
    text = TextProcessing(
        source_language,
        target_language,
        lowercase,
        codes,
        source_pieces,
        target_pieces,
        known_words=sorted(word for word, count in source_words.items() if count > 1),
        longest_sentence=max(SHORTEST_LIMIT, int(lengths[len(lengths) * 999 // 1000])),
    )
    write_description(folder, text, {split: len(pairs) for split, pairs in words.items()})


def _tokenise(line: str, language: str, lowercase: bool) -> list[str]:
    words = moses(language).tokenise(line)
    return [word.lower() for word in words] if lowercase else words
