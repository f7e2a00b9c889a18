"""The figures in the docs, on real data."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from toy import sets

from mnmt_cli.streams import read_lines, write_lines

pytestmark = pytest.mark.slow
RECIPES = Path(__file__).parents[2] / "recipes"


def measure(script, *arguments):
    return json.loads(subprocess.check_output([sys.executable, RECIPES / script, *arguments]))


@pytest.fixture(scope="module")
def validation_regions(mnmt, data, tmp_path_factory):
    store = tmp_path_factory.mktemp("validation") / "regions"
    names = "\n".join(json.loads(line)["image"] for line in read_lines(data / "entities/val.jsonl"))
    mnmt("extract-regions", "--images", data / "photos", "--image-list", "-", "-o", store, stdin=names)
    return store


def test_the_detector_covers_the_boxes_that_people_drew(data, validation_regions):
    figures = measure("grounding.py", data / "entities/val.jsonl", validation_regions)
    assert figures["boxes_covered"] >= 75
    assert figures["soft_last_word"] > figures["most_confident_region"]


def test_the_bundled_model_reads_hidden_colours_from_the_photo(data, validation_regions):
    figures = measure("hidden_colours.py", data / "entities/val.jsonl", validation_regions)
    assert figures["right_photo"] > max(figures["shuffled_photos"]) + 15


def test_the_bundled_model_reaches_38_bleu_from_photos(mnmt, data):
    names = read_lines(data / "multi30k/image_splits/test_2016_flickr.txt")
    listed = "".join(f"{name if (data / 'photos' / name).exists() else ''}\n" for name in names)
    english, german = (data / f"multi30k/raw/test_2016_flickr.{language}.gz" for language in ("en", "de"))
    output = mnmt("translate", "--images", data / "photos", "--image-list", "-", "-i", english, stdin=listed).out
    scores = mnmt("score", "--ref", german, "--lang", "de", "--protocol", "multi30k", "--json", stdin=output)
    assert json.loads(scores.out)["bleu"]["score"] >= 38


def test_the_recipe_runs_on_a_slice_of_multi30k(data, tmp_path):
    splits = "train", "val", "test_2016_flickr", "test_2017_flickr"
    for name in (
        pattern.format(s) for s in splits for pattern in ("raw/{}.en.gz", "raw/{}.de.gz", "image_splits/{}.txt")
    ):
        (tmp_path / "multi30k" / name).parent.mkdir(parents=True, exist_ok=True)
        write_lines(tmp_path / "multi30k" / name, list(read_lines(data / "multi30k" / name))[:30])
    command = [
        RECIPES / "bundled-model.sh",
        tmp_path / "multi30k",
        data / "photos",
        tmp_path / "work",
        *sets("epochs=40", "patience=40", "warmup_steps=5"),
    ]
    subprocess.run(
        command, check=True, env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    )
    names = {json.loads(line)["name"] for line in read_lines(tmp_path / "work/scores.jsonl")}
    assert {"val.photos", "val.wrong-photos", "test_2017_flickr.text"} <= names
