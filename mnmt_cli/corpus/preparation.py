"""Tokenise plain parallel text, learn joint BPE on its training part, and segment it."""

from collections import Counter
from collections.abc import Iterable

from mnmt_cli.corpus.folder import TRAIN, Pair
from mnmt_cli.corpus.sources import RawPair
from mnmt_cli.text.bpe import Segmenter, learn_codes
from mnmt_cli.text.moses import moses
from mnmt_cli.text.processing import TextProcessing

SHORTEST_LIMIT = 30  # pieces: a sentence is never cut below this, however short the training lines


def prepare_corpus(
    raw: dict[str, list[RawPair]], source_language: str, target_language: str, *, lowercase: bool, merges: int
) -> tuple[TextProcessing, dict[str, list[Pair]]]:
    words = {
        split: [
            Pair(_tokenise(source, source_language, True), _tokenise(target, target_language, lowercase), image)
            for source, target, image in pairs
        ]
        for split, pairs in raw.items()
    }
    source_words = _count(pair.source for pair in words[TRAIN])
    target_words = _count(pair.target for pair in words[TRAIN])
    codes = learn_codes(source_words + target_words, merges)
    source_pieces, target_pieces = (sorted(set(Segmenter(codes)(side))) for side in (source_words, target_words))
    segment_source, segment_target = Segmenter(codes, source_pieces), Segmenter(codes, target_pieces)
    splits = {
        split: [Pair(segment_source(pair.source), segment_target(pair.target), pair.image) for pair in pairs]
        for split, pairs in words.items()
    }
    lengths = sorted(len(pair.source) for pair in splits[TRAIN])
    text = TextProcessing(
        source_language,
        target_language,
        lowercase,
        codes,
        source_pieces,
        target_pieces,
        known_words=sorted(word for word, count in source_words.items() if count > 1),
        longest_sentence=max(SHORTEST_LIMIT, lengths[len(lengths) * 999 // 1000]),
    )
    return text, splits


def _tokenise(line: str, language: str, lowercase: bool) -> list[str]:
    words = moses(language).tokenise(line)
    return [word.lower() for word in words] if lowercase else words


def _count(sentences: Iterable[list[str]]) -> Counter[str]:
    return Counter(word for sentence in sentences for word in sentence)
