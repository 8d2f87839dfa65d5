"""Turn a method's raw measurements into illuminants, or say why there are none."""

import inspect
import math
import warnings
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from ._arrays import Array, ArrayOrTensor, namespace, to_numpy, unit_length
from ._files import file_prefix
from ._frame import Frame
from ._image import Description, Image
from ._lazy import map_stack

type OnEmpty = Literal["raise", "neutral"]
type Measure = Callable[[Image], ArrayOrTensor]
"""Gives an (N, 3) array, tensor or list: a colour of any length for each frame, or zeros."""

_FAINTEST = 1e-9  # A channel this far below the strongest holds only rounding error.


class Options(Description, total=False):
    """The keywords that every method takes."""

    on_empty: OnEmpty


class EmptyImageError(ValueError):
    """An image gives a method nothing to go on."""


def estimate_with(
    image: Image, measure: Measure, on_empty: OnEmpty = "raise", *, needs_edges: bool = False
) -> ArrayOrTensor:
    """Return strictly positive, unit-length illuminants in the container the caller expects."""
    if on_empty not in ("raise", "neutral"):
        raise ValueError(f"on_empty={on_empty!r} is unknown; use 'raise' or 'neutral'.")
    if image.is_lazy:
        work = partial(estimate_with, measure=measure, on_empty=on_empty, needs_edges=needs_edges)
        return map_stack(image, work, estimates=True)
    lights = measure(image)
    if type(lights) is list:
        if image.pixels.ndim == 3:
            # On one small image, NumPy's overhead would exceed the work itself.
            r, g, b = lights[0]
            length = math.hypot(r, g, b)
            if min(r, g, b) > _FAINTEST * length:
                return image.like_source(np.array((r / length, g / length, b / length)))
        lights = np.array(lights, np.float64).reshape(-1, 3)
    xp = namespace(lights)
    sound = (lights > _FAINTEST * xp.amax(lights, -1)[:, None]).all(-1)
    if not sound.all():
        for number in np.flatnonzero(~to_numpy(sound)):
            index = tuple(map(int, np.unravel_index(number, image.batch_shape or 1)))
            found = bool((lights[number] > 0).any())
            _explain(image, index[: len(image.batch_shape)], found, on_empty, needs_edges)
        lights = xp.where(sound[:, None], lights, 1)
    return image.like_source(unit_length(lights).reshape(*image.batch_shape, 3))


def _channels_with_signal(image: Image, index: tuple[int, ...], clip: float | None) -> Array:
    if not image.on_device:
        return np.array(Frame(image, index).channels_with_signal(clip))
    from ._device import DeviceBatch

    one = image.holding(image.pixels[index], None if image.mask is None else image.mask[index])
    return to_numpy((DeviceBatch(one).planes(clip)[0] > 0).any((1, 2)))


def _explain(
    image: Image, index: tuple[int, ...], found: bool, on_empty: OnEmpty, needs_edges: bool
) -> None:
    """Warn of a channel without signal, or raise for an image with nothing to go on."""
    name = f"Image {index[0] if len(index) == 1 else index} of the batch" if index else "The image"
    lit = _channels_with_signal(image, index, math.inf)
    usable = _channels_with_signal(image, index, None).any()
    if found or (lit.any() and not lit.all()) or (usable and not needs_edges):
        warnings.warn(
            f"{file_prefix.get()}{name} has no signal in some channel, so its illuminant is "
            "unknown; using neutral.",
            RuntimeWarning,
            stacklevel=_caller_level(),
        )
    elif on_empty == "raise":
        if usable:
            cause = "no edge, which this method needs. Use 'gray_world'"
        elif lit.any():
            cause = (
                "no usable pixel: all that are not black or masked are clipped. Check white_level"
            )
        else:
            cause = (
                "no usable pixel: all are black, masked, transparent or not finite. "
                "Check mask and black_level"
            )
        raise EmptyImageError(f"{name} has {cause}, or pass on_empty='neutral'.")


def _caller_level() -> int:
    frame, level = inspect.currentframe(), 0
    while frame is not None and frame.f_globals.get("__name__", "").startswith("colorconstancy."):
        frame, level = frame.f_back, level + 1
    return level
