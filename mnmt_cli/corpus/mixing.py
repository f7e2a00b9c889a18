"""Several parallel and monolingual texts as one corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from mnmt_cli.corpus.folder import TRAIN, VALIDATION
from mnmt_cli.corpus.sources import RawPair
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.errors import DataError
from mnmt_cli.text.languages import Direction

Text = Mapping[str, Spool[RawPair]]  # one direction's splits


def mix(
    parallel: Sequence[Text], monolingual: Sequence[Spool[RawPair]], mix_source: bool
) -> dict[str, Iterable[RawPair]]:
    """With `mix_source`, each target language also has its first text's target side as copies, photos included.

    If no text has validation lines, some are held out of each direction's first text. No other text may
    then bring their sentences back.
    """
    firsts: dict[Direction, Spool[RawPair]] = {}
    for text in parallel:
        firsts.setdefault(next(iter(text[TRAIN])).direction, text[TRAIN])
    split = [] if any(VALIDATION in text for text in parallel) else list(firsts.values())
    held_out = [list(islice(pairs, _spacing(pairs) - 1, None, _spacing(pairs))) for pairs in split]
    unseen: set[str] = set()
    for pairs, held in zip(split, held_out, strict=True):
        unseen |= set(_sentences(held)).difference(_sentences(_rest(pairs)))

    def training(pairs: Spool[RawPair]) -> Iterator[RawPair]:
        yield from (pair for pair in (_rest(pairs) if pairs in split else pairs) if unseen.isdisjoint(pair[:2]))

    copied = {target: pairs for (_, target), pairs in reversed(firsts.items())} if mix_source else {}
    copies = (
        RawPair(pair.target, pair.target, pair.image, (language, language))
        for language in sorted(copied)
        for pair in training(copied[language])
    )
    splits: dict[str, Iterable[RawPair]] = {
        name: chain.from_iterable([text[name] for text in parallel if name in text]) for name in chain(*parallel)
    }
    splits[TRAIN] = chain(*(training(text[TRAIN]) for text in parallel), copies, *map(training, monolingual))
    return splits | ({VALIDATION: chain(*held_out)} if split else {})


def _spacing(pairs: Spool[RawPair]) -> int:
    """One line in twenty is held out, and at most 1,000."""
    if len(pairs) < 20:
        raise DataError(f"{len(pairs)} lines are too few to hold some out; give --val-source and --val-target")
    return max(20, -(-len(pairs) // 1000))


def _rest(pairs: Spool[RawPair]) -> Iterator[RawPair]:
    every = _spacing(pairs)
    yield from (pair for number, pair in enumerate(pairs, 1) if number % every)


def _sentences(pairs: Iterable[RawPair]) -> Iterator[str]:
    return (side for pair in pairs for side in pair[:2])
