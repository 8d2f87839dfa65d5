"""Kernels that reduce planes of linear light."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import kernel
from .maths import power, whole_power
from .memory import load
from .vectors import fold, highest, lanes, larger, total, wide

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


@kernel
def cell_means(planes: Array, cell_height: int, cell_width: int) -> Any:
    """Shrink planes by averaging the usable pixels of each cell."""
    height, width = planes.shape[1] // cell_height, planes.shape[2] // cell_width
    means = np.empty((3, height, width), np.float32)
    sums = np.empty((4, planes.shape[2]), planes.dtype)
    red, green, blue, count = sums[0], sums[1], sums[2], sums[3]
    for i in range(height):
        sums[:] = 0
        for y in range(i * cell_height, (i + 1) * cell_height):
            r, g, b = planes[0, y], planes[1, y], planes[2, y]
            for x in range(r.size):
                red[x], green[x], blue[x] = red[x] + r[x], green[x] + g[x], blue[x] + b[x]
                count[x] += np.float32(r[x] + g[x] + b[x] > 0)
        for j in range(width):
            reds = greens = blues = used = 0.0
            for k in range(cell_width):
                at = np.uintp(j * cell_width + k)
                reds, greens, blues = reds + red[at], greens + green[at], blues + blue[at]
                used += count[at]
            share = 1 / max(used, 1.0)
            means[0, i, j], means[1, i, j] = reds * share, greens * share
            means[2, i, j] = blues * share
    return means
