"""Save and resume a run, in safetensors so that resuming runs no code."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from .._files import replacing

FORMAT_VERSION = 1
_KEY = "colorconstancy_checkpoint"


class Checkpoint(NamedTuple):
    """A run after some of its steps."""

    tensors: dict[str, Tensor]
    errors: list[float]
    """The batch's mean error at each step so far."""


def save(path: Path, checkpoint: Checkpoint, run: dict[str, Any]) -> None:
    """Replace a run's checkpoint, atomically."""
    record = json.dumps({"format_version": FORMAT_VERSION, "run": run, "errors": checkpoint.errors})
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(checkpoint.tensors, {_KEY: record}))


def load(path: Path, run: dict[str, Any]) -> Checkpoint | None:
    """Return a run's checkpoint, if there is one."""
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            record = json.loads(file.metadata()[_KEY])
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format version is {record['format_version']!r}")
        if changed := [key for key, value in record["run"].items() if run[key] != value]:
            raise ValueError(f"it is from a run with other {changed[0].replace('_', ' ')}")
        return Checkpoint(safetensors.torch.load(path.read_bytes()), record["errors"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot resume from {path}: {error}. Choose another checkpoint, or delete this one."
        ) from error
