"""The Grayness Index of a tile. Planes are laid out as in `filters`."""

from typing import Any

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
def _extremes(planes: Array, peak: float) -> Array:
    """Return a plane of 1 where a pixel is too dark or too bright, and 0 elsewhere."""
    width, one = planes.shape[2], like(1, wide(planes))
    rejected = np.empty((planes.shape[1] - 10, width), planes.dtype)
    for i in range(0, rejected.size, lanes(one)):
        at = i + 5 * (width + 1)
        r, g, b = load(planes[0], at, one), load(planes[1], at, one), load(planes[2], at, one)
        is_extreme = (r + g + b <= 0.0315 * peak) | (top_of((r, g, b)) >= 0.95 * peak)
        store(rejected, i, where(is_extreme, one, 0))
    return rejected


@inline
def _flats(blurred: Any, usable: Array, rejected: Array, peak: float, gradient: Any) -> Any:
    """Return a plane of 1 where another pixel is flat in every channel, and whether any is."""
    flat, model, some = np.ones_like(rejected) - rejected, wide(usable), 0
    for plane in blurred:
        squares, some = squared_derivative(plane, usable, gradient[0], gradient[1]), 0
        for i in range(0, flat.size, lanes(model)):
            still = where(sqrt(load(squares, i, model)) <= 1e-4 * peak, load(flat, i, model), 0)
            store(flat, i, still)
            some |= flags(still > 0)
        if not some:
            break
    return flat, some != 0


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
def _choose(index: Array, rejected: Array, box: Array, bound: float) -> tuple[Array, Array]:
    """Return the blurred index, and the places in it of the pixels up to a bound."""
    width, model = index.shape[1], wide(index)
    # Blurring a high index into its neighbours keeps the choice clear of rejected pixels.
    for i in range(0, index.size, lanes(model)):
        store(index, i, larger(load(index, i, model), load(rejected, i, model)))
    blurred = separable(index, box, box, None)
    blurred[:, width - 2 * MARGIN :] = np.nan
    places, count = np.empty(blurred.size + 1, np.int32), 0
    for i in range(0, blurred.size, lanes(model)):
        is_open = load(rejected, i + 3 * (width + 1), model) == 0
        chosen = flags(is_open & (load(blurred, i, model) <= bound))
        for at in range(i, min(i + lanes(model), blurred.size) if chosen else i):
            places[count] = at
            count += chosen >> at - i & 1
    return blurred, places[:count]


@kernel
def candidates(planes: Array, peak: float, gradient: Any, bound: float) -> Array:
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
    usable, rejected = usable_pixels(planes, 3 * (width + 1)), _extremes(planes, peak)
    reds, blues = _log_shares(*blurred)
    sizes = squared_derivative(reds, usable, gradient[0], gradient[1])
    blues = squared_derivative(blues, usable, gradient[0], gradient[1])
    for i in range(0, sizes.size, lanes(model)):
        store(sizes, i, sqrt(load(sizes, i, model) + load(blues, i, model)))
    index, places = _choose(sizes, rejected, box, bound)
    if places.size:  # Flat pixels can only raise the index, so most tiles need not look for them.
        flat, some = _flats(blurred, usable, rejected, peak, gradient)
        if some:
            index, places = _choose(sizes, rejected + flat, box, bound)
    found = np.empty((6, places.size))
    for n in range(places.size):
        y, x = divmod(places[n], width)
        found[0, n], found[1, n], found[2, n] = index[y, x], y, x
        for c in range(3):
            found[3 + c, n] = planes[c, y + MARGIN, x + MARGIN]
    return found
