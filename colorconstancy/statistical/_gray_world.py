"""The Gray-World family, as one framework: a norm of the image or of its derivatives."""

import math
from typing import Any, Unpack

from .._arrays import ArrayOrTensor
from .._image import Image
from .._vetting import Options
from ._method import number, run
from ._minkowski import channel_norms
from ._ranking import channel_percentiles

_LARGEST_SIGMA = 256


def _framework(order: int, p: float, sigma: float | None) -> tuple[Any, Any, bool]:
    """Return what `run` needs to know of one member of the family."""
    p = number("p", p, 1, math.inf)
    sigma = None if sigma is None else number("sigma", sigma, 0, _LARGEST_SIGMA)

    def on_device(batch: Image) -> ArrayOrTensor:
        from . import _twin

        return _twin.channel_norms(batch, order, p, sigma)

    return lambda frame: channel_norms(frame, order, p, sigma), on_device, order > 0


_MEAN = _framework(0, 1, 0)


def gray_world(image: Any, **options: Unpack[Options]) -> ArrayOrTensor:
    """Estimate the illuminant as the mean colour.

    With a mask over a gray card, this is the card's colour.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.

    References
    ----------
    G. Buchsbaum, "A spatial processor model for object colour perception", 1980.

    Examples
    --------
    >>> cc.statistical.gray_world(np.array([[[0.1, 0.5, 0.4], [0.3, 0.3, 0.0]]])).round(3)
    array([0.408, 0.816, 0.408])
    """
    return run(image, *_MEAN, **options)


def white_patch(image: Any, *, percentile: float = 99, **options: Unpack[Options]) -> ArrayOrTensor:
    """Estimate the illuminant as a high percentile of each channel.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    percentile : float
        100 gives the textbook maximum, which on most JPEGs is just white.

    References
    ----------
    E. Land, "The retinex theory of color vision", 1977.
    """
    percentile = number("percentile", percentile, 0, 100)
    if percentile == 100:
        return run(image, *_framework(0, math.inf, 0), **options)

    def on_device(batch: Image) -> ArrayOrTensor:
        from . import _twin

        return _twin.channel_percentiles(batch, percentile)

    return run(image, lambda frame: channel_percentiles(frame, percentile), on_device, **options)


def shades_of_gray(image: Any, *, p: float = 6, **options: Unpack[Options]) -> ArrayOrTensor:
    """Estimate the illuminant as the p-norm of each channel.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    p : float
        From 1, which is Gray-World, to ``inf``, which is the maximum.

    References
    ----------
    G. Finlayson and E. Trezzi, "Shades of gray and colour constancy", 2004.
    """
    return run(image, *_framework(0, p, 0), **options)


def general_gray_world(
    image: Any, *, p: float = 6, sigma: float | None = None, **options: Unpack[Options]
) -> ArrayOrTensor:
    """Estimate the illuminant as the p-norm of each channel after Gaussian smoothing.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    p, sigma
        As for `gray_edge`. A `sigma` of 0 gives `shades_of_gray`.
    """
    return run(image, *_framework(0, p, sigma), **options)


def gray_edge(
    image: Any,
    *,
    order: int = 1,
    p: float = 1,
    sigma: float | None = None,
    **options: Unpack[Options],
) -> ArrayOrTensor:
    """Estimate the illuminant as the p-norm of each channel's Gaussian derivative.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    order : {1, 2}
        The derivative's size is ``sqrt(fx² + fy²)`` or ``sqrt(fxx² + 4 fxy² + fyy²)``.
    p : float
        From 1 to ``inf``.
    sigma : float, optional
        The Gaussian's standard deviation in pixels, up to 256. The default is a thousandth of the
        image's shorter side, but at least 1; from 2, averaging square cells does part of that
        smoothing, for speed. A border of about ``sigma + 1`` pixels is dropped.

    References
    ----------
    J. van de Weijer, T. Gevers and A. Gijsenij, "Edge-based color constancy", 2007.
    """
    if order not in (1, 2):
        raise ValueError(f"order={order!r} must be 1 or 2; order 0 is 'general_gray_world'.")
    return run(image, *_framework(int(order), p, sigma), **options)
