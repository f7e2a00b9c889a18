import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def command_server(tmp_path_factory):
    """A folder for PATH whose `mnmt` is the real one, forked from a process that has already imported torch."""
    folder, script = tmp_path_factory.mktemp("bin"), Path(__file__).with_name("forking.py")
    (folder / "mnmt").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{script}" "{folder}/socket" "$@"\n')
    (folder / "mnmt").chmod(0o755)
    with subprocess.Popen([sys.executable, script, folder / "socket"], stdout=subprocess.PIPE) as server:
        server.stdout.readline()
        yield folder
        server.kill()
