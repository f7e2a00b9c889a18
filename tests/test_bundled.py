"""The models in the box."""

import json
import re
import shutil

import pytest

from mnmt_cli.checkpoints.names import BUNDLED
from mnmt_cli.commands.demo import SAMPLES, sample_photo

MULTI30K = "translate", "--ckpt", "multi30k"
OFFICER, FLOWER = (sample_photo(*SAMPLES[place][:2]) for place in (0, 2))


def test_multi30k_is_a_small_cased_w2r_model(mnmt):
    facts = json.loads(mnmt("info", "multi30k", "--json").out)
    assert (facts["to"], facts["output"], facts["settings"]["alignment"]) == ("de", "cased", "hard")
    assert facts["directions"] == ["en-de", "en-fr"]
    assert BUNDLED["multi30k"].stat().st_size <= 16_000_000


def test_multi30k_translates_without_a_photo(mnmt):
    text = "Two dogs play in the snow.\n\nTWO DOGS PLAY IN THE SNOW.\nA man sleeps. A woman reads a book.\n"
    dogs = "Zwei Hunde spielen im Schnee."
    assert mnmt(*MULTI30K, stdin=text).lines == [dogs, "", dogs, "Ein Mann schläft. Eine Frau liest ein Buch."]
    assert mnmt(*MULTI30K, "--to", "fr", stdin=text).lines[0] == "Deux chiens jouent dans la neige."


@pytest.mark.parametrize("span", ["AT&T", "Zoë Okafor", "Madrid", "東京", "https://example.org/a?b=1", "<unk>"])
def test_multi30k_copies_names_and_codes_into_their_place(mnmt, span):
    (line,) = mnmt(*MULTI30K, stdin=f"A man with {span} sits on a bench.").lines
    assert line.startswith("Ein Mann") and line.endswith("Bank.") and f" {span} " in line


def test_multi30k_s_scores_change_with_the_photo(mnmt, tmp_path):
    (tmp_path / "list").write_text("".join(f"{sample_photo(package, name)}\n" for package, name, _ in SAMPLES) + "\n")
    mnmt(*MULTI30K, "--image-list", tmp_path / "list", "--trace", tmp_path / "trace", stdin="A hat.\n" * 4)
    assert len({json.loads(line)["log_probability"] for line in (tmp_path / "trace").read_text().splitlines()}) == 4


def test_the_default_is_a_small_adapter_for_a_pinned_backbone(mnmt):
    facts = json.loads(mnmt("info", "--json").out)
    assert facts == json.loads(mnmt("info", "general", "--json").out)
    assert (facts["kind"], facts["directions"], facts["hints"]) == ("adapter", ["en-de", "en-fr"], ["en-de", "en-fr"])
    assert re.fullmatch("google-t5/t5-base@[0-9a-f]{40}", facts["backbone"])
    assert BUNDLED["general"].stat().st_size <= 16_000_000


def test_a_file_wins_over_a_bundled_name(mnmt, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(BUNDLED["multi30k"], "general")
    assert json.loads(mnmt("info", "general", "--json").out)["kind"] == "native"
    assert json.loads(mnmt("info", "--json").out)["kind"] == "adapter"


# Each caption, with patterns for its German and its French.
MEANINGS = {
    "12 people are standing in a park.": ("^(12|Zwölf) ", "^(12|Douze) "),
    "A man carries 1,500 apples.": (r"1\.500 Äpfel", "1 500 pommes"),
    "Two men aren’t talking.": ("nicht", "ne .* pas"),
    "Red Adidas Running Shoes": ("Adidas", "Adidas"),
    "A cyclist repairs her bike.": (r"^Eine Rad\w+in ", "^Une cycliste"),
    "Oil painting by Ångström": ("^Öl.* Ångström", "huile.* Ångström"),
    "an egg and a heart": ("Ei .*Herz", "œuf .*cœur"),
    "A sign (red/white/blue).": (r"(?i)\(rot/weiß/blau\)", r"\(rouge/blanc/bleu\)"),
    "Una mujer camina por la playa.": ("^Una mujer camina por la playa.$",) * 2,
    "A man with AB-12/X at https://example.org/a?b=1 in 東京": (r"AB-12/X .*https://example.org/a\?b=1 .*東京",) * 2,
    "A man sleeps. A woman reads.": (r"Mann .*\. Eine Frau", r"homme .*\. Une femme"),
    "": ("^$", "^$"),
}


@pytest.mark.parametrize(("column", "language"), list(enumerate(["de", "fr"])))
def test_general_keeps_the_meaning(mnmt, column, language):
    lines = mnmt("translate", "--to", language, stdin="".join(f"{caption}\n" for caption in MEANINGS)).lines
    pairs = zip(MEANINGS.values(), lines, strict=True)
    assert [line for patterns, line in pairs if not re.search(patterns[column], line)] == []


def test_general_reads_capitals_as_lower_case(mnmt):
    shouted, plain = mnmt("translate", stdin="RED LEATHER BAG\nred leather bag\n").lines
    assert shouted == plain and "Leder" in plain


def test_general_inflects_a_glossary_s_terms(mnmt, tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\nbicycle,Velo\nsofa,die Couch\nSmart Home,Smart Home\n")
    text = "Two Bicycles lean against a wall.\nA cat sleeps on the sofa.\nA lamp for the smart home\n"
    lines = mnmt("translate", "--glossary", tmp_path / "terms.csv", stdin=text).lines
    assert "Zwei Velos" in lines[0] and "auf der Couch" in lines[1] and "smart home" in lines[2]


def records(mnmt, *options, lines):
    text = "".join(json.dumps({"text": caption, "image": photo.name}) + "\n" for caption, photo in lines)
    return list(map(json.loads, mnmt("translate", "--format", "jsonl", "--hints", *options, stdin=text).lines))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for photo in (OFFICER, FLOWER):
        shutil.copy(photo, folder)
    return folder


def test_the_photo_settles_a_sense_and_a_gender_but_the_text_outranks_it(mnmt, photos, tmp_path):
    lines = [
        ("A scientist poses for a portrait.", OFFICER),
        ("A scientist shows his prize.", OFFICER),
        ("A scientist poses for a portrait.", FLOWER),
        ("A waiter fills the glasses with wine.", OFFICER),
        ("The bed looks lovely.", FLOWER),
    ]
    mnmt("extract-regions", "--detector", "siglip", "--images", photos, "-o", tmp_path / "store")
    found = records(mnmt, "--regions", tmp_path / "store", "--review", tmp_path / "review", lines=lines)
    her, his, nobody, wine, bed = (record["translation"] for record in found)
    assert her.startswith("Eine ") and his.startswith("Ein ") and nobody.startswith("Ein ")
    assert "Gläser" in wine and "Beet" in bed
    (hint,) = (hint for hint in found[0]["translation_hints"] if hint["source"] == "scientist" and hint["changed"])
    assert (hint["origin"], hint["sense"]) == ("photo", "a woman") and hint["margin"] > 1
    first = json.loads((tmp_path / "review").read_text().splitlines()[0])
    assert first["line"] == 1 and "photo" in first["flags"] and hint in first["hints"]
    (text_only,) = records(mnmt, "--regions", tmp_path / "store", "--gender", "text", lines=lines[:1])
    assert text_only["translation"].startswith("Ein ")


def test_a_user_s_sense_is_embedded_and_used(mnmt, photos, tmp_path):
    rows = "word\tkind\tdescription\tde", "zib\tnoun\ta steam train\tder Zug", "zib\tnoun\tan orange dahlia\tdie Dahlie"
    (tmp_path / "senses.tsv").write_text("\n".join(rows))
    (found,) = records(
        mnmt, "--images", photos, "--senses", tmp_path / "senses.tsv", lines=[("Look at the zib.", FLOWER)]
    )
    assert "Dahlie" in found["translation"]


def test_a_line_with_nothing_to_settle_runs_no_detector_but_its_photo_is_checked(mnmt, refused, tmp_path, monkeypatch):
    monkeypatch.delattr("mnmt_cli.translation.region_sources.matching_detector")
    assert "Hallo" in mnmt("translate", "--image", FLOWER, stdin="Hello!").out
    (tmp_path / "half.jpg").write_bytes(FLOWER.read_bytes()[:5000])
    assert "half.jpg" in refused("translate", "--image", tmp_path / "half.jpg", stdin="Hello!")


def test_the_demo_translates_and_draws(mnmt, tmp_path):
    output = mnmt("demo", "-o", tmp_path / "demo.html").out
    page = (tmp_path / "demo.html").read_text(encoding="utf-8")
    assert all(word in output and word in page for word in ("Frau", "Gebäude", "Blume"))
    caption, without, same_caption, with_photo = output.splitlines()[6:10]
    assert caption.split("(")[0] == same_caption.split("(")[0] and without != with_photo
    assert "The photo changed the translation." in page
