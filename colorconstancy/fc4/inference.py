"""FC4's public calls. Importing them does not load torch."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

from .. import statistical
from .._arrays import ArrayOrTensor, namespace
from .._image import Image, describe
from .._names import canonical
from .._vetting import Options, estimate_with

if TYPE_CHECKING:
    import torch

    from .model import Model

type Weights = str | os.PathLike[str] | Model
type Device = str | torch.device | None


class View(NamedTuple):
    """How an image is shown to the network: the options of `estimate`."""

    size: int | None = None
    scale: float | None = None
    patches: int | None = None
    patch_pooling: str = "mean"


@dataclass(frozen=True)
class Analysis:
    """What FC4 saw in an image: arrays, or tensors for a tensor. Leading axes are the batch's."""

    illuminant: ArrayOrTensor
    """(..., 3) the result of `estimate`."""
    confidence: ArrayOrTensor
    """(...) higher where the estimate is likelier to be right, and 0 where there was none.

    For the default network it is 1 / (1 + the error in degrees that the network expects).
    """
    radius: ArrayOrTensor
    """(...) degrees from the estimate that are meant to hold the truth nine times in ten.

    It is calibrated on raw frames for the default network, and NaN for other architectures.
    """
    confidence_map: ArrayOrTensor
    """(..., h, w) the weight of each region of the image, or of the mask's bounding box."""
    local_illuminants: ArrayOrTensor
    """(..., h, w, 3) each region's unit-length estimate. Pooled, they give the illuminant."""


def estimate(
    image: Any,
    *,
    weights: Weights = "default",
    device: Device = None,
    size: int | None = None,
    scale: float | None = None,
    patches: int | None = None,
    patch_pooling: Literal["mean", "median"] = "mean",
    fallback: str | None = None,
    min_confidence: float = 0.2,
    **options: Unpack[Options],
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
    size : int, optional
        Resize the image to a square of this side. The default is what the weights were made for.
    scale : float, optional
        Instead, scale the image by this factor, at most 1, which keeps the original.
    patches : int, optional
        Estimate on this many square patches of the scaled image, each of the size that the
        network was trained on. Their places are random, but the same in every call.
    patch_pooling : {"mean", "median"}
        How the patches' estimates merge.
    fallback : str, optional
        A statistical method that answers instead where confidence is below `min_confidence`.
    min_confidence : float
        See `Analysis.confidence`.

    References
    ----------
    Y. Hu, B. Wang and S. Lin, "FC4: fully convolutional color constancy with confidence-weighted
    pooling", 2017.
    """
    if fallback is not None and canonical(str(fallback)) not in statistical.__all__:
        raise ValueError(f"fallback={fallback!r} is none of {', '.join(statistical.__all__)}.")

    def measure(batch: Image) -> ArrayOrTensor:
        from .runner import predict

        view = View(size, scale, patches, patch_pooling)
        lights, prediction = predict(batch, weights, device, view)
        if fallback is None:
            return lights
        unsure = prediction.confidence[:, None] < min_confidence
        if not unsure.any():
            return lights
        plain = batch.holding(batch.pixels, batch.mask)
        other = getattr(statistical, canonical(fallback))(plain, on_empty="neutral").reshape(-1, 3)
        xp = namespace(lights)
        return xp.where(xp.asarray(unsure) & (lights > 0), other, lights)

    on_empty = options.pop("on_empty", "raise")
    return estimate_with(describe(image, **options), measure, on_empty)


def analyze(
    image: Any,
    *,
    weights: Weights = "default",
    device: Device = None,
    size: int | None = None,
    scale: float | None = None,
    **options: Unpack[Options],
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
    lights, prediction = predict(described, weights, device, View(size, scale))
    illuminant = estimate_with(described, lambda _: lights, on_empty)
    return Analysis(illuminant, *evidence(described, lights, prediction))
