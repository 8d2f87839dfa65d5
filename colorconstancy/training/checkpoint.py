"""Save and resume a run, in safetensors so that resuming runs no code."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open

from .._files import replacing
from .optimizer import Optimizer

FORMAT_VERSION = 1
_KEY = "colorconstancy_checkpoint"


def save(path: Path, optimizer: Optimizer, run: dict[str, Any], step: int) -> None:
    """Record that `step` steps of a run are done."""
    record = json.dumps({"format_version": FORMAT_VERSION, "run": run, "step": step})
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(optimizer.tensors(), {_KEY: record}))


def resume(path: Path, optimizer: Optimizer, run: dict[str, Any]) -> int:
    """Restore a run from its checkpoint, if there is one, and return the steps done."""
    if not path.exists():
        return 0
    try:
        with safe_open(path, "pt") as file:
            record = json.loads(file.metadata()[_KEY])
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format version is {record['format_version']!r}")
        if changed := [key for key in run if record["run"][key] != run[key]]:
            raise ValueError(f"it is from a run with another {changed[0].replace('_', ' ')}")
        optimizer.restore(safetensors.torch.load(path.read_bytes()))
        return int(record["step"])
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(
            f"Cannot resume from {path}: {error}. Choose another checkpoint, or delete this one."
        ) from error
