"""Installing the last commit as users do, each time into a new virtual environment outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mnmt_cli.commands.demo import SAMPLES, sample_photo

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder():
    """Removed at once, since an environment with torch takes gigabytes."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def run(*command, cwd, text=""):
    clean = {name: value for name, value in os.environ.items() if name not in ("MNMT_TEST_DATA", "MAKEFLAGS", "VENV")}
    done = subprocess.run(command, cwd=cwd, env=clean, input=text, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_translates_numbered_photos(folder, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
        (requirement,) = folder.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", "--no-compile", requirement, cwd=folder)
    (folder / "dir").mkdir()
    for number, (package, name, _) in enumerate(SAMPLES, 1):
        shutil.copy(sample_photo(package, name), folder / f"dir/{number}.jpg")
    mnmt, english = folder / "venv/bin/mnmt", "".join(f"{caption}\n" for _, _, caption in SAMPLES)

    lines = run(mnmt, "translate", "--to", "de", "--images", "dir", cwd=folder, text=english).splitlines()
    assert all(word in line for word, line in zip(("Frau", "Gebäude", "Blume"), lines, strict=True))

    for name, text in (("en", english), ("de", "\n".join(lines) + "\n"), ("list", "1.jpg\n2.jpg\n3.jpg\n")):
        (folder / name).write_text(text * 20, encoding="utf-8")
    for command in (
        "prepare --source en --target de --image-list list --from en --to de -o corpus",
        "extract-regions --images dir -o regions",
        "build-wra --corpus corpus --regions regions -o wra",
        "train --corpus corpus --regions regions --wra wra --set batch_tokens=200 --set warmup_steps=10 -o m.pt",
    ):
        run(mnmt, *command.split(), cwd=folder)
    assert run(mnmt, "translate", "--ckpt", "m.pt", "--images", "dir", cwd=folder, text=english).splitlines() == lines


def test_make_demo_and_make_test_work_in_a_fresh_clone(folder):
    run("git", "clone", ROOT, "clone", cwd=folder)
    assert "Blume" in run("make", "demo", f"PYTHON={sys.executable}", cwd=folder / "clone")
    assert (folder / "clone/mnmt-demo.html").is_file()
    assert " passed" in run("make", "test", cwd=folder / "clone")
