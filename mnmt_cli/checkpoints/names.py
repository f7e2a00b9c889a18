"""The bundled models, by name."""

from pathlib import Path

GENERAL, MULTI30K = "general", "multi30k"
BUNDLED = {name: Path(__file__).parent.with_name("bundled") / f"{name}.pt" for name in (GENERAL, MULTI30K)}


def model_file(name: Path) -> Path:
    """A file of that name wins over a bundled model."""
    return name if name.is_file() else BUNDLED.get(str(name), name)
