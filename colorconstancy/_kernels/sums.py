"""Kernels that sum each channel of the caller's pixels, for Gray-World and Shades-of-Gray."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .pixels import flat_keep, read, unpack
from .runs import RUN, by_lane, byte_of, is_below
from .scalar import curve_terms, float_width, larger, like, unsigned_bits, whole_power

_LANES = 3 * RUN
_RUNS_A_TOTAL = 256
"""So many fit lanes twice as wide as uint8, and lose little precision in float32."""
CLIPPED = -(1 << 56)
"""Marks a value in the table of `table_sums` whose pixel is left out."""


@inline
def _drain(lanes: Array, totals: Any) -> Any:
    red, green, blue = totals
    for i in range(_LANES // 3):
        red, green, blue = red + lanes[3 * i], green + lanes[3 * i + 1], blue + lanes[3 * i + 2]
    for i in range(_LANES):
        lanes[i] = 0
    return red, green, blue


@inline
def _term(value: Any, black: Any, scale: Any, p: int) -> Any:
    if float_width(scale):
        return whole_power(larger(like(value, scale) - black, like(0, scale)) * scale, p)
    return like(like(larger(value, black) - black, value), scale)


@inline
def _add(run: Array, blacks: Array, scale: Any, p: int, clip: Any, lanes: Array, row: int) -> Any:
    """Write a row of lanes plus a run to the other row. Return whether all its pixels count."""
    if run.size < _LANES:
        return False
    highest, old, new = unsigned_bits(like(0, run[0])), lanes[row], lanes[1 - row]
    for i in range(_LANES):
        highest = max(highest, unsigned_bits(run[i]))
        new[i] = old[i] + _term(run[i], blacks[i], scale, p)
    return is_below(highest, clip, run[0])


@kernel
def integer_sums(block: Array, keep: Any, black: tuple[int, int, int], top: int, wide: Any) -> Any:
    """Sum each channel above its black level, exactly, over the pixels no higher than `top`.

    `wide` is a zero of twice the pixels' width.
    """
    flat, lanes = block.reshape(-1), np.full((2, _LANES), wide)
    zero, highest, blacks = like(0, flat[0]), like(top, flat[0]), by_lane(black, flat)
    r0, g0, b0 = blacks[0], blacks[1], blacks[2]
    totals, row = (0, 0, 0), 0
    for number, start in enumerate(range(0, flat.size // 3, RUN)):
        run, kept = flat[3 * start : 3 * (start + RUN)], flat_keep(keep, start, start + RUN)
        if keep is None and _add(run, blacks, wide, 1, top + 1, lanes, row):
            row = 1 - row
        else:
            reds = greens = blues = like(0, wide)
            for i in range(run.size // 3):
                r, g, b = run[3 * i], run[3 * i + 1], run[3 * i + 2]
                usable = larger(larger(r, g), b) <= highest
                if keep is not None:
                    usable &= kept[i] != 0
                reds = like(reds + (like(larger(r, r0) - r0, r) if usable else zero), wide)
                greens = like(greens + (like(larger(g, g0) - g0, g) if usable else zero), wide)
                blues = like(blues + (like(larger(b, b0) - b0, b) if usable else zero), wide)
            totals = totals[0] + reds, totals[1] + greens, totals[2] + blues
        if (number + 1) % _RUNS_A_TOTAL == 0:
            totals = _drain(lanes[row], totals)
    return _drain(lanes[row], totals)


@kernel
def power_sums(block: Array, keep: Any, levels: Array, curve: Any, table: Any, degree: Any) -> Any:
    """Sum each channel's linear values to a whole power, without storing them.

    The power is the length of the tuple `degree`, which makes it a compile-time constant.
    """
    flat, lanes = block.reshape(-1), np.zeros((2, _LANES), levels.dtype)
    numbers, terms, p = unpack(levels), curve_terms(curve), len(degree)
    blacks, scale, clip = by_lane(levels, levels), levels[3], levels[6]
    totals, row = (0.0, 0.0, 0.0), 0
    for number, start in enumerate(range(0, flat.size // 3, RUN)):
        run, kept = flat[3 * start : 3 * (start + RUN)], flat_keep(keep, start, start + RUN)
        if (
            keep is None
            and curve is None
            and table is None
            and _add(run, blacks, scale, p, clip, lanes, row)
        ):
            row = 1 - row
        else:
            reds = greens = blues = like(0, scale)
            for i in range(run.size // 3):
                r, g, b = read(run, kept, i, numbers, terms, table)
                reds += whole_power(r, p)
                greens += whole_power(g, p)
                blues += whole_power(b, p)
            totals = totals[0] + reds, totals[1] + greens, totals[2] + blues
        if (number + 1) % _RUNS_A_TOTAL == 0:
            totals = _drain(lanes[row], totals)
    return _drain(lanes[row], totals)


@inline
def _add_pixels(flat: Array, start: int, stop: int, table: Array, totals: Any) -> Any:
    red, green, blue = totals
    for i in range(start, stop):
        r, g, b = table[0, flat[3 * i]], table[1, flat[3 * i + 1]], table[2, flat[3 * i + 2]]
        if (r | g | b) >= 0:
            red, green, blue = red + r, green + g, blue + b
    return red, green, blue


@kernel
def table_sums(block: Array, keep: None, table: Array) -> Any:
    """Sum the entries of a (3, 256) int64 table for uint8 pixels, four pixels at a time."""
    flat = block.reshape(-1)
    groups = flat.size // 12
    words, totals = flat[: 12 * groups].view(np.uint32), (0, 0, 0)
    red, green, blue = table[0], table[1], table[2]
    for i in range(groups):
        x, y, z = words[3 * i], words[3 * i + 1], words[3 * i + 2]
        r = red[byte_of(x, 0)] + red[byte_of(x, 3)] + red[byte_of(y, 2)] + red[byte_of(z, 1)]
        g = (
            green[byte_of(x, 1)]
            + green[byte_of(y, 0)]
            + green[byte_of(y, 3)]
            + green[byte_of(z, 2)]
        )
        b = blue[byte_of(x, 2)] + blue[byte_of(y, 1)] + blue[byte_of(z, 0)] + blue[byte_of(z, 3)]
        if (r | g | b) >= 0:
            totals = totals[0] + r, totals[1] + g, totals[2] + b
        else:
            totals = _add_pixels(flat, 4 * i, 4 * i + 4, table, totals)
    return _add_pixels(flat, 4 * groups, flat.size // 3, table, totals)
