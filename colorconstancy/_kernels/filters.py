"""Kernels that filter planes of linear light.

A filter's result starts at the first pixel that it covers whole. It has fewer rows than its input
but the same width, so that all planes stay flat and aligned; the last columns are then junk.
"""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .memory import load, load_inside, store
from .planes import norm
from .vectors import lanes, like, slide, sqrt, where, wide, widest

_ROWS = 12
"""So many, taken strip by strip, stay in the fastest cache between a filter's two passes."""


@kernel
def extend(planes: Array, top: int, left: int, height: int, width: int) -> Array:
    """Place planes at a corner within larger ones, repeating their edges to fill those."""
    larger, columns = np.empty((3, height, width), planes.dtype), planes.shape[2]
    for c in range(3):
        for y in range(height):
            row, target = planes[c, min(max(y - top, 0), planes.shape[1] - 1)], larger[c, y]
            target[:left], target[left + columns :] = row[0], row[-1]
            for x in range(0, columns, lanes(row)):
                store(target[left : left + columns], x, load(row, x, like(0, row)))
    return larger


@inline
def _down(plane: Array, at: int, taps: Array) -> Any:
    """Correlate down the columns for two rows at once, since they share their loads."""
    upper = lower = wide(plane)
    earlier = plane.dtype.type(0)
    fits = at + taps.size * plane.shape[1] + lanes(upper) <= plane.size
    for k in range(taps.size):
        place = at + k * plane.shape[1]
        values = load_inside(plane, place, upper) if fits else load(plane, place, upper)
        upper, lower, earlier = upper + taps[k] * values, lower + earlier * values, taps[k]
    return upper, lower + earlier * load(plane, at + taps.size * plane.shape[1], upper)


@inline
def _across(values: Array, at: int, taps: Array) -> Any:
    """Correlate along a row. Unaligned loads are slow, so taps a register apart share one."""
    sums, n = widest(values), lanes(values)
    if at + taps.size + lanes(sums) + n > values.size:
        raise IndexError("A filter's row lacks room at its end.")
    for first in range(0, taps.size, 2 * n):
        stop = min(first + n, taps.size)
        shared = max(min(stop, taps.size - n), first)
        for k in range(first, shared):
            after = load_inside(values, at + k + lanes(sums), like(0, values))
            here = load_inside(values, at + k, sums)
            sums = sums + taps[k] * here + taps[k + n] * slide(here, after)
        for k in range(shared, stop):
            sums += taps[k] * load_inside(values, at + k, sums)
    return sums


@kernel
def separable(plane: Array, down: Array, across: Array, squares: Array | None) -> Array:
    """Correlate a plane with taps down its columns, then along its rows.

    Returns the result, or else adds its square to `squares` and returns those.
    """
    height, width, step = plane.shape[0] - down.size + 1, plane.shape[1], lanes(wide(plane))
    out = np.empty((height, width), plane.dtype) if squares is None else squares
    between = np.zeros(_ROWS * width + across.size + 3 * step, plane.dtype)
    for top in range(0, height, _ROWS):
        rows = out[top : top + _ROWS]
        for x in range(0, width, step):
            for at in range(x, rows.size, 2 * width):
                upper, lower = _down(plane, top * width + at, down)
                store(between, at, upper)
                store(between, at + width, lower)
        for start in range(0, rows.size, 2 * step):
            value = _across(between, start, across)
            store(
                rows, start, value if squares is None else load(rows, start, value) + value * value
            )
    return out


@kernel
def usable_pixels(planes: Array, offset: int) -> Array:
    """Return a plane of 1 where the pixel `offset` further on is usable, and 0 elsewhere."""
    usable, one = np.empty(planes.shape[1:], planes.dtype), like(1, wide(planes))
    r, g, b = planes[0], planes[1], planes[2]
    for i in range(0, usable.size, lanes(one)):
        light = load(r, i + offset, one) + load(g, i + offset, one) + load(b, i + offset, one)
        store(usable, i, where(light > 0, one, 0))
    return usable


@inline
def _differences(plane: Array, usable: Array, step: int) -> Array:
    """Subtract each pixel from the one `step` further on; 0 if either is left out."""
    result, model = np.empty_like(plane), wide(plane)
    for i in range(0, plane.size, lanes(model)):
        both = load(usable, i, model) * load(usable, i + step, model)
        store(result, i, (load(plane, i + step, model) - load(plane, i, model)) * both)
    return result


@kernel
def squared_derivative(plane: Array, usable: Array, axes: Array, taps: Array) -> Array:
    """Return the sum of the squares of a derivative's terms, which are `Derivative.packed`."""
    height, width = plane.shape
    squares = np.zeros((height - taps.shape[2] + 1, width), plane.dtype)
    for k in range(axes.size):
        values = plane if axes[k] < 0 else _differences(plane, usable, 1 if axes[k] else width)
        separable(values, taps[k, 0], taps[k, 1, : taps.shape[2] - (axes[k] == 1)], squares)
    return squares


@kernel
def derivative_norms(planes: Array, axes: Array, taps: Array, p: float) -> Array:
    """Return (n, 3) p-norms of a derivative's size, over the usable pixels of n bands of rows."""
    (_, height, width), radius, model = planes.shape, taps.shape[2] // 2, wide(planes)
    rows = max(3 * _ROWS, 6 * radius)  # Few enough to keep a band's planes in the cache.
    usable, norms = usable_pixels(planes, 0), np.empty(((height - 2 * radius - 1) // rows + 1, 3))
    for n in range(len(norms)):
        top, bottom = n * rows, (n + 1) * rows + 2 * radius
        counts = usable[top:bottom]
        for c in range(3):
            sizes = squared_derivative(planes[c][top:bottom], counts, axes, taps)
            for i in range(0, sizes.size, lanes(model)):
                size = sqrt(load(sizes, i, model))
                store(sizes, i, size * load(counts, i + radius * (width + 1), model))
            for y in range(len(sizes)):
                for x in range(width - 2 * radius, width):
                    sizes[y, x] = 0
            norms[n, c] = norm(sizes, p)
    return norms
