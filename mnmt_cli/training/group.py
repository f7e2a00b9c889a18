"""The processes that train one model: one alone, or several under torchrun."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as distributed

from mnmt_cli.errors import MnmtError, UsageError

Result = TypeVar("Result")
VALIDATION_WAIT = timedelta(hours=6)


@dataclass(frozen=True)
class Group:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The leader alone validates, reports, and touches the output's files."""
        return self.rank == 0

    def from_leader(self, work: Callable[[], Result]) -> Result:
        """Runs `work` in the leader and gives every process its result. If it fails, the others exit quietly."""
        if self.size == 1:
            return work()
        outcome: list[Any] = [None, 1]
        try:
            if self.leads:
                outcome = [work(), 0]
        except MnmtError as error:
            outcome = [None, error.exit_code]
            raise
        finally:
            distributed.broadcast_object_list(outcome)
        if outcome[1]:
            raise SystemExit(outcome[1])
        return outcome[0]


@contextmanager
def join_group(device: torch.device) -> Iterator[Group]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or not distributed.is_torchelastic_launched():
        if device.index is not None:
            torch.cuda.set_device(device)
        yield Group(device)
        return
    if device.type == "cuda":
        if device.index is not None or int(os.environ["LOCAL_WORLD_SIZE"]) > torch.cuda.device_count():
            raise UsageError(
                "under torchrun each process takes a GPU of its own; choose them with CUDA_VISIBLE_DEVICES"
            )
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=VALIDATION_WAIT)
    try:
        yield Group(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
