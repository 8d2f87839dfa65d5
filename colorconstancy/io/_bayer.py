"""Sensor mosaics, binned to RGB without demosaicing."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from ..estimate import estimate_illuminant


def _sites(pattern: str | ArrayLike) -> Array:
    """Return a pattern's colours as 0 for red, 1 for green and 2 for blue."""
    if isinstance(pattern, str):
        sites = np.array(["RGB".find(letter) for letter in pattern.upper()])
        side = math.isqrt(sites.size)
        sites = sites.reshape(side, side) if side * side == sites.size else sites
    else:
        sites = np.where(np.equal(pattern, 3), 1, pattern)
    if sites.ndim != 2 or sites.shape[0] != sites.shape[1] or {*sites.flat} != {0, 1, 2}:
        raise ValueError(
            f"pattern={pattern!r} must be a square of R, G and B, such as 'RGGB' or rawpy's "
            "raw_pattern."
        )
    return sites


def bayer_to_rgb(
    mosaic: ArrayLike,
    pattern: str | ArrayLike,
    *,
    black_level: ArrayLike = 0,
    white_level: float | None = None,
) -> Array:
    """Average each cell of a mosaic into one pixel of linear camera RGB.

    Parameters
    ----------
    mosaic : (H, W) array
    pattern : str or (n, n) array
        The colours of the top left cell, row by row: letters such as ``"RGGB"``, or rawpy's
        ``raw_pattern``. Larger cells, such as X-Trans, work too.
    black_level : float, (3,) or (4,) array
        For all, for R, G and B, or as rawpy's ``black_level_per_channel``.
    white_level : float, optional
        A cell with any site at or above it is clipped. If none is, those at the maximum are,
        when four or more share it and others remain: sensors often saturate below their level.

    Returns
    -------
    (H // n, W // n, 3) float32 array
        Less the black level. Clipped cells are zero, which every method leaves out.

    Examples
    --------
    >>> cc.io.bayer_to_rgb([[600, 900], [940, 400]], "RGGB", black_level=100)
    array([[[500., 820., 300.]]], dtype=float32)
    """
    sites, mosaic = _sites(pattern), np.asarray(mosaic)
    side, black = len(sites), np.array(black_level, np.float32, ndmin=1)
    if mosaic.ndim != 2 or min(mosaic.shape) < side:
        raise ValueError(f"The mosaic has shape {mosaic.shape}; it must be (H, W), a cell or more.")
    if black.shape not in ((1,), (3,), (4,)):
        raise ValueError(f"black_level={black_level!r} must be one number, three or four.")
    if black.size == 4:
        black = np.array([black[0], (black[1] + black[3]) / 2, black[2]])
    height, width = (length // side for length in mosaic.shape)
    rgb, top = np.zeros((3, height, width), np.float32), np.zeros((height, width), mosaic.dtype)
    for (y, x), colour in np.ndenumerate(sites):
        values = mosaic[y : height * side : side, x : width * side : side]
        rgb[colour] += values
        np.fmax(top, values, out=top)
    rgb /= np.bincount(sites.ravel()).astype(np.float32)[:, None, None]
    rgb -= black[:, None, None]
    clipped = top >= (math.inf if white_level is None else white_level)
    at_peak = top == top.max()
    if not clipped.any() and 4 <= np.count_nonzero(at_peak) < top.size:
        clipped = at_peak
    rgb *= ~clipped
    return np.moveaxis(rgb.clip(0, out=rgb), 0, -1)


def estimate_bayer(
    mosaic: ArrayLike,
    pattern: str | ArrayLike,
    method: str = "fc4",
    *,
    black_level: ArrayLike = 0,
    white_level: float | None = None,
    **options: Any,
) -> Array:
    """Estimate a mosaic's illuminant, in camera RGB.

    This is `bayer_to_rgb` and then `~colorconstancy.estimate_illuminant`, so a `mask` has one value
    a cell. `~colorconstancy.color.illuminant_to_user_wb` makes the result ready for rawpy.
    """
    rgb = bayer_to_rgb(mosaic, pattern, black_level=black_level, white_level=white_level)
    return np.asarray(estimate_illuminant(rgb, method, white_level=math.inf, **options))
