"""The architectures. Each maps (N, 3, H, W) linear images and (N,) photo flags to a Prediction."""

from typing import Any

import torch

from .cascade import CascadeFC4
from .ffcc import FFCC
from .moments import CorrectedMoments
from .paper import PaperFC4

__all__ = [
    "ARCHITECTURES",
    "FFCC",
    "CascadeFC4",
    "CorrectedMoments",
    "Network",
    "PaperFC4",
    "build",
]

type Network = CascadeFC4 | PaperFC4 | FFCC | CorrectedMoments
ARCHITECTURES: dict[str, type[Network]] = {
    "cascade": CascadeFC4,
    "paper": PaperFC4,
    "ffcc": FFCC,
    "corrected_moments": CorrectedMoments,
}


def build(architecture: str, settings: dict[str, Any], device: str = "cpu") -> Network:
    """Make an untrained float32 network, whatever torch's defaults are."""
    if architecture not in ARCHITECTURES:
        raise ValueError(f"the architecture {architecture!r} is none of {', '.join(ARCHITECTURES)}")
    with torch.device(device), torch.inference_mode(False):
        return ARCHITECTURES[architecture](**settings).float()
