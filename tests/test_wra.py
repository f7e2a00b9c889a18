import json
import shutil
import subprocess
import sys

import fasttext
import numpy as np
import pytest
from toy import write

from mnmt_cli.corpus.folder import Corpus
from mnmt_cli.errors import DataError
from mnmt_cli.formats.regions import RegionStore
from mnmt_cli.wra.aligner import Aligner, WordVectors
from mnmt_cli.wra.alignments import Alignments
from mnmt_cli.wra.vectors import read_vectors


@pytest.fixture
def command(world, tmp_path):
    return "build-wra", "--corpus", world / "corpus", "--regions", world / "regions", "-o", tmp_path / "a.wra"


@pytest.mark.parametrize(("unit", "split_word"), [("piece", [0, 0]), ("word", [0.5**0.5] * 2)])
def test_soft_alignment_is_the_cosine_with_the_concept_s_mean(world, unit, split_word):
    vectors = WordVectors(unit, ["a", "dog", "fish"], np.array([[2, 0], [0, 2], [-3, 0]], np.float16))
    soft = Aligner(vectors, Corpus(world / "corpus").languages)(["A dog"], ["dog", "fish", "<hidden>", "do@@", "g"])
    assert soft[0].tolist() == pytest.approx([0.5**0.5, -(0.5**0.5), 0, *split_word], abs=1e-3)


def test_stored_matrices_are_those_that_translation_computes(world):
    alignments, corpus, store = (
        Alignments(world / "toy.wra"),
        Corpus(world / "corpus"),
        RegionStore(world / "regions"),
    )
    align = Aligner(alignments.vectors, corpus.languages)
    for split in ("train", "val"):
        for line, pair in enumerate(corpus.pairs(split)):
            if pair.image:
                stored, fresh = alignments.matrix(split, line), align(store[pair.image].concepts, pair.source)
                assert np.array_equal(stored[: len(fresh)], fresh) and not stored[len(fresh) :].any()


def test_trained_vectors_are_repeatable(mnmt, command, world, tmp_path):
    mnmt(*command)
    assert (tmp_path / "a.wra").read_bytes() == (world / "toy.wra").read_bytes()


def test_vec_vectors_take_a_region_to_its_word(mnmt, command, tmp_path):
    vectors = write(tmp_path / "v.vec", ["4 3", "dog 1 0 0 ", "bird 0 1 0 ", "unused 1 1 1", "fish 0 0 1"])
    mnmt(*command, "--vectors", vectors, "--jsonl", tmp_path / "a.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert len(lines) == 340 and "unused" not in Alignments(tmp_path / "a.wra").vectors.keys
    for line in lines:
        assert line["hard"] == [1 if concept == f"small {line['pieces'][1]}" else None for concept in line["concepts"]]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["dog 1 0"], "line 1: "),
        (["2 2", "a 1 0", "dog 1"], "line 3: expected a word and 2 numbers"),
        (["3 2", "dog 1 0"], "cut short"),
        (["1 2", "dog nan 0"], "not finite"),
        (["1 2", "Hund 1 0"], "none of the corpus's words"),
    ],
)
def test_bad_vec_files(refused, command, tmp_path, lines, message):
    assert message in refused(*command, "--vectors", write(tmp_path / "v.vec", lines))
    assert not (tmp_path / "a.wra").exists()


def test_bin_models_are_read_and_cut_ones_refused(world, tmp_path):
    path = tmp_path / "v.bin"
    train = "import sys, fasttext; model = fasttext.train_unsupervised(sys.argv[1], dim=5, bucket=99, thread=11)"
    subprocess.run(
        [sys.executable, "-c", f"{train}; model.save_model(sys.argv[2])", world / "train.en", path],
        check=True,
        capture_output=True,
    )
    assert np.array_equal(read_vectors(path, ["doggy"])[0], fasttext.load_model(str(path))["doggy"])
    whole = path.read_bytes()
    for size in (0, 100, len(whole) // 2, len(whole) - 4):
        path.write_bytes(whole[:size])
        with pytest.raises(DataError, match=r"v\.bin"):
            read_vectors(path, ["dog"])


def test_a_photo_without_regions_is_named_with_its_line(refused, command, world, tmp_path):
    shutil.copytree(world / "corpus", tmp_path / "corpus")
    write(tmp_path / "corpus/val.images", ["val0.jpg", *["other.jpg"] * 19])
    assert "val.images, line 2: other.jpg" in refused(*command, "--corpus", tmp_path / "corpus")
