"""FC4's public calls. Importing them does not load torch."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

from .._arrays import ArrayOrTensor
from .._image import Image, describe
from .._vetting import Options, estimate_with

if TYPE_CHECKING:
    import torch

    from .model import Model

Weights: TypeAlias = "str | os.PathLike[str] | Model"
Device: TypeAlias = "str | torch.device | None"


@dataclass(frozen=True)
class Analysis:
    """What FC4 saw in an image: arrays, or tensors for a tensor. Leading axes are the batch's."""

    illuminant: ArrayOrTensor
    """(..., 3) the result of `estimate`."""
    confidence: ArrayOrTensor
    """(...) higher where the estimate is likelier to be right, and 0 where it fell back to neutral.

    For the default network it is 1 / (1 + the error in degrees that the network expects).
    """
    confidence_map: ArrayOrTensor
    """(..., h, w) the weight of each region of the image, or of the mask's bounding box."""
    local_illuminants: ArrayOrTensor
    """(..., h, w, 3) each region's unit-length estimate. Pooled, they give the illuminant."""


def estimate(
    image: Any, *, weights: Weights = "default", device: Device = None, **options: Unpack[Options]
) -> ArrayOrTensor:
    """Estimate the illuminant with an FC4 network.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    weights : str, path or Model
        A `Model`, or anything that `load` takes.
    device : str or torch.device, optional
        Where the network runs, such as ``"cpu"``, ``"cuda"`` or ``"mps"``. The default is a
        tensor's own device, and the CPU for all else.

    References
    ----------
    Y. Hu, B. Wang and S. Lin, "FC4: fully convolutional color constancy with confidence-weighted
    pooling", 2017.
    """

    def measure(batch: Image) -> ArrayOrTensor:
        from .runner import predict

        return predict(batch, weights, device)[0]

    on_empty = options.pop("on_empty", "raise")
    return estimate_with(describe(image, **options), measure, on_empty)


def analyze(
    image: Any, *, weights: Weights = "default", device: Device = None, **options: Unpack[Options]
) -> Analysis:
    """Estimate the illuminant as `estimate` does, and return the evidence with it.

    Examples
    --------
    >>> from skimage.data import astronaut
    >>> result = cc.fc4.analyze(astronaut())
    >>> result.confidence_map.shape, result.local_illuminants.shape
    ((8, 8), (8, 8, 3))
    """
    from .runner import evidence, predict

    on_empty = options.pop("on_empty", "raise")
    described = describe(image, **options)
    if described.is_lazy:
        raise TypeError("analyze needs pixels in memory; call .compute() on the dask array first.")
    lights, prediction = predict(described, weights, device)
    illuminant = estimate_with(described, lambda _: lights, on_empty)
    return Analysis(illuminant, *evidence(described, lights, prediction))
