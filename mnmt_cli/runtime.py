"""Process-wide settings for commands that run a model."""

import ctypes
import platform

import torch

from mnmt_cli.errors import UsageError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def start(device: str | None, threads: int | None) -> torch.device:
    """Set up threads and the allocator, and choose the device: CUDA where present."""
    if threads is not None:
        torch.set_num_threads(threads)
    _keep_freed_memory()
    return _choose_device(device or ("cuda" if torch.cuda.is_available() else "cpu"))


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32, so only hardware support counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


def _choose_device(name: str) -> torch.device:
    kind, _, index = name.partition(":")
    if name == "cpu" or (kind == "cuda" and (index or "0") in map(str, range(torch.cuda.device_count()))):
        return torch.device(name)
    found = ", ".join(["cpu", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))])
    raise UsageError(f"--device {name}: no such device here (found: {found})")


def _keep_freed_memory() -> None:
    """glibc hands large tensors back to the kernel, and each reuse then pays page faults."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 30)
        libc.mallopt(_M_TRIM_THRESHOLD, (1 << 31) - 1)
