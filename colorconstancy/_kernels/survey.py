"""Kernels that find out what a block holds: its signal, its peak, and any plateau there."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .pixels import read, stored, top_of, unpack
from .vectors import flags, highest, lanes, larger, like


@kernel
def channels_with_signal(block: Array, keep: Any, levels: Array) -> tuple[bool, bool, bool]:
    """Return which channels rise above black in some pixel that is not left out."""
    red = green = blue = 0
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = read(block, keep, y, x, unpack(levels), None)
            red, green, blue = red | flags(r > 0), green | flags(g > 0), blue | flags(b > 0)
        if red and green and blue:
            break
    return red != 0, green != 0, blue != 0


@kernel
def row_peaks(block: Array, keep: Any) -> Array:
    """Return the highest value in each row, or 0."""
    peaks = np.empty(block.shape[0], block.dtype)
    for y in range(block.shape[0]):
        peak = like(0, block)
        for x in range(0, block.shape[1], lanes(block)):
            peak = larger(peak, top_of(stored(block, keep, y, x)))
        peaks[y] = highest(peak)
    return peaks


@inline
def find_plateau(block: Array, keep: Any, peaks: Array, down: int) -> tuple[float, int]:
    """Return the highest of the `row_peaks`, and whether 2x2 pixels share it.

    That is 0 if none do, 1 if they may be just a flat colour, and 2 if they are surely clipped: two
    channels share the peak, or the other channels vary beneath it. `down` is 1, or 0 in a frame
    of one row.
    """
    height, width, _ = block.shape
    peak, right, found = max(peaks), min(width - 1, 1), 0
    if peak == 0:
        return 0.0, 0
    for y in range(height - down):
        if peaks[y] != peak or peaks[y + down] != peak:
            continue
        for x in range(0, width, lanes(block)):
            first = stored(block, keep, y, x)
            square = top_of(first) == peak
            if not flags(square):
                continue
            r, g, b = stored(block, keep, y, x + right)
            below, last = stored(block, keep, y + down, x), stored(block, keep, y + down, x + right)
            square &= (top_of((r, g, b)) == peak) & (top_of(below) == peak) & (top_of(last) == peak)
            shared = ((r == peak) & (larger(g, b) == peak)) | ((g == peak) & (b == peak))
            varied = (first[0] != last[0]) | (first[1] != last[1]) | (first[2] != last[2])
            if flags(square & (shared | varied)):
                return np.float64(peak), 2
            found |= flags(square) != 0
    return np.float64(peak), found


@kernel
def survey(block: Array, keep: Any, down: int) -> tuple[float, int]:
    """Do `find_plateau` for a block whose peaks are not known."""
    return find_plateau(block, keep, row_peaks(block, keep), down)
