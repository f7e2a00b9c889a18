from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mnmt_cli.errors import UsageError
from mnmt_cli.streams import check_outputs, require_uncompressed, write_lines


class Unit(StrEnum):
    piece = "piece"
    word = "word"


def build_wra(
    corpus: Annotated[Path, Option(metavar="DIR", help="A corpus folder from prepare.")],
    regions: Annotated[Path, Option(metavar="DIR", help="A region store from extract-regions.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The alignment file to write.")],
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="fastText .bin or .vec.", show_default="trained on the captions")
    ] = None,
    unit: Annotated[Unit, Option(help="Compare concepts with BPE pieces, or with whole words.")] = Unit.piece,
    jsonl: Annotated[Path | None, Option(metavar="FILE", help="Also write the matrices as JSON Lines.")] = None,
) -> None:
    """Align source words with regions by fastText cosines.

    One file serves both soft and hard alignment.

    Example: mnmt build-wra --corpus corpus --regions regions -o corpus.wra
    """
    import numpy as np

    from mnmt_cli.corpus.folder import TRAIN, Corpus
    from mnmt_cli.formats.regions import RegionStore
    from mnmt_cli.text.bpe import join_pieces
    from mnmt_cli.wra.aligner import WordVectors, needed_keys
    from mnmt_cli.wra.alignments import input_fingerprints, readable_alignments, write_alignments
    from mnmt_cli.wra.vectors import read_vectors, train_vectors

    check_outputs(output, jsonl, inputs=[vectors])
    require_uncompressed(output)
    lines, store = Corpus(corpus), RegionStore(regions)
    inputs = input_fingerprints(lines, store)
    keys = needed_keys(unit, lines.text, store.detector.attributes + store.detector.objects)
    if vectors:
        matrix = read_vectors(vectors, keys)
    elif lines.text.source_language == "en":
        matrix = train_vectors((" ".join(join_pieces(pair.source)) for pair in lines.pairs(TRAIN)), keys)
    else:
        raise UsageError(f"concepts are English and {corpus} is not; give cross-lingual --vectors")
    found = WordVectors(unit.value, keys, matrix.astype(np.float16))
    if jsonl:
        write_lines(jsonl, readable_alignments(lines, store, found))
    write_alignments(output, lines, store, found, inputs)
