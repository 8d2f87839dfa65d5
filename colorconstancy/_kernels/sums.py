"""Kernels that sum each channel of the caller's pixels, for Gray-World and Shades-of-Gray."""

from typing import Any

import numpy as np
from numba import types

from .._arrays import Array
from .jit import by_types, inline, kernel
from .maths import curve_terms, power, whole_power
from .pixels import linear, only, stored, top_of, unclipped, unpack
from .survey import find_plateau
from .vectors import cast, flags, fold, highest, is_float, lanes, larger, like, total, view

_STEPS_A_TOTAL = 128
"""So many pairs of bytes fit 16 bits, and so many floats lose little precision."""


@by_types
def _raise(x: Any, p: Any) -> Any:
    if isinstance(p, types.Float):
        return lambda x, p: fold(power(x, p))
    if is_float(x):
        return lambda x, p: fold(whole_power(x, len(p)))
    if len(p) > 1:
        return lambda x, p: fold(whole_power(cast(x, np.float32), len(p)))
    return lambda x, p: x


@by_types
def _term(values: Any, c: Any, levels: Any, terms: Any, p: Any) -> Any:
    """Return one register that adds up to the sum of some values' powers."""
    if is_float(levels):
        return lambda values, c, levels, terms, p: _raise(linear(values, c, levels, terms), p)
    bits = values.dtype.bitwidth
    twice, low = np.dtype(f"uint{2 * bits}").type, 2**bits - 1

    def unscaled(values: Any, c: Any, levels: Any, terms: Any, p: Any) -> Any:
        pairs = view(larger(values, levels[c]) - levels[c], twice)
        return _raise(pairs & low, p) + _raise(pairs >> bits, p)

    return unscaled


@inline
def _terms(pixels: Any, levels: Any, terms: Any, p: Any) -> Any:
    r, g, b = pixels
    return (
        _term(r, 0, levels, terms, p),
        _term(g, 1, levels, terms, p),
        _term(b, 2, levels, terms, p),
    )


@inline
def _plus(a: Any, b: Any) -> Any:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def _totals(vectors: Any) -> Any:
    return total(vectors[0]), total(vectors[1]), total(vectors[2])


@inline
def _in_float64(vectors: Any) -> Any:
    r, g, b = vectors
    return fold(cast(r, np.float64)), fold(cast(g, np.float64)), fold(cast(b, np.float64))


@kernel
def power_sums(block: Array, keep: Any, levels: Array, curve: Any, p: Any, down: Any) -> Any:
    """Sum each channel's linear values to a power, over the usable and the topmost pixels apart.

    A whole power goes as the length of a tuple, which makes it a compile-time constant. Levels of
    the pixels' own integer dtype skip the scaling: first powers are then exact, and those up to the
    seventh fit float32.

    If `down` is None, no pixel is topmost. Otherwise the clip level is not yet known: the topmost
    are those at the block's highest value, and a third result is that of `survey`.
    """
    height, width, _ = block.shape
    numbers, terms, span = unpack(levels), curve_terms(curve), _STEPS_A_TOTAL * lanes(block)
    peak, peaks = like(0, block), np.empty(height, block.dtype)
    zeros = _terms((peak, peak, peak), numbers, terms, p)
    usable, topmost = (0.0, 0.0, 0.0), _in_float64(zeros)
    for y in range(height):
        row_peak = like(0, block)
        for start in range(0, width, span):
            sums = zeros
            for x in range(start, min(start + span, width), lanes(block)):
                pixels = stored(block, keep, y, x)
                if down is None:
                    pixels = unclipped(pixels, numbers[6])
                else:
                    top = top_of(pixels)
                    row_peak = larger(row_peak, top)
                    if flags(top >= peak):
                        if flags(top > peak):
                            usable, topmost = _plus(usable, _totals(topmost)), _in_float64(zeros)
                            peak = like(highest(top), peak)
                        tied = _terms(only(top == peak, pixels), numbers, terms, p)
                        topmost, pixels = (
                            _plus(topmost, _in_float64(tied)),
                            only(top < peak, pixels),
                        )
                sums = _plus(sums, _terms(pixels, numbers, terms, p))
            usable = _plus(usable, _totals(sums))
        if down is not None:
            peaks[y] = highest(row_peak)
    return (
        usable,
        _totals(topmost),
        (0.0, 0) if down is None else find_plateau(block, keep, peaks, down),
    )


@kernel
def maxima(block: Array, keep: Any, levels: Array, curve: Any) -> Any:
    """Return each channel's highest usable value, in linear light."""
    numbers, terms = unpack(levels), curve_terms(curve)
    red = green = blue = like(0, block)
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = unclipped(stored(block, keep, y, x), numbers[6])
            red, green, blue = larger(red, r), larger(green, g), larger(blue, b)
    r, g, b = (
        linear(red, 0, numbers, terms),
        linear(green, 1, numbers, terms),
        linear(blue, 2, numbers, terms),
    )
    return highest(r), highest(g), highest(b)
