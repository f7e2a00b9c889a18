"""Open a checkpoint of either kind."""

from pathlib import Path

from mnmt_cli.checkpoints.adapter import AdapterCheckpoint
from mnmt_cli.checkpoints.files import FORMAT, load_tensors
from mnmt_cli.checkpoints.names import MULTI30K, model_file
from mnmt_cli.checkpoints.native import NativeCheckpoint
from mnmt_cli.errors import UsageError

Checkpoint = NativeCheckpoint | AdapterCheckpoint
_KINDS: dict[str, type[Checkpoint]] = {"native": NativeCheckpoint, "adapter": AdapterCheckpoint}


def load_checkpoint(name: Path) -> Checkpoint:
    """`name` is a file, or a bundled model's name."""
    content = load_tensors(model_file(name), FORMAT)
    with FORMAT.parsing(name):
        return _KINDS[content["kind"]].from_content(content)


def load_native(name: Path, purpose: str = "this") -> NativeCheckpoint:
    checkpoint = load_checkpoint(name)
    if not isinstance(checkpoint, NativeCheckpoint):
        raise UsageError(f"{name} is an adapter, and {purpose} needs a native model, such as {MULTI30K}")
    return checkpoint
