"""Cheng's PCA of the darkest and brightest pixels."""

from typing import Any, Unpack

import numpy as np

from .._arrays import Array, ArrayOrTensor
from .._frame import Frame
from .._vetting import Options
from ._method import number, run
from ._minkowski import pixel_norms
from ._ranking import tails


def pca(image: Any, *, percent: float = 3.5, **options: Unpack[Options]) -> ArrayOrTensor:
    """Estimate the illuminant as the main direction of the darkest and brightest pixels.

    Pixels are ranked by their projection on the mean colour, and are not centred.

    Parameters
    ----------
    image, **options
        As for `~colorconstancy.estimate_illuminant`, as is the result.
    percent : float
        The share of the usable pixels to keep at each end.

    References
    ----------
    D. Cheng, D. Prasad and M. Brown, "Illuminant estimation for color constancy: why
    spatial-domain methods work and the role of the color distribution", 2014.
    """
    percent = number("percent", percent, 0.001, 50)

    def main_direction(frame: Frame) -> Array:
        mean = np.asarray(pixel_norms(frame, 1.0), dtype=np.float64)
        if not mean.all():
            return mean
        ends = tails(frame, frame.reading(), np.outer([1, -1], mean / mean.max()), percent / 100)
        products = np.sum([tail.moments(percent)[1:, 1:] for tail in ends], axis=0)
        return np.abs(np.linalg.eigh(products).eigenvectors[:, -1])

    return run(image, main_direction, **options)
