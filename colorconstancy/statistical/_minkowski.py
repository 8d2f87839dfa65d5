"""The Gray-Edge framework on the CPU: the p-norm of each channel, or of its derivative."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._blocks import working_dtype
from .._frame import Frame, linear_codes
from .._kernels import sums
from .._kernels.codes import light_sums
from .._kernels.filters import derivative_norms
from .._kernels.planes import norm
from .._threads import parallel_map
from ..color import Curve
from ._gaussian import derivative, scale_for
from ._tiles import map_tiles


def channel_norms(frame: Frame, order: int, p: float, sigma: float | None) -> Sequence[float]:
    """Return each channel's norm, up to a common factor."""
    if order == 0 and sigma == 0:
        return pixel_norms(frame, p)
    cell, sigma = scale_for(sigma, frame.height, frame.width)
    filters = derivative(order, sigma)
    packed = filters.packed(working_dtype(frame.dtype))
    rows, columns = (filters.interior(side // cell) for side in (frame.height, frame.width))
    norms = map_tiles(
        frame, rows, columns, filters.radius, lambda t, *_: derivative_norms(t, *packed, p), cell
    )
    return _merge(norms, p)


def pixel_norms(frame: Frame, p: float) -> Sequence[float]:
    """Return the norm of each channel's own values, by the fastest kernel that is exact enough."""
    image = frame.image
    if p == 1 and image.curve and frame.dtype.char == "B" and len({*image.black}) == 1:
        table = _pair_table(image.curve, image.black[0], image.full_scale)
        top = int(frame.reading().levels[6])
        return _total(frame.map_blocks(light_sums, top, table))
    if p == math.inf:
        return _merge(frame.map_blocks(sums.maxima, *frame.reading()), p)
    if p < 16:
        totals = _power_sums(frame, p)
        if min(totals) > 1e-20 and sum(totals) < math.inf:  # Otherwise powers left float32's range.
            return totals if p == 1 else [total ** (1 / p) for total in totals]
    reading = frame.reading()
    parts = parallel_map(
        lambda rows: [norm(c, p) for c in frame.planes(reading, rows)], frame.bands()
    )
    return _merge(parts, p)


def _power_sums(frame: Frame, p: float) -> Sequence[float]:
    """Sum the usable pixels' powers, and survey the frame in the same pass if that is still due."""
    down = int(frame.height > 1) if frame.needs_survey else None
    # Guess that floats are near 1, if only the pass itself will tell.
    levels, curve = frame.reading() if down is None else frame.reading(math.inf, 1)
    degree = (0,) * int(p) if p.is_integer() else p
    if curve is None and _fits_integers(frame.dtype, frame.image.black, p):
        levels = levels.astype(frame.dtype)
    parts = frame.map_blocks(sums.power_sums, levels, curve, degree, down)
    usable, topmost, bands = zip(*parts, strict=True)
    if down is not None:
        peak, plateau, _ = frame.survey(bands, any(usable[0]))
        if plateau:
            topmost = tuple(t for t, band in zip(topmost, bands, strict=True) if band[0] < peak)
        usable += topmost
    return _total(usable)


@lru_cache(maxsize=64)
def _fits_integers(dtype: np.dtype[Any], black: tuple[float, ...], p: float) -> bool:
    return dtype.kind == "u" and p < 8 and all(map(float.is_integer, (*black, p)))


@lru_cache(maxsize=8)
def _pair_table(curve: Curve, black: float, scale: float) -> Array:
    """Return the table of `light_sums`: the light of two codes together, in fixed point."""
    light = linear_codes(curve, (black,), scale)[0].clip(0, 1)
    fixed = np.rint(light * (2**31 - 1)).astype(np.uint32)
    return np.add.outer(fixed, fixed).ravel()


def _total(parts: Sequence[tuple[float, ...]]) -> tuple[float, ...]:
    red = green = blue = 0.0
    for r, g, b in parts:
        red, green, blue = red + r, green + g, blue + b
    return red, green, blue


def _merge(parts: Sequence[ArrayLike], p: float) -> list[float]:
    """Combine the (3,) or (n, 3) norms of some parts into those of the whole."""
    return [norm(channel, p) for channel in np.vstack(parts).T.copy()]
