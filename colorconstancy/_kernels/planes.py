"""Kernels that reduce planes of linear light."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .maths import power, whole_power
from .memory import load, store
from .vectors import cast, fold, highest, lanes, larger, like, total, where, wide

_VALUES_A_TOTAL = 4096
"""So many lose little precision in float32."""


@kernel
def norm(values: Array, p: float) -> float:
    """Return the p-norm of a contiguous array of non-negative values."""
    zeros = peaks = wide(values)
    peak = 1.0
    if p != 1:  # Scale by the maximum, to keep powers in range.
        for i in range(0, values.size, lanes(zeros)):
            peaks = larger(peaks, load(values, i, zeros))
        peak = highest(peaks)
        if peak < 1e-36 or p == np.inf:
            return peak
    result, whole = 0.0, int(p) if p < 16 and p == int(p) else 0
    for start in range(0, values.size, _VALUES_A_TOTAL):
        sums = fold(zeros)
        for i in range(start, min(start + _VALUES_A_TOTAL, values.size), lanes(zeros)):
            x = load(values, i, zeros)
            if p == 1:
                sums += fold(x)
            else:
                sums += fold(whole_power(x * (1 / peak), whole) if whole else power(x / peak, p))
        result += total(sums)
    return peak * result ** (1 / p)


@inline
def _sum_runs(row: Array, length: int) -> None:
    """Overwrite the start of a row with the sums of its consecutive runs."""
    zeros = wide(row)
    for x in range(0, row.size, lanes(zeros)):
        sums = zeros
        for k in range(length):
            sums += load(row, x + k, zeros)
        store(row, x, sums)
    for j in range(row.size // length):
        row[np.uintp(j)] = row[np.uintp(j * length)]


@kernel
def cell_means(planes: Array, side: int) -> Any:
    """Shrink planes by averaging the usable pixels of each square cell.

    Sums in float64 give cells of one colour equal float32 means, whatever they leave out.
    """
    height, width = planes.shape[1] // side, planes.shape[2] // side
    means, sums = np.empty((3, height, width), np.float32), np.empty((4, planes.shape[2]))
    zeros = cast(like(0, means), sums)
    for i in range(height):
        for x in range(0, planes.shape[2], lanes(zeros)):
            red = green = blue = used = zeros
            for y in range(i * side, (i + 1) * side):
                r, g = load(planes[0, y], x, zeros), load(planes[1, y], x, zeros)
                b = load(planes[2, y], x, zeros)
                red, green, blue = red + cast(r, sums), green + cast(g, sums), blue + cast(b, sums)
                used += cast(where(r + g + b > 0, like(1, r), 0), sums)
            store(sums[0], x, red)
            store(sums[1], x, green)
            store(sums[2], x, blue)
            store(sums[3], x, used)
        for c in range(4):
            _sum_runs(sums[c], side)
        for x in range(0, width, lanes(zeros)):
            share = 1 / larger(load(sums[3], x, zeros), 1)
            for c in range(3):
                store(means[c, i], x, cast(load(sums[c], x, zeros) * share, means))
    return means
