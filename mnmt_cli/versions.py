"""Every stored format names itself and carries a version."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnmt_cli.errors import DataError
from mnmt_cli.streams import write_lines


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    migrations: tuple[Callable[[dict[str, Any]], dict[str, Any]], ...] = ()  # from version 1 to 2, 2 to 3, ...

    def stamp(self, content: dict[str, Any]) -> dict[str, Any]:
        return {"format": f"mnmt {self.name}", "version": self.version, **content}

    def check(self, content: object, where: object) -> dict[str, Any]:
        """The content without its stamp and as the current version has it, if it is of this format."""
        if not isinstance(content, dict) or content.get("format") != f"mnmt {self.name}":
            raise DataError(f"{where}: not an mnmt {self.name}")
        if content.get("version") not in range(1, self.version + 1):
            raise DataError(
                f"{where}: {self.name} version {content.get('version')}, "
                f"but this mnmt reads up to version {self.version}; upgrade mnmt"
            )
        current = {key: value for key, value in content.items() if key not in ("format", "version")}
        with self.parsing(where):
            for migrate in self.migrations[content["version"] - 1 :]:
                current = migrate(current)
        return current

    @contextmanager
    def parsing(self, where: object) -> Iterator[None]:
        """Reports content of the wrong shape as damage."""
        try:
            yield
        except (KeyError, IndexError, TypeError, ValueError, AttributeError, EOFError) as error:
            raise DataError(f"{where}: damaged {self.name} ({type(error).__name__}: {error})") from error
        except FileNotFoundError as error:
            raise DataError(f"{where}: damaged {self.name} ({error.filename} is missing)") from error

    def read_manifest(self, path: Path) -> dict[str, Any]:
        if not path.parent.exists():
            raise DataError(f"{path.parent}: no such folder")
        if not path.is_file():
            raise DataError(f"{path.parent}: not an mnmt {self.name} (it has no {path.name})")
        with self.parsing(path):
            return self.check(json.loads(path.read_bytes()), path)

    def write_manifest(self, path: Path, content: dict[str, Any]) -> None:
        write_lines(path, [json.dumps(self.stamp(content), indent=1)])


def fingerprint(content: object) -> str:
    """A short digest of plain data."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
