import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import sets, write

from mnmt_cli.translation import chunks


@pytest.fixture(scope="module")
def command(toy_model):
    return "translate", "--ckpt", toy_model


@pytest.fixture(scope="module")
def with_regions(command, world):
    return *command, "--regions", world / "regions", "--image-list", world / "test.images"


def start(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "mnmt_cli", *arguments], bufsize=0, env={"LC_ALL": "C"}, **pipes)


def test_blank_lines_stay_and_photos_do_not_shift(mnmt, with_regions, world, monkeypatch):
    english = world.lines("test.en")
    whole = mnmt(*with_regions, stdin="\n".join(english))
    assert whole.err == "" and len(set(whole.lines)) > 10
    monkeypatch.setattr(chunks, "CHUNK_LINES", 7)
    gappy = mnmt(*with_regions, stdin="\r\n".join([english[0], "", " ", *english[3:]]))
    assert gappy.lines == [whole.lines[0], "", "", *whole.lines[3:]]


def test_nothing_is_made_up_for_text_without_words(mnmt, command):
    wordless = ["https://example.org", "...", "12", "😀 #dog"]
    assert mnmt(*command, stdin="\n".join(wordless)).lines == wordless
    plain, decorated = mnmt(*command, stdin="A dog sleeps.\n1. A dog sleeps. :)").lines
    assert decorated == f"1. {plain} :)"


def test_an_output_never_replaces_an_input(refused, command, toy_model, tmp_path):
    text = write(tmp_path / "en", ["A dog."])
    assert "also an input" in refused(*command, "-i", text, "--trace", text, code=2)
    assert "also an input" in refused(*command, "-o", toy_model, code=2)
    assert "also an input" in refused("score", "--ref", text, "-o", text, stdin="A dog.", code=2)


def test_no_input_gives_no_output(mnmt, with_regions):
    assert mnmt(*with_regions).out == ""


@settings(max_examples=15)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\0"), max_size=30), max_size=8))
def test_as_many_lines_out_as_in(mnmt, command, lines):
    assert len(mnmt(*command, stdin="".join(f"{line}\n" for line in lines)).out.splitlines()) == len(lines)


def test_a_file_is_checked_before_any_output(refused, with_regions, world, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_LINES", 2)
    text = "A dog.\n" * 59
    assert "stdin has 59 lines, but" in refused(*with_regions, stdin=text)
    assert "stdin, line 60: not UTF-8" in refused(*with_regions, stdin=text.encode() + b"\xe9")
    assert "line 60: longer than" in refused(*with_regions, stdin=text + "x" * 70_000)
    listed = write(tmp_path / "list", [*world.lines("test.images")[:59], "other.jpg"])
    assert "list, line 60: other.jpg" in refused(*with_regions, "--image-list", listed, stdin=text + "A dog.")


def test_a_failed_pipe_leaves_no_output_file(with_regions, tmp_path):
    with start(*with_regions, "-o", tmp_path / "out", "--trace", tmp_path / "trace") as process:
        _, message = process.communicate(b"A dog.\n" * 61)
    assert process.returncode == 3 and b"stdin has 61 lines" in message and b"has 60" in message
    assert not list(tmp_path.iterdir())


def test_a_lone_line_is_answered_at_once_and_a_closed_pipe_is_quiet(command):
    with start(*command) as process:
        process.stdin.write(b"A dog sleeps.\n")
        assert process.stdout.readline().decode().endswith("Hund schläft.\n")
        process.stdout.close()
        process.stdin.write(b"A dog sleeps.\n")
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(command, tmp_path, stop):
    with start(*command, "--trace", tmp_path / "trace") as process:
        process.stdin.write(b"A dog sleeps.\n")
        process.stdout.readline()
        process.send_signal(stop)
        assert (process.wait(60), process.stderr.read()) == (128 + stop, b"")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_one_message(refused, command):
    assert "No space left" in refused(*command, "-o", "/dev/full", stdin="A dog.", code=1)


def test_masked_words_do_not_reach_the_model(mnmt, with_regions, tmp_path):
    def scores(animal, *options):
        mnmt(*with_regions, *options, "--trace", tmp_path / "trace", stdin=f"A {animal} jumps.\n" * 60)
        return [json.loads(line)["log_probability"] for line in (tmp_path / "trace").read_text().splitlines()]

    mask = "--mask-words", write(tmp_path / "mask", ["DOG", "", "bird "])
    assert scores("dog", *mask) == scores("Bird", *mask)
    assert scores("dog") != scores("Bird")


def test_features_from_another_detector_are_refused(refused, with_regions, world, tmp_path):
    shutil.copytree(world / "regions", tmp_path / "regions")
    manifest = tmp_path / "regions/store.json"
    manifest.write_text(manifest.read_text().replace("0" * 64, "1" * 64))
    assert "holds features from" in refused(*with_regions, "--regions", tmp_path / "regions", stdin="A dog.")


def test_options_that_cannot_be_met(mnmt, refused, command, world, tmp_path):
    assert "from en to de only" in refused(*command, "--to", "fr", code=2)
    assert "no such device" in refused(*command, "--device", "cuda:99", code=2)
    assert "does not exist" in refused(*command, "-o", tmp_path / "missing/out", code=2)
    mnmt("train", *world.training_options("text"), *sets("epochs=1"), "-o", tmp_path / "text.pt")
    assert "text-only" in refused("translate", "--ckpt", tmp_path / "text.pt", "--image", "a.jpg", code=2)


def test_bad_checkpoints_are_refused_and_nothing_in_them_runs(refused, toy_model, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    whole, content = toy_model.read_bytes(), torch.load(toy_model, weights_only=True)
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "flipped").write_bytes(whole[: len(whole) // 2] + b"\x55" * 200 + whole[len(whole) // 2 + 200 :])
    torch.save(Trap(), tmp_path / "pickled")
    torch.save(content["weights"], tmp_path / "foreign")
    torch.save(content | {"weights": {}}, tmp_path / "hollow")
    for name in ("cut", "flipped", "pickled", "foreign", "hollow", "missing"):
        assert f"{name}: " in refused("translate", "--ckpt", tmp_path / name, stdin="A dog.")
    assert not (tmp_path / "ran").exists()


def test_info_describes_a_checkpoint_and_its_store(mnmt, toy_model, world):
    model, store = (json.loads(mnmt("info", path, "--json").out) for path in (toy_model, world / "regions"))
    assert (model["from"], model["to"], model["photo"], model["settings"]["width"]) == ("en", "de", "optional", 32)
    assert model["detector"] == store["detector"] and store["photos"] == 400
    assert "  alignment: hard" in mnmt("info", toy_model).lines


@pytest.mark.parametrize("count", [1, 7, 61])
def test_shards_join_into_what_one_run_gives(mnmt, with_regions, world, tmp_path, count):
    command = *with_regions, "-i", world / "test.en"
    shards = [mnmt(*command, "--shard", f"{number}/{count}").out for number in range(1, count + 1)]
    assert "".join(shards) == mnmt(*command).out
    assert max(shard.count("\n") for shard in shards) == -(-60 // count)


def test_a_shard_of_a_pipe_keeps_its_photos_and_line_numbers(mnmt, with_regions, world, tmp_path):
    with start(*with_regions, "--shard", "2/2", "--trace", tmp_path / "trace") as process:
        output, _ = process.communicate((world / "test.en").read_bytes())
    assert output.decode().splitlines() == mnmt(*with_regions, "-i", world / "test.en").lines[30:]
    assert [json.loads(line)["line"] for line in (tmp_path / "trace").read_text().splitlines()] == [*range(31, 61)]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/0"])
def test_a_shard_that_does_not_exist_is_refused(mnmt, command, shard):
    assert "K from 1 to N" in mnmt(*command, "--shard", shard, code=2).err
