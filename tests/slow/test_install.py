"""Installing the last commit as users do, each time into a new virtual environment outside the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from shells import readme_commands

from mnmt_cli.commands.demo import SAMPLES, sample_photo

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder():
    """Removed at once, since an environment with torch takes gigabytes."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def run(*command, cwd, text=""):
    ours = "MNMT_TEST_DATA", "MAKEFLAGS", "VENV", "PYTHONPATH"
    clean = {name: value for name, value in os.environ.items() if name not in ours}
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
    assert (folder / "venv/share/man/man1/mnmt-translate.1").is_file()
    (folder / "dir").mkdir()
    for number, (package, name, _) in enumerate(SAMPLES, 1):
        shutil.copy(sample_photo(package, name), folder / f"dir/{number}.jpg")
    mnmt, english = folder / "venv/bin/mnmt", "".join(f"{caption}\n" for _, _, caption in SAMPLES)

    assert "Hund" in run(mnmt, "translate", cwd=folder, text="A dog runs.\n")
    with_photo = "translate", "--image", "dir/1.jpg"  # needs SigLIP, and the bundled list of senses
    assert "Hund" in run(mnmt, *with_photo, cwd=folder, text="A dog looks at a crane.\n")

    lines = run(mnmt, "translate", "--ckpt", "multi30k", "--images", "dir", cwd=folder, text=english).splitlines()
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
    learned = run(mnmt, "translate", "--ckpt", "m.pt", "--no-checks", "--images", "dir", cwd=folder, text=english)
    assert learned.splitlines() == lines


def test_the_readmes_make_commands_work_in_a_fresh_clone(folder):
    run("git", "clone", ROOT, "clone", cwd=folder)
    clone, prefix, stage = folder / "clone", folder / "my prefix", folder / "stage"
    settings = f"PYTHON={sys.executable}", f"PREFIX={prefix}", f"DESTDIR={stage}"
    printed = {
        words[1]: run(*words, *settings, cwd=clone)
        for words in (shlex.split(line, comments=True) for line in readme_commands())
        if words[0] == "make"
    }
    assert "Blume" in printed["demo"] and (clone / "mnmt-demo.html").is_file()
    assert " passed" in printed["test"]

    Path(f"{stage}{prefix}").rename(prefix)
    clone.rename(folder / "moved")
    (folder / "typer.py").write_text("raise SystemExit('the working folder was imported from')")
    caches = f"HF_HUB_CACHE={HF_HUB_CACHE}", f"MNMT_CACHE_DIR={os.environ['MNMT_CACHE_DIR']}"  # no second download
    as_cron = "env", "-i", f"HOME={folder}", f"PATH={prefix}/bin:/usr/bin:/bin", *caches
    assert "Hund" in run(*as_cron, "mnmt", "translate", "--to", "de", cwd=folder, text="A dog runs.\n")
    assert "--images" in run(*as_cron, "man", "mnmt-translate", cwd=folder)
    run("make", "uninstall", f"PREFIX={prefix}", cwd=folder / "moved")
    assert not [path for path in prefix.rglob("*") if not path.is_dir()]
