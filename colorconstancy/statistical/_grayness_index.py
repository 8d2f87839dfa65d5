"""The Grayness Index."""

import math
import threading
from typing import Any, Unpack

import numpy as np

from .._arrays import Array, ArrayOrTensor
from .._frame import Frame
from .._kernels import planes as kernels
from .._vetting import Options
from ._gaussian import derivative
from ._method import number, run
from ._minkowski import pixel_norms
from ._tiles import magnitude, map_tiles, separable

_BOX = np.full(7, 1 / 7)
_GRADIENT = derivative(1, 0.5)
_INNER = 3 + _GRADIENT.radius
_MARGIN = _INNER + 3
_FEWEST_PIXELS = 32


def grayness_index(
    image: Any, *, percent: float = 0.1, **options: Unpack[Options]
) -> ArrayOrTensor:
    """Estimate the illuminant as the mean of the pixels most likely to be gray.

    On a gray surface, shading changes all channels alike, so their shares of the sum stay flat.
    The authors' thresholds are taken relative to the brightest usable value, which makes the
    estimate independent of exposure.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    percent : float
        The share of all pixels to keep, though never fewer than 32.

    References
    ----------
    Y. Qian, J.-K. Kämäräinen, J. Nikkanen and J. Matas, "On finding gray pixels", 2019.
    """
    percent = number("percent", percent, 0.001, 100)
    return run(image, lambda frame: _grayest_mean(frame, percent), None, True, **options)


def _blur(planes: Array) -> Array:
    blurred = np.empty((len(planes), planes.shape[1] - 6, planes.shape[2] - 6), planes.dtype)
    for plane, out in zip(planes, blurred, strict=True):
        separable(plane, _BOX, _BOX, out)
    return blurred


def _index(planes: Array, peak: float) -> Array:
    """Return a tile's index, which is infinite where a pixel is no candidate."""
    blurred = _blur(planes)
    usable = kernels.usable_pixels(planes[:, 3:-3, 3:-3].copy())
    red, green, blue = planes[:, _INNER:-_INNER, _INNER:-_INNER]
    rejected = (red + green + blue <= 0.0315 * peak) | (red >= 0.95 * peak)
    rejected |= (green >= 0.95 * peak) | (blue >= 0.95 * peak)
    flat = ~rejected
    for plane in blurred:
        if flat.any():  # One channel's contrast usually settles it.
            flat &= magnitude(plane, usable, _GRADIENT) <= 1e-4 * peak
    rejected |= flat
    reds, blues = (magnitude(share, usable, _GRADIENT) for share in kernels.log_shares(blurred))
    index = np.sqrt(reds * reds + blues * blues)
    # Blurring a high index into its neighbours keeps the choice clear of rejected pixels.
    index = _blur(np.maximum(index, rejected)[None])[0]
    index[rejected[3:-3, 3:-3]] = np.inf
    return index


def _grayest_mean(frame: Frame, percent: float) -> Array:
    peak = float(np.max(pixel_norms(frame, math.inf)))
    wanted = max(int(frame.height * frame.width * percent / 100), _FEWEST_PIXELS)
    found: list[Array] = []  # Each holds rows of index, position, R, G and B.
    bound, count, lock = np.finfo(np.float32).max, 0, threading.Lock()

    def best() -> Array:
        pixels = np.concatenate(found, axis=1)
        if pixels.shape[1] > wanted:
            pixels = pixels[:, pixels[0] <= np.partition(pixels[0], wanted - 1)[wanted - 1]]
        if pixels.shape[1] > wanted:  # Position breaks ties, whichever thread came first.
            pixels = pixels[:, np.lexsort(pixels[1::-1])[:wanted]]
        return pixels

    def offer(planes: Array, top: int, left: int) -> None:
        nonlocal bound, count
        index = _index(planes, peak)
        y, x = np.divmod(np.flatnonzero(index <= bound), index.shape[1])
        position = (y + top) * frame.width + x + left
        pixels = np.vstack([index[y, x], position, planes[:, y + _MARGIN, x + _MARGIN]])
        with lock:
            found.append(pixels)
            count += pixels.shape[1]
            if count > 2 * wanted:
                found[:] = [best()]
                bound, count = found[0][0].max(), wanted

    map_tiles(frame, range(frame.height), range(frame.width), _MARGIN, offer)
    pixels = best()
    return np.asarray(pixels[2:, pixels[1].argsort()].sum(axis=1))
