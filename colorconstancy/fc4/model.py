"""A network with the record of how it was made, and the file that holds both."""

import base64
import json
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from .._files import PathLike, replacing
from .networks import ARCHITECTURES, Network, build
from .registry import locate
from .thumbnail import Size, scaled

FORMAT_VERSION = 1
LARGEST_SIDE = 4096
_DAMAGE = (
    *(SafetensorError, pickle.UnpicklingError, EOFError, OSError),
    *(LookupError, TypeError, ValueError, RuntimeError, OverflowError, AttributeError),
)


@dataclass(eq=False)
class Model:
    """A network, how images are shrunk for it, and what it was trained on.

    Pass one as ``weights=`` to estimate with it.
    """

    network: Network = field(repr=False)
    input_size: int | None = 64
    """The side of the square that images are shrunk to; None halves them, as the paper does."""
    training: dict[str, Any] = field(default_factory=dict, repr=False)
    """The data, the recipe and the history of the error, as JSON values."""

    def __post_init__(self) -> None:
        size, smallest = self.input_size, self.network.smallest_input
        if size is not None and not (type(size) is int and smallest <= size <= LARGEST_SIDE):
            raise ValueError(f"input_size={size!r} must be None, or {smallest} to {LARGEST_SIDE}.")
        if (fixed := self.network.settings.get("size")) not in (None, size):
            raise ValueError(f"This network's 'fc' pooling only takes images resized to {fixed}.")

    @property
    def architecture(self) -> str:
        """The network's name in a weights file."""
        return next(name for name, kind in ARCHITECTURES.items() if type(self.network) is kind)

    def sampling(self, height: int, width: int, scale: float = 0.5) -> tuple[Size, int]:
        """Return the thumbnail size for an image, and how many samples a side each pixel takes."""
        if self.input_size is not None:
            return (self.input_size, self.input_size), 4
        return scaled(height, width, scale, self.network.smallest_input)


def save(model: Model, path: PathLike) -> None:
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


def load(weights: PathLike = "default") -> Model:
    """Read a model onto the CPU. No code in the file is ever run.

    Parameters
    ----------
    weights : str or path
        One of `available_weights`, a file written by `save`, a ``.pth`` checkpoint of
        matteo-rizzo/fc4-pytorch, or an ``http(s)`` URL of either followed by ``#sha256=HASH``.

    Examples
    --------
    >>> cc.fc4.load("default").architecture
    'cascade'
    """
    path = locate(weights)
    try:
        with path.open("rb") as file:
            start = file.read(9)
        if start.startswith(b"\x80\x02\x8a"):
            raise ValueError(
                "it is in PyTorch's format from before 1.6, and reading that could run code; "
                "if you trust it, load it with torch.load(weights_only=False) and save it again"
            )
        return _read_port(path) if start.startswith(b"PK\x03\x04") else _read(path)
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        if isinstance(error, pickle.UnpicklingError):
            cause = "it holds more than tensors, and loading the rest could run code"
        raise ValueError(f"{path} is not a usable weights file: {cause:.300}.") from error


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
        tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    base64.b64decode(record["training"].get("fingerprints", ""), validate=True)
    network = _fill(record["architecture"]["name"], record["architecture"]["settings"], tensors)
    return Model(network, record["preprocessing"]["input_size"], dict(record["training"]))


def _read_port(path: Path) -> Model:
    with path.open("rb") as file:
        tensors = torch.load(file, "cpu", weights_only=True)
    confidence = "explicit" if len(tensors["final_convs.4.bias"]) == 4 else "implicit"
    return Model(_fill("paper", {"confidence": confidence, "port": True}, tensors), None)


def _fill(architecture: str, settings: dict[str, Any], tensors: dict[str, Tensor]) -> Network:
    with torch.random.fork_rng(devices=[]):  # Loading must not shift the caller's numbers.
        # A file may claim any size of network, so take no memory until its tensors bear it out.
        for key, wanted in build(architecture, settings, "meta").state_dict().items():
            if tensors[key].shape != wanted.shape:
                raise ValueError(f"{key} does not have the shape {tuple(wanted.shape)}")
            if not tensors[key].float().isfinite().all():
                raise ValueError(f"{key} is not finite")
        network = build(architecture, settings)
    network.load_state_dict(tensors)
    return network.eval()
