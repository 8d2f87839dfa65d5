"""Kernels that read the caller's pixels in their own dtype."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel, unless_none
from .scalar import bits, curve_terms, decode, float_width, larger, like


@inline
def _is_usable(r: Any, g: Any, b: Any, keep: Array | None, i: int, clip: Any) -> Any:
    usable = (r < clip) & (g < clip) & (b < clip)
    if float_width(r):
        floor = like(-np.inf, r)
        usable &= (r > floor) & (g > floor) & (b > floor)
    if keep is not None:
        usable &= keep[i] != 0
    return usable


@unless_none
def flat_keep(keep: Array, start: int, stop: int) -> Array:
    """Return the keep mask of a run of pixels."""
    return keep.reshape(-1)[start:stop]


@inline
def _linear(value: Any, c: int, levels: Any, terms: Any, table: Array | None) -> Any:
    if table is not None:
        return table[c, value]
    black = levels[c]
    return decode(larger(like(value, black) - black, like(0, black)) * levels[c + 3], terms)


@inline
def read(run: Array, keep: Any, i: int, levels: Any, terms: Any, table: Any) -> Any:
    """Return a pixel in linear light, or zeros if it is left out."""
    r, g, b = run[3 * i], run[3 * i + 1], run[3 * i + 2]
    clip, zero = levels[6], like(0, levels[6])
    usable = _is_usable(like(r, clip), like(g, clip), like(b, clip), keep, i, clip)
    red = _linear(r, 0, levels, terms, table)
    green = _linear(g, 1, levels, terms, table)
    blue = _linear(b, 2, levels, terms, table)
    return red if usable else zero, green if usable else zero, blue if usable else zero


@inline
def unpack(levels: Array) -> Any:
    """Load levels outside the loop that needs them."""
    return levels[0], levels[1], levels[2], levels[3], levels[4], levels[5], levels[6]


@kernel
def linearize(block: Array, keep: Any, levels: Array, curve: Any, table: Any) -> Array:
    """Return a block's planes. A (3, 256) table, if given, stands in for levels and curve."""
    height, width, _ = block.shape
    planes = np.empty((3, height * width), levels.dtype)
    red, green, blue = planes[0], planes[1], planes[2]
    run, kept = block.reshape(-1), flat_keep(keep, 0, height * width)
    numbers, terms = unpack(levels), curve_terms(curve)
    for i in range(height * width):
        red[i], green[i], blue[i] = read(run, kept, i, numbers, terms, table)
    return planes.reshape(3, height, width)


@inline
def _height(run: Array, keep: Any, i: int) -> Any:
    """Return a pixel's highest channel, or 0 if the pixel is masked or not finite."""
    r, g, b = run[3 * i], run[3 * i + 1], run[3 * i + 2]
    top, zero = larger(larger(larger(r, g), b), like(0, r)), like(0, r)
    if float_width(r):
        return top if _is_usable(r, g, b, keep, i, like(np.inf, r)) else zero
    if keep is not None:
        return top if keep[i] != 0 else zero
    return top


@kernel
def row_peaks(block: Array, keep: Any) -> Array:
    """Return the highest value in each row."""
    height, width, _ = block.shape
    peaks = np.empty(height, block.dtype)
    nought = like(0, block[0, 0, 0])
    nothing = bits(nought)
    # A maximum of floats does not vectorise, but one of their bits does.
    peak_bits = peaks.view(np.array(nothing).dtype)
    for y in range(height):
        run, kept = block[y].reshape(-1), flat_keep(keep, y * width, (y + 1) * width)
        peak = nothing
        if keep is None and not float_width(nought):
            for i in range(run.size):
                peak = max(peak, bits(run[i]))
        else:
            for i in range(width):
                peak = max(peak, bits(_height(run, kept, i)))
        peak_bits[y] = peak
    return peaks


@kernel
def find_plateau(block: Array, keep: Any, rows: Array, peak: float) -> int:
    """Look for 2x2 pixels at the peak, in each given row and the next.

    Returns 0 if there are none, 1 if they may be just a flat colour, and 2 if they are surely
    clipped: two channels share the peak, or the other channels vary beneath it.
    """
    height, width, _ = block.shape
    down, right = min(height - 1, 1), min(width - 1, 1)
    top = like(peak, block[0, 0, 0])
    found = 0
    for y in rows:
        upper, upper_kept = block[y].reshape(-1), flat_keep(keep, y * width, (y + 1) * width)
        z = y + down
        lower, lower_kept = block[z].reshape(-1), flat_keep(keep, z * width, (z + 1) * width)
        pairs = np.int32(0)
        for x in range(width):
            both = (_height(upper, upper_kept, x) == top) & (_height(lower, lower_kept, x) == top)
            pairs = np.int32(pairs + both)
        if pairs <= right:
            continue
        run = 0
        for x in range(width):
            both = (_height(upper, upper_kept, x) == top) & (_height(lower, lower_kept, x) == top)
            run = run + 1 if both else 0
            if run > right:
                found, peaked = 1, 0
                for c in range(3):
                    peaked += block[y, x, c] == top
                    if peaked > 1 or block[y, x - right, c] != block[z, x, c]:
                        return 2
    return found


@kernel
def copy_colours(source: Array, target: Array) -> None:
    """Copy the first three channels between (h, w, c) arrays of any strides."""
    for y in range(source.shape[0]):
        for x in range(source.shape[1]):
            r, g, b = source[y, x, 0], source[y, x, 1], source[y, x, 2]
            target[y, x, 0], target[y, x, 1], target[y, x, 2] = r, g, b


@kernel
def pad_colours(block: Array, padded: Array) -> None:
    """Copy a block to an array with a fourth channel."""
    source, target = block.reshape(-1), padded.reshape(-1)
    for i in range(source.size // 3):
        r, g, b = source[3 * i], source[3 * i + 1], source[3 * i + 2]
        target[4 * i], target[4 * i + 1], target[4 * i + 2], target[4 * i + 3] = r, g, b, 0


@kernel
def gather(pixels: Array, rows: Array, columns: Array) -> Array:
    """Return ``pixels[np.ix_(rows, columns)]``, several times faster."""
    picked = np.empty((rows.size, columns.size, pixels.shape[2]), pixels.dtype)
    for i in range(rows.size):
        row, target = pixels[rows[i]], picked[i]
        for j in range(columns.size):
            x = np.uintp(columns[j])
            target[j, 0], target[j, 1], target[j, 2] = row[x, 0], row[x, 1], row[x, 2]
            if pixels.shape[2] == 4:
                target[j, 3] = row[x, 3]
    return picked
