"""The kernel that fills the chroma vote's histograms."""

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .memory import load, store
from .vectors import Vector, lanes, like


@inline
def _add(counts: Array, cell: int, shares: Vector) -> None:
    at = cell * lanes(shares)
    store(counts, at, load(counts, at, shares) + shares)


@kernel
def share_among_bins(position: Array, weights: Array, side: int) -> Array:
    """Return (N, K, side * side) sums of (N, K, P) weights, spread over the four nearest bins.

    The (N, 2, P) positions are from 0 to `side` - 2. A register must hold a pixel's K weights.
    """
    images, kinds, pixels = weights.shape
    zeros = like(0, weights)
    counts = np.zeros((images, side * side, lanes(zeros)), weights.dtype)
    by_pixel = np.zeros((pixels, lanes(zeros)), weights.dtype)
    for n in range(images):
        for k in range(kinds):
            for p in range(pixels):
                by_pixel[p, k] = weights[n, k, p]
        own = counts[n]
        for p in range(pixels):
            y, x = position[n, 0, p], position[n, 1, p]
            if y >= 0 and x >= 0:  # Weights that overflow give NaN, which is no index.
                whole, cell = load(by_pixel, p * lanes(zeros), zeros), int(y) * side + int(x)
                lower, right = whole * (y - np.floor(y)), x - np.floor(x)
                for start, row in (cell, whole - lower), (cell + side, lower):
                    _add(own, start, row - row * right)
                    _add(own, start + 1, row * right)
    return counts.transpose(0, 2, 1)[:, :kinds]
