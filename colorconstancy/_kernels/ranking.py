"""Kernels that rank pixels by a score without sorting or storing them.

A *key* is the bits of a non-negative float32 score, which order as the scores do; a pixel that is
left out has the key -1.
"""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import kernel
from .pixels import flat_keep
from .scalar import bits, like

LOW_BITS = 15
BUCKETS = 1 << 16


@kernel
def count_codes(block: Array, keep: Any, black: tuple[int, int, int], top: int) -> Array:
    """Return (3, 256) counts of the values of the uint8 pixels that are not left out."""
    flat, kept = block.reshape(-1), flat_keep(keep, 0, block.size // 3)
    counts = np.zeros((3, 256), np.int64)
    red, green, blue = counts[0], counts[1], counts[2]
    for i in range(flat.size // 3):
        r, g, b = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
        usable = max(r, g, b) <= top and (r > black[0] or g > black[1] or b > black[2])
        if keep is not None:
            usable &= kept[i] != 0
        if usable:
            red[r] += 1
            green[g] += 1
            blue[b] += 1
    return counts


@kernel
def keys(planes: Array, weights: Array) -> Array:
    """Return (k, n) keys that score each pixel by its product with each of (k, 3) weights."""
    r, g, b = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    result = np.empty((weights.shape[0], r.size), np.int32)
    for k in range(weights.shape[0]):
        row = result[k]
        wr, wg, wb = like(weights[k, 0], r[0]), like(weights[k, 1], r[0]), like(weights[k, 2], r[0])
        for i in range(r.size):
            key = bits(np.float32(wr * r[i] + wg * g[i] + wb * b[i]))
            row[i] = key if r[i] + g[i] + b[i] > 0 else np.int32(-1)
    return result


@kernel
def count_high_bits(keys: Array, counts: Array) -> None:
    """Add (k, n) keys to (k, BUCKETS) counts, by all but their `LOW_BITS`.

    Pixels that are left out fall in the last bucket, which no finite score reaches.
    """
    for k in range(keys.shape[0]):
        row, tally = keys[k], counts[k]
        for i in range(row.size):
            tally[np.uint16(row[i] >> LOW_BITS)] += 1


@kernel
def count_low_bits(keys: Array, bucket: int, counts: Array) -> None:
    """Count those of (n,) keys that lie in one bucket, by their `LOW_BITS`."""
    wanted = np.int32(bucket)
    for start in range(0, keys.size, 64):
        run = keys[start : start + 64]
        hits = np.int32(0)
        for i in range(run.size):
            hits = np.int32(hits + (np.int32(run[i] >> LOW_BITS) == wanted))
        if hits:
            for i in range(run.size):
                counts[np.uintp(run[i] & ((1 << LOW_BITS) - 1))] += run[i] >> LOW_BITS == bucket


@kernel
def tail_moments(planes: Array, keys: Array, edges: Array, shares: Array) -> Array:
    """Sum R, G, B and their six products over the pixels with keys outside two edges.

    Pixels exactly at an edge count by its share.
    """
    r, g, b = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    zero, one = like(0, r[0]), like(1, r[0])
    low, high = np.int32(edges[0]), np.int32(edges[1])
    low_share, high_share = like(shares[0], one), like(shares[1], one)
    moments = np.zeros(9)
    for start in range(0, r.size, 2048):
        stop = start + 2048
        reds, greens, blues, run = r[start:stop], g[start:stop], b[start:stop], keys[start:stop]
        sr = sg = sb = rr = gg = bb = rg = rb = gb = zero
        for i in range(run.size):
            weight = one if run[i] < low else low_share if run[i] == low else zero
            weight += one if run[i] > high else high_share if run[i] == high else zero
            x, y, z = reds[i], greens[i], blues[i]
            wx, wy, wz = weight * x, weight * y, weight * z
            sr, sg, sb = sr + wx, sg + wy, sb + wz
            rr, gg, bb = rr + wx * x, gg + wy * y, bb + wz * z
            rg, rb, gb = rg + wx * y, rb + wx * z, gb + wy * z
        for k, total in enumerate((sr, sg, sb, rr, gg, bb, rg, rb, gb)):
            moments[k] += total
    return moments
