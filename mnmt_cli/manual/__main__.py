from pathlib import Path

from mnmt_cli.app import build_app
from mnmt_cli.manual.files import render, write

write(Path(), render(build_app()))
