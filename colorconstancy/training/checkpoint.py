"""Save and resume a run, in safetensors so that resuming runs no code."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from .._files import replacing
from .recipe import Recipe

FORMAT_VERSION = 2
_KEY = "colorconstancy_checkpoint"
# In full, since format 1 did not record its defaults and these must not follow today's.
_FORMAT_1_RECIPE = Recipe(
    architecture="cascade",
    confidence="explicit",
    pooling="weighted",
    pretrained=False,
    input_size=64,
    crop_size=40,
    smallest_crop=0.55,
    steps=12_000,
    batch_size=32,
    optimizer="muon",
    learning_rate=3e-3,
    schedule="linear",
    weight_decay=0.05,
    augmentation="cameras",
    photo_share=0.3125,
    channel_mixing=0.04,
    relighting=0.08,
    seed=0,
    remember_lights=False,
    wide=False,
    keep_statistics=False,
    light_sharing=0,
)
_FORMAT_1_FINE_TUNING = replace(
    _FORMAT_1_RECIPE,
    crop_size=None,
    steps=300,
    learning_rate=5e-4,
    channel_mixing=0.01,
    relighting=0.02,
)
_EARLIER_DEFAULT_WEIGHTS = (
    "451853e2f8ed4b667e1bcd59538cdad80d135bde6e9f374ff0fd3cfdeeca1cc6",
    "93fff4b8b4d080bf6c081dafaac7a2eb72aea7fe037de612e4a6678edc60ce4b",
    "9d0b5a33c7eb456a34bfc9f1d543aeee96e98101aeea05fcbe20f15b1c083e3a",
)
"""All of the narrow network. A run from one resumes, though they are no longer at hand."""


class Origin(NamedTuple):
    """What a run began with, which may have been an earlier release."""

    recipe: Recipe
    defaults: Recipe
    earlier_default_weights: str | None = None
    """The hash of its starting weights, if they were the default then and are no longer."""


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


def _completed(run: dict[str, Any], version: int) -> dict[str, Any]:
    """Add the settings that came after a run began, with the values that leave it as it was."""
    first = asdict(_FORMAT_1_FINE_TUNING if run["starting_weights"] else _FORMAT_1_RECIPE)
    later = {name: value for name, value in first.items() if name not in run}
    return run | later | {"defaults": first if version == 1 else later | run.get("defaults", {})}


@contextmanager
def _record(path: Path) -> Iterator[dict[str, Any]]:
    """Read a checkpoint's record, and name the file in any error that using it raises."""
    try:
        with safe_open(path, "pt") as file:
            record = json.loads(file.metadata()[_KEY])
        if record["format_version"] not in (1, FORMAT_VERSION):
            raise ValueError(f"its format version is {record['format_version']!r}")
        yield record | {"run": _completed(record["run"], record["format_version"])}
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ValueError(
            f"Cannot resume from {path}: {error}. Choose another checkpoint, or delete this one."
        ) from error


def origin(path: Path | None, recipe: Recipe, defaults: Recipe) -> Origin:
    """Return a checkpoint's origin: where `recipe` has today's defaults, it gets the run's."""
    if path is None or not path.exists():
        return Origin(recipe, defaults)
    with _record(path) as record:
        saved = record["run"]
        earlier, start = replace(defaults, **saved["defaults"]), saved["starting_weights"]
    kept = {
        name: value
        for name, value in asdict(earlier).items()
        if saved[name] == value and getattr(recipe, name) == getattr(defaults, name)
    }
    recipe = replace(recipe, **kept)
    return Origin(recipe, earlier, start if start in _EARLIER_DEFAULT_WEIGHTS else None)


def load(path: Path, run: dict[str, Any]) -> Checkpoint | None:
    """Return a run's checkpoint, if there is one."""
    if not path.exists():
        return None
    with _record(path) as record:
        saved = record["run"]
        del saved["defaults"]
        if record["format_version"] == 1 and run["has_photos"]:
            del saved["data"]  # Format 1 hashed them as decoded, which no release need repeat.
        if changed := [key for key, value in saved.items() if run[key] != value]:
            raise ValueError(f"its run differs in {changed[0].replace('_', ' ')!r}")
        return Checkpoint(safetensors.torch.load(path.read_bytes()), record["errors"])
