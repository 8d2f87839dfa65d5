"""Kernels that read the caller's pixels in their own dtype."""

from typing import Any

import numpy as np
from numba import types

from .._arrays import Array
from .jit import by_types, inline, kernel
from .maths import curve_terms, decode
from .memory import load, load_rgb, store
from .tables import take
from .vectors import cast, is_float, lanes, larger, where


@inline
def only(test: Any, pixels: Any) -> Any:
    """Put zeros in place of the pixels that fail a test."""
    return where(test, pixels[0], 0), where(test, pixels[1], 0), where(test, pixels[2], 0)


@inline
def top_of(pixels: Any) -> Any:
    """Return each pixel's highest channel."""
    return larger(larger(pixels[0], pixels[1]), pixels[2])


@inline
def unclipped(pixels: Any, top: Any) -> Any:
    """Put zeros in place of the pixels with a channel above `top`."""
    return only(top_of(pixels) <= top, pixels)


@by_types
def _finite(pixels: Any) -> Any:
    if not is_float(pixels.dtype):
        return lambda pixels: pixels
    return lambda pixels: only(pixels[0] * 0 + pixels[1] * 0 + pixels[2] * 0 == 0, pixels)


@inline
def stored(block: Array, keep: Any, y: int, x: int) -> Any:
    """Load pixels as they are stored, with zeros for those that are masked or not finite."""
    pixels = _finite(load_rgb(block[y], x))
    if keep is not None:
        return only(load(keep[y], x, pixels[0]) != 0, pixels)
    return pixels


@inline
def unpack(levels: Array) -> Any:
    """Load levels outside the loop that needs them."""
    return levels[0], levels[1], levels[2], levels[3], levels[4], levels[5], levels[6]


@by_types
def linear(values: Any, c: Any, levels: Any, terms: Any) -> Any:
    """Turn one channel's stored values into linear light."""
    if isinstance(terms, types.Array):
        return lambda values, c, levels, terms: take(terms[c], values)
    return lambda values, c, levels, terms: decode(
        (larger(cast(values, levels[0]), levels[c]) - levels[c]) * levels[c + 3], terms
    )


@inline
def read(block: Array, keep: Any, y: int, x: int, levels: Any, terms: Any) -> Any:
    """Load pixels in linear light, with zeros for those that are left out."""
    r, g, b = unclipped(stored(block, keep, y, x), levels[6])
    return linear(r, 0, levels, terms), linear(g, 1, levels, terms), linear(b, 2, levels, terms)


@kernel
def linearize(block: Array, keep: Any, levels: Array, curve: Any) -> Array:
    """Return a block's planes."""
    height, width, _ = block.shape
    planes = np.empty((3, height, width), levels.dtype)
    red, green, blue = planes[0], planes[1], planes[2]
    numbers, terms = unpack(levels), curve_terms(curve)
    for y in range(height):
        for x in range(0, width, lanes(block)):
            r, g, b = read(block, keep, y, x, numbers, terms)
            # What spills over the end of a row is overwritten by the next.
            store(red, y * width + x, r)
            store(green, y * width + x, g)
            store(blue, y * width + x, b)
    return planes
