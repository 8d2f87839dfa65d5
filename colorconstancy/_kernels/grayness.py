"""The Grayness Index of a tile. Planes are laid out as in `filters`."""

import numpy as np

from .._arrays import Array
from .filters import separable, squared_derivative, usable_pixels
from .jit import inline, kernel
from .maths import log2
from .memory import load, store
from .pixels import top_of
from .vectors import flags, lanes, larger, like, sqrt, where, wide

MARGIN = 8
"""A box, a gradient and a box reach 3, 2 and 3 pixels."""


@inline
def _rejected(planes: Array, blurred: Array, usable: Array, peak: float, gradient: Array) -> Array:
    """Return a plane of 1 where a pixel is too dark, too bright, or flat in every channel."""
    width, one = planes.shape[2], like(1, wide(planes))
    rejected = np.empty((planes.shape[1] - 10, width), planes.dtype)
    flat = np.empty_like(rejected)
    for i in range(0, rejected.size, lanes(one)):
        at = i + 5 * (width + 1)
        r, g, b = load(planes[0], at, one), load(planes[1], at, one), load(planes[2], at, one)
        extreme = (r + g + b <= 0.0315 * peak) | (top_of((r, g, b)) >= 0.95 * peak)
        store(rejected, i, where(extreme, one, 0))
        store(flat, i, where(extreme, 0, one))
    for plane in blurred:
        squares, some = squared_derivative(plane, usable, gradient[0], gradient[1]), 0
        for i in range(0, flat.size, lanes(one)):
            still = where(sqrt(load(squares, i, one)) <= 1e-4 * peak, load(flat, i, one), 0)
            store(flat, i, still)
            some |= flags(still > 0)
        if not some:  # One channel's contrast often settles it.
            return rejected
    return rejected + flat


@inline
def _log_shares(r: Array, g: Array, b: Array) -> tuple[Array, Array]:
    """Return the natural logarithms of R / (R + G + B) and B / (R + G + B)."""
    reds, blues, model = np.empty_like(r), np.empty_like(r), wide(r)
    for i in range(0, r.size, lanes(model)):
        red, blue = load(r, i, model), load(b, i, model)
        scale = 1 / larger(red + load(g, i, model) + blue, 1e-12)
        store(reds, i, np.log(2) * log2(larger(red * scale, 1e-12)))
        store(blues, i, np.log(2) * log2(larger(blue * scale, 1e-12)))
    return reds, blues


@kernel
def candidates(planes: Array, peak: float, gradient: Array, bound: float) -> Array:
    """Return rows of index, y, x, R, G and B for the pixels with an index up to a bound.

    Planes are wider than their tile by `MARGIN` on every side. `gradient` is `Derivative.packed`.
    """
    width, model, box = planes.shape[2], wide(planes), np.full(7, 1 / 7, planes.dtype)
    r, g, b = planes[0], planes[1], planes[2]
    blurred = (
        separable(r, box, box, None),
        separable(g, box, box, None),
        separable(b, box, box, None),
    )
    usable = usable_pixels(planes, 3 * (width + 1))
    rejected = _rejected(planes, blurred, usable, peak, gradient)
    reds, blues = _log_shares(*blurred)
    index = squared_derivative(reds, usable, gradient[0], gradient[1])
    blues = squared_derivative(blues, usable, gradient[0], gradient[1])
    # Blurring a high index into its neighbours keeps the choice clear of rejected pixels.
    for i in range(0, index.size, lanes(model)):
        size = sqrt(load(index, i, model) + load(blues, i, model))
        store(index, i, larger(size, load(rejected, i, model)))
    index = separable(index, box, box, None)
    places, count = np.empty(index.size, np.int32), 0
    for i in range(0, index.size, lanes(model)):
        is_open = load(rejected, i + 3 * (width + 1), model) == 0
        chosen = flags(is_open & (load(index, i, model) <= bound))
        if chosen:
            for at in range(i, min(i + lanes(model), index.size)):
                places[count] = at
                count += chosen >> at - i & (at % width < width - 2 * MARGIN)
    found = np.empty((6, count))
    for n in range(count):
        y, x = divmod(places[n], width)
        found[0, n], found[1, n], found[2, n] = index[y, x], y, x
        for c in range(3):
            found[3 + c, n] = planes[c, y + MARGIN, x + MARGIN]
    return found
