"""The default model's figures in the docs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
RECIPES = Path(__file__).parents[2] / "recipes/general"


def test_meaning_is_kept_and_terms_are_used():
    counts = json.loads(subprocess.check_output([sys.executable, RECIPES / "score_meaning.py"]))
    for language in ("de", "fr"):
        general, native, terms = (counts[f"{test} {language}"] for test in ("general", "multi30k", "terms"))
        assert general["right"] >= 0.95 * sum(general.values())
        assert native.get("wrong", 0) <= 0.05 * sum(native.values())
        assert terms["right"] >= 0.97 * sum(terms.values())


def test_the_photo_settles_german_senses(mnmt, data):
    found = json.loads(mnmt("probe", "--contrastive", data / "commute/en-de", "--json").out)["contrastive"]
    print(found)
    assert found["written"] >= 75 and found["written_shuffled"] < 55 and found["written_p"] < 0.001
