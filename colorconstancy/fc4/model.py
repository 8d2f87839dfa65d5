"""A network with the record of how it was made, and the file that holds both."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from .._files import replacing
from .cascade import CascadeFC4
from .registry import locate
from .squeezenet import SqueezeNetFC4

FORMAT_VERSION = 1
ARCHITECTURES: dict[str, type[CascadeFC4 | SqueezeNetFC4]] = {
    "cascade": CascadeFC4,
    "squeezenet": SqueezeNetFC4,
}
_LARGEST_SIDE = 4096


@dataclass(eq=False)
class Model:
    """A network, how images are shrunk for it, and what it was trained on.

    Pass one as ``weights=`` to estimate with it.
    """

    network: CascadeFC4 | SqueezeNetFC4
    input_size: int | None = 64
    """The side of the square that images are shrunk to; None halves them, as the paper does."""
    training: dict[str, Any] = field(default_factory=dict)
    """The data and the recipe, as JSON values."""

    def __post_init__(self) -> None:
        size, smallest = self.input_size, self.network.smallest_input
        if size is not None and not (type(size) is int and smallest <= size <= _LARGEST_SIDE):
            raise ValueError(f"input_size={size!r} must be None, or {smallest} to {_LARGEST_SIDE}.")

    @property
    def architecture(self) -> str:
        """The network's name in a weights file."""
        return next(name for name, kind in ARCHITECTURES.items() if type(self.network) is kind)

    def sampling(self, height: int, width: int) -> tuple[tuple[int, int], int]:
        """Return the thumbnail size for an image, and how many samples a side each pixel takes."""
        if self.input_size is not None:
            return (self.input_size, self.input_size), 4
        smallest = self.network.smallest_input
        return (max(height // 2, smallest), max(width // 2, smallest)), 2


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model as safetensors, replacing any file at `path` only once it is complete."""
    record = {
        "format_version": FORMAT_VERSION,
        "architecture": {"name": model.architecture, "settings": model.network.settings},
        "preprocessing": {"input_size": model.input_size, "light": "linear", "channels": "rgb"},
        "training": model.training,
    }
    tensors = {name: value.cpu().contiguous() for name, value in model.network.state_dict().items()}
    with replacing(Path(path)) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, {"colorconstancy": json.dumps(record)}))


def load(weights: str | os.PathLike[str] = "default") -> Model:
    """Read a model onto the CPU. No code in the file is ever run.

    Parameters
    ----------
    weights : str or path
        One of `available_weights`, a file written by `save`, or an ``http(s)`` URL of one followed
        by ``#sha256=HASH``.

    Examples
    --------
    >>> cc.fc4.load("default").architecture
    'cascade'
    """
    path = locate(weights)
    try:
        return _read(path)
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ValueError(f"{path} is not a usable colorconstancy weights file: {cause}.") from error


def _read(path: Path) -> Model:
    with safe_open(path, "pt") as file:
        metadata = file.metadata() or {}
        if "colorconstancy" not in metadata:
            raise ValueError("it has no record of its architecture; cc.fc4.save writes one")
        record = json.loads(metadata["colorconstancy"])
        if record["format_version"] != FORMAT_VERSION:
            raise ValueError(
                f"it has format version {record['format_version']!r}, and this release reads "
                f"{FORMAT_VERSION}; upgrade colorconstancy"
            )
        with torch.random.fork_rng(devices=[]):  # Loading must not shift the caller's numbers.
            network = build(record["architecture"]["name"], record["architecture"]["settings"])
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    if not all(tensor.float().isfinite().all() for tensor in tensors.values()):
        raise ValueError("some of its weights are not finite")
    network.load_state_dict(tensors)
    size = record["preprocessing"]["input_size"]
    return Model(network.eval(), size, dict(record["training"]))


def build(architecture: str, settings: dict[str, Any]) -> CascadeFC4 | SqueezeNetFC4:
    """Make an untrained float32 network on the CPU, whatever torch's defaults are."""
    if architecture not in ARCHITECTURES:
        raise ValueError(f"the architecture {architecture!r} is none of {', '.join(ARCHITECTURES)}")
    with torch.device("cpu"), torch.inference_mode(False):
        return ARCHITECTURES[architecture](**settings).float()
