"""Bright Pixels."""

from typing import Any, Unpack

import numpy as np

from .._arrays import Array, ArrayOrTensor
from .._frame import Frame
from .._vetting import Options
from ._method import number, run
from ._ranking import tails


def bright_pixels(image: Any, *, percent: float = 3, **options: Unpack[Options]) -> ArrayOrTensor:
    """Estimate the illuminant as the mean colour of the pixels with the highest R + G + B.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    percent : float
        The share of the usable pixels to keep.

    References
    ----------
    H. Joze, M. Drew, G. Finlayson and P. Rey, "The role of bright pixels in illumination
    estimation", 2012.
    """
    percent = number("percent", percent, 0.001, 100)

    def brightest(frame: Frame) -> Array:
        (tail,) = tails(frame, frame.reading(), np.ones((1, 3)), percent / 100)
        return tail.moments(percent)[0, 1:]

    return run(image, brightest, **options)
