"""The Grayness Index."""

import math
import threading
from typing import Any, Unpack

import numpy as np

from .._arrays import Array, ArrayOrTensor
from .._blocks import working_dtype
from .._frame import Frame
from .._kernels.grayness import MARGIN, candidates
from .._vetting import Options
from ._gaussian import derivative
from ._method import number, run
from ._minkowski import pixel_norms
from ._tiles import map_tiles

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


def _grayest_mean(frame: Frame, percent: float) -> Array:
    peak = float(np.max(pixel_norms(frame, math.inf)))
    wanted = max(int(frame.height * frame.width * percent / 100), _FEWEST_PIXELS)
    gradient = derivative(1, 0.5).packed(working_dtype(frame.dtype))
    found: list[Array] = []  # Each holds rows of index, y, x, R, G and B.
    bound, count, lock = math.inf, 0, threading.Lock()

    def best() -> Array:
        pixels = np.concatenate(found, axis=1)
        if pixels.shape[1] > wanted:
            pixels = pixels[:, pixels[0] <= np.partition(pixels[0], wanted - 1)[wanted - 1]]
        if pixels.shape[1] > wanted:  # Position breaks ties, whichever thread came first.
            pixels = pixels[:, np.lexsort(pixels[2::-1])[:wanted]]
        return pixels

    def offer(planes: Array, top: int, left: int) -> None:
        nonlocal bound, count
        pixels = candidates(planes, peak, gradient, bound)
        pixels[1:3] += [[top], [left]]
        with lock:
            found.append(pixels)
            count += pixels.shape[1]
            if count > 2 * wanted:
                found[:] = [best()]
                bound, count = float(found[0][0].max()), wanted

    map_tiles(frame, range(frame.height), range(frame.width), MARGIN, offer)
    pixels = best()
    return np.asarray(pixels[3:, (pixels[1] * frame.width + pixels[2]).argsort()].sum(axis=1))
