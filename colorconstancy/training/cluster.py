"""The processes that torchrun started, or just this one."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, distributed


def rank() -> int:
    """Return this process's number. Number 0 does the writing."""
    return int(os.environ.get("RANK", "0")) if size() > 1 else 0


def size() -> int:
    """Return the number of processes."""
    return int(os.environ.get("WORLD_SIZE", "1"))


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join the other processes, and yield this one's own device."""
    if size() > 1 and device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    is_ours = size() > 1 and not distributed.is_initialized()
    if is_ours:
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        if is_ours:
            distributed.destroy_process_group()


def from_leader[Result](work: Callable[[], Result]) -> Result:
    """Do work in process 0 and give all its result: machines need not share a disk."""
    box: list[Any] = [work() if rank() == 0 else None]
    if size() > 1:
        distributed.broadcast_object_list(box)
    result: Result = box[0]
    return result


def mean(value: Tensor) -> float:
    """Average a number over the processes."""
    if size() > 1:
        distributed.all_reduce(value)
    return float(value) / size()
