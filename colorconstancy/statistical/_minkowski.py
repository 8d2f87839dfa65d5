"""The Gray-Edge framework on the CPU: the p-norm of each channel, or of its derivative."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._frame import Frame, linear_codes
from .._kernels import planes as kernels
from .._kernels import sums
from ..color import Curve
from ._gaussian import derivative, scale_for
from ._tiles import magnitude, map_tiles

_WIDE = {np.dtype(np.uint8): np.uint16(0), np.dtype(np.uint16): np.uint32(0)}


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
            return _total(
                frame.map_blocks(sums.integer_sums, black, frame.top(), _WIDE[frame.dtype])
            )
    if p == 1 and frame.dtype == np.uint8 and frame.mask is None and frame.pixels.shape[2] == 3:
        table = _fixed_point(image.curve, image.black, image.full_scale, frame.clip_level())
        return _total(frame.map_blocks(sums.table_sums, table))
    if p < 16 and p.is_integer():
        totals = _total(frame.map_blocks(sums.power_sums, *frame.reading(), (0,) * int(p)))
        if min(totals) > 1e-20 and max(totals) < math.inf:  # Otherwise powers left float32's range.
            return [total ** (1 / p) for total in totals]

    def measure(planes: Array) -> Array:
        return np.reshape(kernels.row_norms(planes.reshape(-1, frame.width), p), (3, -1))

    return _merge(frame.map_planes(measure, frame.bands()), p)


@lru_cache(maxsize=16)
def _fixed_point(curve: Curve | None, black: tuple[float, ...], scale: float, clip: float) -> Array:
    """Return the table of `sums.table_sums`."""
    linear = linear_codes(curve, black, scale)
    return np.where(
        np.arange(256) < clip, (linear / linear.max() * 2**32).astype(np.int64), sums.CLIPPED
    )


def _total(parts: list[tuple[float, ...]]) -> tuple[float, ...]:
    return parts[0] if len(parts) == 1 else tuple(map(sum, zip(*parts, strict=True)))


def _merge(parts: list[Array], p: float) -> Array:
    """Combine (3, n) norms of rows into (3,) norms of the whole, up to a common factor."""
    return np.asarray(kernels.row_norms(np.concatenate(parts, axis=1), p))
