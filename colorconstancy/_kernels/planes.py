"""Kernels that filter and reduce planes of linear light."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .scalar import bits, larger, like, log2, power, weighted_sum, whole_power


@inline
def _row_norm(row: Array, p: float, scratch: Array) -> float:
    """Return the p-norm of non-negative values, scaled by their maximum to stay in range."""
    zero = like(0, row[0])
    if p == 1:
        total = zero
        for x in range(row.size):
            total += row[x]
        return float(total)
    highest = bits(zero)
    for x in range(row.size):
        highest = max(highest, bits(row[x]))
    scratch.view(np.array(highest).dtype)[0] = highest
    peak = scratch[0]
    if peak < 1e-36 or p == np.inf:
        return float(peak)
    scale, total = like(1, peak) / peak, zero
    if p < 16 and p == int(p):
        whole = int(p)
        for x in range(row.size):
            total += whole_power(row[x] * scale, whole)
    else:
        exponent = like(p, peak)
        for x in range(row.size):
            total += power(row[x] / peak, exponent)
    return float(peak) * float(total) ** (1 / p)


@kernel
def row_norms(rows: Array, p: float) -> Array:
    """Return the p-norm of each row of a non-negative (n, w) array."""
    norms, scratch = np.empty(rows.shape[0]), np.empty(1, rows.dtype)
    for y in range(rows.shape[0]):
        norms[y] = _row_norm(rows[y], p, scratch)
    return norms


@kernel
def usable_pixels(planes: Array) -> Array:
    """Return a plane of 1 where a pixel is usable and 0 where it is left out."""
    usable = np.empty(planes.shape[1:], planes.dtype)
    flat, r, g, b = usable.reshape(-1), planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    for i in range(flat.size):
        flat[i] = r[i] + g[i] + b[i] > 0
    return usable


@kernel
def differences(plane: Array, usable: Array, step: int) -> Array:
    """Subtract each pixel from the one `step` further in memory; 0 if either is left out."""
    result = np.empty_like(plane)
    flat, here, here_usable = result.reshape(-1), plane.reshape(-1), usable.reshape(-1)
    there, there_usable = here[step:], here_usable[step:]
    for i in range(there.size):
        flat[i] = (there[i] - here[i]) * (here_usable[i] * there_usable[i])
    flat[there.size :] = 0
    return result


@kernel
def correlate(plane: Array, axis: int, taps: Any, offset: int, out: Array) -> None:
    """Correlate a plane with a tuple of taps along an axis, as far as `out` goes.

    A filter too long for one tuple is added up from parts, each with the `offset` of its first tap.
    """
    height, width = out.shape
    values, step = plane.reshape(-1), 1 if axis else plane.shape[1]
    rows = 1 if width == plane.shape[1] else height
    targets = out.reshape(rows, -1)
    for y in range(rows):
        start, target = y * plane.shape[1] + offset * step, targets[y]
        if offset:
            for x in range(target.size):
                target[x] += weighted_sum(taps, values, start + x, step)
        else:
            for x in range(target.size):
                target[x] = weighted_sum(taps, values, start + x, step)


@kernel
def magnitudes(parts: Array, usable: Array, margin: int) -> Array:
    """Return the length of each pixel's one to three parts, or 0 if the pixel is left out.

    `usable` is larger than the parts by `margin` on every side. The first part is overwritten.
    """
    count, height, width = parts.shape
    for y in range(height):
        first, counts = parts[0, y], usable[y + margin, margin:]
        second, last = parts[min(count - 1, 1), y], parts[count - 1, y]
        if count == 1:
            for x in range(width):
                first[x] = abs(first[x]) * counts[x]
        else:
            third = like(count == 3, first[0])
            for x in range(width):
                squares = first[x] * first[x] + second[x] * second[x] + third * last[x] * last[x]
                first[x] = np.sqrt(squares) * counts[x]
    return parts[0]


@kernel
def log_shares(planes: Array) -> Array:
    """Return the natural logarithms of R / (R + G + B) and B / (R + G + B)."""
    shares = np.empty((2, planes.shape[1], planes.shape[2]), planes.dtype)
    r, g, b = planes[0].ravel(), planes[1].ravel(), planes[2].ravel()
    red, blue = shares[0].ravel(), shares[1].ravel()
    tiny, ln2 = like(1e-12, r[0]), like(0.6931471805599453, r[0])
    for i in range(r.size):
        scale = like(1, tiny) / larger(r[i] + g[i] + b[i], tiny)
        red[i] = ln2 * log2(larger(r[i] * scale, tiny))
        blue[i] = ln2 * log2(larger(b[i] * scale, tiny))
    return shares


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
                count[x] += like(r[x] + g[x] + b[x] > 0, r[x])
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
