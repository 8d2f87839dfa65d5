"""Kernels that filter and reduce planes of linear light."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .scalar import bits, larger, like, log2, power, whole_power


@inline
def _row_norm(row: Array, p: float, scratch: Array) -> float:
    """Return the p-norm of non-negative values, scaled by their maximum to stay in range."""
    zero = like(0, row[0])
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


@inline
def _tap(values: Array, step: int, taps: Array, k: int) -> Any:
    """Return a tap and the values it weighs. Past the end, weigh the last tap's values by 0."""
    last = min(k, taps.size - 1)
    return like(taps[last] if k == last else 0.0, values[0]), values[last * step :]


@inline
def _correlate(values: Array, step: int, taps: Array, out: Array) -> None:
    """Set ``out[x]`` to the sum of ``taps[k] * values[x + k * step]``, seven taps a pass."""
    for k in range(0, taps.size, 7):
        (ta, a), (tb, b) = _tap(values, step, taps, k), _tap(values, step, taps, k + 1)
        (tc, c), (td, d) = _tap(values, step, taps, k + 2), _tap(values, step, taps, k + 3)
        (te, e), (tf, f) = _tap(values, step, taps, k + 4), _tap(values, step, taps, k + 5)
        tg, g = _tap(values, step, taps, k + 6)
        for x in range(out.size):
            part = ta * a[x] + tb * b[x] + tc * c[x] + td * d[x] + te * e[x] + tf * f[x] + tg * g[x]
            out[x] = part if k == 0 else out[x] + part


@kernel
def separable(plane: Array, down: Array, across: Array, out: Array) -> Array:
    """Correlate a plane with taps down its columns, then along its rows, as far as `out` goes."""
    width = plane.shape[1]
    flat, row = plane.reshape(-1), np.empty(width, plane.dtype)
    for y in range(out.shape[0]):
        _correlate(flat[y * width :], width, down, row)
        _correlate(row, 1, across, out[y])
    return out


@kernel
def magnitudes(parts: Array, usable: Array, margin: int) -> Array:
    """Return the length of each pixel's (n, h, w) parts, or 0 if the pixel is left out.

    `usable` is larger than the parts by `margin` on every side. The first part is overwritten.
    """
    count, height, width = parts.shape
    for y in range(height):
        first, counts = parts[0, y], usable[y + margin, margin:]
        for x in range(width):
            first[x] *= first[x]
        for k in range(1, count):
            part = parts[k, y]
            for x in range(width):
                first[x] += part[x] * part[x]
        for x in range(width):
            first[x] = np.sqrt(first[x]) * counts[x]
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
                x = np.uintp(j * cell_width + k)
                reds, greens, blues = reds + red[x], greens + green[x], blues + blue[x]
                used += count[x]
            share = 1 / max(used, 1.0)
            means[0, i, j], means[1, i, j] = reds * share, greens * share
            means[2, i, j] = blues * share
    return means
