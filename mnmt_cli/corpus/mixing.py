"""Several parallel and monolingual texts as one corpus."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from mnmt_cli.corpus.folder import TRAIN, VALIDATION
from mnmt_cli.corpus.sources import RawPair
from mnmt_cli.corpus.spool import Spool
from mnmt_cli.errors import DataError

Text = Mapping[str, Spool[RawPair]]  # one direction's splits


def mix(
    parallel: Sequence[Text], monolingual: Sequence[Spool[RawPair]], mix_source: bool
) -> dict[str, Iterable[RawPair]]:
    """With `mix_source`, each target language also has its first text's target side as copies, photos included.

    If no text has validation lines, some of the first are held out, and their translations train in no direction.
    """
    held_out = [] if any(VALIDATION in text for text in parallel) else _evenly_spaced(parallel[0][TRAIN])
    every, unseen = _spacing(len(parallel[0][TRAIN])), {pair.target for pair in held_out}

    def training(text: Text) -> Iterator[RawPair]:
        if held_out and text is parallel[0]:
            return (pair for number, pair in enumerate(text[TRAIN], 1) if number % every)
        return (pair for pair in text[TRAIN] if pair.target not in unseen)

    first = {next(iter(text[TRAIN])).direction[1]: text for text in reversed(parallel)} if mix_source else {}
    copies = (
        RawPair(pair.target, pair.target, pair.image, (language, language))
        for language, text in sorted(first.items())
        for pair in training(text)
    )
    extra = (pair for pair in chain(*monolingual) if pair.target not in unseen)
    splits: dict[str, Iterable[RawPair]] = {
        name: chain.from_iterable([text[name] for text in parallel if name in text]) for name in chain(*parallel)
    }
    splits[TRAIN] = chain(chain.from_iterable(map(training, parallel)), copies, extra)
    return splits | ({VALIDATION: held_out} if held_out else {})


def _spacing(lines: int) -> int:
    """One line in twenty, and at most 1,000."""
    return max(20, -(-lines // 1000))


def _evenly_spaced(pairs: Spool[RawPair]) -> list[RawPair]:
    if len(pairs) < 20:
        raise DataError(f"{len(pairs)} lines are too few to hold some out; give --val-source and --val-target")
    return list(islice(pairs, _spacing(len(pairs)) - 1, None, _spacing(len(pairs))))
