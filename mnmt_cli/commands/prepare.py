from pathlib import Path
from typing import Annotated

from typer import Option

from mnmt_cli.commands.options import language_code
from mnmt_cli.console import say
from mnmt_cli.errors import DataError, UsageError
from mnmt_cli.streams import new_folder, require_stdin_once


def prepare(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The corpus folder to make.")],
    source_language: Annotated[str, Option("--from", metavar="LANG", parser=language_code, help="Source language.")],
    target_language: Annotated[str, Option("--to", metavar="LANG", parser=language_code, help="Target language.")],
    multi30k: Annotated[Path | None, Option(metavar="DIR", help="Multi30k's data/task1 folder.")] = None,
    source: Annotated[Path | None, Option(metavar="FILE", help="Training sentences, one a line.")] = None,
    target: Annotated[Path | None, Option(metavar="FILE", help="Their translations.")] = None,
    image_list: Annotated[Path | None, Option(metavar="FILE", help="Their photos' names; blank for none.")] = None,
    val_source: Annotated[Path | None, Option(metavar="FILE", help="Validation sentences.")] = None,
    val_target: Annotated[Path | None, Option(metavar="FILE", help="Their translations.")] = None,
    val_image_list: Annotated[Path | None, Option(metavar="FILE", help="Their photos' names.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Check that the named photos are here.")] = None,
    allow_missing_photos: Annotated[
        bool, Option("--allow-missing-photos", help="Lines whose photo is not in --images get none.")
    ] = False,
    lowercase: Annotated[bool, Option("--lowercase", help="Lower-case the target too, as the papers do.")] = False,
    merges: Annotated[int, Option(min=1, metavar="N", help="Joint BPE merges.")] = 10_000,
) -> None:
    """Tokenise and segment parallel text into a corpus folder.

    Without validation files, one training line in twenty is held out, 1,000 at most.

    Example: mnmt prepare --source en.txt --target de.txt --from en --to de -o corpus
    """
    from mnmt_cli.corpus.folder import TRAIN, VALIDATION, Corpus
    from mnmt_cli.corpus.preparation import prepare_corpus
    from mnmt_cli.corpus.sources import SplitFiles, hold_out, multi30k_splits
    from mnmt_cli.corpus.spool import Spool

    validation = val_source, val_target, val_image_list
    require_stdin_once(source, target, image_list, *validation)
    if multi30k and not any((source, target, image_list, *validation)):
        files = multi30k_splits(multi30k, source_language, target_language)
    elif source and target and not multi30k:
        files = {TRAIN: SplitFiles(source, target, image_list)}
        if val_source and val_target:
            files[VALIDATION] = SplitFiles(val_source, val_target, val_image_list)
        elif any(validation):
            raise UsageError("validation needs both --val-source and --val-target")
    else:
        raise UsageError("give either --multi30k DIR, or --source FILE and --target FILE")
    if allow_missing_photos and not images:
        raise UsageError("--allow-missing-photos needs --images DIR")
    if images and not files[TRAIN].image_list:
        raise UsageError("--images needs a list that names each line's photo (--image-list)")

    with new_folder(output) as folder:
        raw = {name: Spool(split.read(images, allow_missing_photos), folder) for name, split in files.items()}
        if images and not any(image for _, _, image in raw[TRAIN]):
            raise DataError(f"{images}: has none of the photos that {files[TRAIN].image_list} names")
        splits = raw if VALIDATION in raw else hold_out(raw[TRAIN])
        prepare_corpus(folder, splits, source_language, target_language, lowercase=lowercase, merges=merges)
    corpus = Corpus(output)
    for name, size in corpus.sizes.items():
        say(f"{name}: {size} lines, {sum(bool(pair.image) for pair in corpus.pairs(name))} with a photo")
