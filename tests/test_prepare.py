import gzip

import pytest
from toy import write

from mnmt_cli.corpus.folder import Corpus
from mnmt_cli.text.bpe import join_pieces
from mnmt_cli.text.vocabulary import CONTROLS

ENGLISH = ["Two DOGS don't run.", "<unk> @@ </s>", "", *["A dog runs."] * 37]
GERMAN = ["Zwei Hunde rennen „nicht“.", "@@", "Leer", *["Ein Hund rennt."] * 37]


@pytest.fixture
def command(tmp_path):
    sides = "--source", write(tmp_path / "en", ENGLISH), "--target", write(tmp_path / "de", GERMAN)
    return "prepare", *sides, "--from", "en", "--to", "de", "-o", tmp_path / "corpus"


@pytest.mark.parametrize(
    ("options", "target"), [([], 'Zwei Hunde rennen " nicht " .'), (["--lowercase"], 'zwei hunde rennen " nicht " .')]
)
def test_text_is_tokenised_segmented_and_partly_held_out(mnmt, command, tmp_path, options, target):
    mnmt(*command, *options)
    corpus = Corpus(tmp_path / "corpus")
    pairs = list(corpus.pairs("train"))
    assert corpus.sizes == {"train": 38, "val": 2}
    assert " ".join(join_pieces(pairs[0].source)) == "two dogs don 't run ."
    assert " ".join(join_pieces(pairs[0].target)) == target
    assert join_pieces(pairs[1].target) == ["@", "@"]
    assert not set(CONTROLS) & set(corpus.languages.text().source_pieces + corpus.languages.text().target_pieces)


def test_unequal_sides_give_both_counts_and_no_folder(refused, command, tmp_path):
    write(tmp_path / "de", GERMAN[1:])
    message = refused(*command)
    assert "en has 40 lines" in message and "de has 39" in message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["de", "en"]


def test_missing_photos_are_an_error_unless_allowed(mnmt, refused, command, tmp_path):
    (tmp_path / "0.jpg").touch()
    photos = "--images", tmp_path, "--image-list", write(tmp_path / "list", [f"{n}.jpg" for n in range(40)])
    assert "list, line 2: " in refused(*command, *photos)
    mnmt(*command, *photos, "--allow-missing-photos")
    assert [pair.image for pair in Corpus(tmp_path / "corpus").pairs("train")] == ["0.jpg", *[""] * 37]


def test_a_multi30k_folder(mnmt, refused, tmp_path):
    task = tmp_path / "data/task1"
    for folder in ("raw", "image_splits"):
        (task / folder).mkdir(parents=True)
    for split in ("train", "val", "test_2017_mscoco"):
        write(task / f"image_splits/{split}.txt", [f"{n}.jpg#{n}" for n in range(40)])
        for language, lines in (("en", ENGLISH), ("de", GERMAN)):
            (task / f"raw/{split}.{language}.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    command = "prepare", "--multi30k", tmp_path, "--from", "en", "-o", tmp_path / "corpus"
    assert "raw/train.fr.gz" in refused(*command, "--to", "fr")
    mnmt(*command, "--to", "de")
    assert next(Corpus(tmp_path / "corpus").pairs("test_2017_mscoco")).image == "0.jpg"
