"""Real interactive shells on a pseudo-terminal, and the commands that README.md gives."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pexpect
import pytest

ROOT = Path(__file__).parents[1]
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")
SHELLS = "bash", "bare bash", "zsh", "fish"


def require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def make(*arguments, home):
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    return subprocess.run(["make", "-s", *arguments], cwd=ROOT, env=environment, check=True, stdout=subprocess.PIPE)


def readme_commands():
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.M | re.S)
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines() if line.strip()]


class Shell:
    """A user's shell in `home`, where `make install-manual` has run. Its `mnmt` only prints its arguments."""

    def __init__(self, kind, home, folder):
        program, shared = kind.split()[-1], home / ".local/share"
        require(program)
        if kind == "bash" and not BASH_COMPLETION.exists():
            pytest.skip("bash-completion is not installed")
        (home / ".bashrc").write_text(
            f". {BASH_COMPLETION}" if kind == "bash" else f". '{shared}/bash-completion/completions/mnmt'"
        )
        (home / ".zshrc").write_text("fpath+=(~/.local/share/zsh/site-functions); autoload compinit; compinit -u")
        (shared / "fish/generated_completions").mkdir(exist_ok=True)  # or fish starts to read every man page
        (home / "bin").mkdir(exist_ok=True)
        (home / "bin/mnmt").write_text("#!/bin/sh\nprintf '«%s»' \"$@\"; echo ¶\n", encoding="utf-8")
        (home / "bin/mnmt").chmod(0o755)
        environment = {"HOME": str(home), "PATH": f"{home}/bin:{os.environ['PATH']}", "TERM": "dumb", "LANG": "C.UTF-8"}
        self.terminal = pexpect.spawn(program, cwd=folder, env=environment, encoding="utf-8", dimensions=(200, 500))
        self.terminal.delaybeforesend = None
        self._wait_for_prompt()

    def run(self, keys):
        """Types `keys` and Enter, and returns the arguments that mnmt got."""
        self.terminal.send(f"{keys}\r")
        if self.terminal.expect_exact(["¶", pexpect.TIMEOUT], timeout=10):
            self.terminal.sendintr()  # a quote was left open
        self.screen = self.terminal.before
        self._wait_for_prompt()
        return re.findall("«(.*?)»", self.screen)

    def _wait_for_prompt(self):
        """Keys that come before the line editor has the terminal are not its to complete."""
        self.terminal.expect(r"[#$%>] ")
