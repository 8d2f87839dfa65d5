"""The Gray-Edge framework on the CPU: the p-norm of each channel, or of its derivative."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._frame import Frame
from .._kernels import pixels as pixel_kernels
from .._kernels import planes as kernels
from ._gaussian import derivative, scale_for
from ._tiles import magnitude, map_tiles


def channel_norms(frame: Frame, order: int, p: float, sigma: float | None) -> ArrayLike:
    """Return each channel's norm, up to a common factor."""
    if order == 0 and sigma == 0:
        return pixel_norms(frame, p)
    filters = derivative(order, scale_for(sigma, frame.height, frame.width))

    def measure(planes: Array, *_: int) -> Array:
        usable = kernels.usable_pixels(planes)
        sizes = (magnitude(plane, usable, filters) for plane in planes)
        return np.array([kernels.row_norms(size, p) for size in sizes])

    rows, columns = filters.interior(frame.height), filters.interior(frame.width)
    return _merge(map_tiles(frame, rows, columns, filters.radius, measure), p)


def pixel_norms(frame: Frame, p: float) -> ArrayLike:
    """Return the norm of each channel's own values, by the fastest kernel that is exact enough."""
    image = frame.image
    if p == 1 and image.curve is None and frame.dtype.kind == "u":
        black = tuple(map(int, image.black))
        if black == image.black:
            top = math.ceil(min(frame.clip_level(), image.largest + 1)) - 1
            return _total(frame.map_blocks(pixel_kernels.integer_sums, black, top))
    if p < 16 and p.is_integer():
        sums = _total(frame.map_blocks(pixel_kernels.power_sums, *frame.reading(), int(p)))
        if min(sums) > 1e-20 and max(sums) < math.inf:  # Otherwise powers left float32's range.
            return [total ** (1 / p) for total in sums]

    def measure(planes: Array) -> Array:
        return np.reshape(kernels.row_norms(planes.reshape(-1, frame.width), p), (3, -1))

    return _merge(frame.map_planes(measure, frame.bands()), p)


def _total(parts: list[tuple[float, ...]]) -> tuple[float, ...]:
    return parts[0] if len(parts) == 1 else tuple(map(sum, zip(*parts, strict=True)))


def _merge(parts: list[Array], p: float) -> Array:
    """Combine (3, n) norms of rows into (3,) norms of the whole, up to a common factor."""
    return np.asarray(kernels.row_norms(np.concatenate(parts, axis=1), p))
