"""The model in the box."""

import json

import pytest

from mnmt_cli.checkpoint import BUNDLED
from mnmt_cli.commands.demo import SAMPLES, sample_photo


def test_it_is_a_small_cased_w2r_model(mnmt):
    facts = json.loads(mnmt("info", "--json").out)
    assert (facts["to"], facts["output"], facts["settings"]["alignment"]) == ("de", "cased", "hard")
    assert facts["directions"] == ["en-de", "en-fr"]
    assert BUNDLED.stat().st_size <= 16_000_000


def test_it_translates_without_a_photo(mnmt):
    text = "Two dogs play in the snow.\n\nTWO DOGS PLAY IN THE SNOW.\nA man sleeps. A woman reads a book.\n"
    dogs = "Zwei Hunde spielen im Schnee."
    assert mnmt("translate", stdin=text).lines == [dogs, "", dogs, "Ein Mann schläft. Eine Frau liest ein Buch."]
    assert mnmt("translate", "--to", "fr", stdin=text).lines[0] == "Deux chiens jouent dans la neige."


@pytest.mark.parametrize("span", ["AT&T", "Zoë Okafor", "Madrid", "東京", "https://example.org/a?b=1", "<unk>"])
def test_it_copies_names_and_codes_into_their_place(mnmt, span):
    (line,) = mnmt("translate", stdin=f"A man with {span} sits on a bench.").lines
    assert line.startswith("Ein Mann") and line.endswith("Bank.") and f" {span} " in line


def test_its_scores_change_with_the_photo(mnmt, tmp_path):
    (tmp_path / "list").write_text("".join(f"{sample_photo(package, name)}\n" for package, name, _ in SAMPLES) + "\n")
    mnmt("translate", "--image-list", tmp_path / "list", "--trace", tmp_path / "trace", stdin="A hat.\n" * 4)
    assert len({json.loads(line)["log_probability"] for line in (tmp_path / "trace").read_text().splitlines()}) == 4


def test_the_demo_translates_and_draws(mnmt, tmp_path):
    output = mnmt("demo", "-o", tmp_path / "demo.html").out
    page = (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert all(word in output and word in page for word in ("Frau", "Gebäude", "Blume")) and page.count("<img") == 5
    *_, caption, one, same_caption, other = output.splitlines()
    assert caption.split("(")[0] == same_caption.split("(")[0] and one != other
