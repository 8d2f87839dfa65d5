"""Remove an illuminant's cast from an image."""

from functools import partial
from typing import Any, Unpack

import numpy as np

from .._arrays import Array, ArrayOrTensor, namespace, positive_triples
from .._image import Description, Image, describe, take_description
from .._lazy import map_stack
from .._vetting import OnEmpty
from ..color import Normalization
from ..estimate import find_method
from . import _host
from ._correction import Adaptation, Settings


def apply_white_balance(
    image: Any,
    illuminant: ArrayOrTensor,
    *,
    normalization: Normalization = "green",
    adaptation: Adaptation = "diagonal",
    strength: float = 1.0,
    clip: bool = True,
    out: ArrayOrTensor | None = None,
    **description: Unpack[Description],
) -> Any:
    """Scale an image's channels, in linear light, so that an illuminant becomes neutral.

    Parameters
    ----------
    image : (..., H, W, 3 or 4) array, tensor, PIL image or dask array
        Alpha passes through.
    illuminant : (3,) or (..., 3) array or tensor
        Positive and linear, in the image's channel order. One for all, or one for each image.
    normalization : {"green", "luminance", "max", "min"}
        Which gain is 1; see `~colorconstancy.color.illuminant_to_gains`.
    adaptation : {"diagonal", "bradford", "cat16"}
        Scale the image's own channels, or the cone responses of an image with sRGB primaries.
    strength : float
        From 0, which changes nothing, to 1. Gains are raised to this power.
    clip : bool
        If True, values saturate at `white_level`, floats within [0, 1] stay within it, and blown
        highlights stay neutral. If False, the gains are applied and nothing else, though integers
        still saturate at their dtype's range.
    out : array or tensor, optional
        Where to write the result. It may be `image` itself.
    **description
        `encoding`, `black_level`, `white_level`, `channel_order`, `channel_axis` and `mask`, as
        for `estimate_illuminant`. The whole image is balanced, whatever the mask.

    Returns
    -------
    array, tensor, PIL image or dask array
        With the image's shape, dtype, encoding and levels. A neutral illuminant gives a copy.

    Examples
    --------
    >>> pixel = np.array([[[1000, 1600, 600]]], dtype=np.uint16)
    >>> cc.apply_white_balance(pixel, [0.5, 0.8, 0.3])
    array([[[1600, 1600, 1600]]], dtype=uint16)
    """
    settings = Settings(normalization, adaptation, strength, clip)
    return _apply(describe(image, **description), illuminant, settings, out)


def white_balance(
    image: Any,
    method: str = "fc4",
    *,
    normalization: Normalization = "green",
    adaptation: Adaptation = "diagonal",
    strength: float = 1.0,
    clip: bool = True,
    out: ArrayOrTensor | None = None,
    on_empty: OnEmpty = "raise",
    **options: Any,
) -> Any:
    """Estimate an image's illuminant and remove its cast.

    This is `estimate_illuminant` followed by `apply_white_balance`, bit for bit, and takes the
    arguments of both.

    Examples
    --------
    >>> scene = np.linspace(0.1, 0.9, 64).reshape(8, 8, 1) * [0.5, 0.8, 0.3]
    >>> cc.white_balance(scene, "gray_world")[0, 0].round(3)
    array([0.08, 0.08, 0.08])
    """
    settings = Settings(normalization, adaptation, strength, clip)
    estimate = find_method(method, options)
    described = describe(image, **take_description(options))
    return _apply(described, estimate(described, on_empty=on_empty, **options), settings, out, True)


def _apply(
    image: Image, light: ArrayOrTensor, settings: Settings, out: Any = None, vetted: bool = False
) -> Any:
    target = None if out is None else image.channels_last(out)
    if image.is_lazy:
        if type(light) is not type(image.pixels):
            light = positive_triples(light, "illuminant", np.empty(0))
        work = partial(_apply, settings=settings)
        return image.restore(map_stack(image, work, _for_each(image, light), estimates=False))
    if not (vetted and (image.on_device or type(light) is np.ndarray)):
        light = positive_triples(light, "illuminant", image.pixels)
    lights = _for_each(image, light)
    pixels: ArrayOrTensor
    if image.on_device:
        from . import _twin

        pixels = _twin.balance(image.unmasked(), lights.reshape(-1, 3), settings)
        if target is not None:
            target.copy_(pixels)
    else:
        pixels = _host.balance(image.unmasked(), lights, settings, target)
    return image.restore(pixels) if out is None else out


def _for_each(image: Image, light: Array) -> Any:
    shape = (*image.batch_shape, 3)
    if light.shape == shape:
        return light
    try:
        return namespace(light).broadcast_to(light, shape)
    except (ValueError, RuntimeError):
        raise ValueError(
            f"illuminant has shape {tuple(light.shape)}; pass one, (3,), or one an image, {shape}."
        ) from None
