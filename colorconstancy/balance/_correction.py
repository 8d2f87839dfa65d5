"""What to do to linear pixels, worked out once for both the CPU kernels and their torch twin."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from .._arrays import ArrayOrTensor, floats_like, namespace
from .._image import Image
from ..color import SRGB_TO_XYZ, Normalization, rgb_order, unchecked_gains

Adaptation: TypeAlias = Literal["diagonal", "bradford", "cat16"]

_XYZ_TO_CONES = {
    "bradford": [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]],
    "cat16": [
        [0.401288, 0.650173, -0.051461],
        [-0.250268, 1.204414, 0.045854],
        [-0.002079, 0.048952, 0.953127],
    ],
}
_KNEE = 0.8
"""The share of the clip level, in linear light, from which highlights are protected."""


@dataclass(slots=True)
class Settings:
    """The options of `apply_white_balance`."""

    normalization: Normalization
    adaptation: Adaptation
    strength: float
    clip: bool

    def __post_init__(self) -> None:
        if self.adaptation != "diagonal" and self.adaptation not in _XYZ_TO_CONES:
            raise ValueError(
                f"adaptation={self.adaptation!r} is unknown; use 'diagonal', 'bradford' or 'cat16'."
            )
        if not (isinstance(self.strength, float | Real) and 0 <= self.strength <= 1):
            raise ValueError(f"strength={self.strength!r} must be a number from 0 to 1.")

    def correction(
        self, light: ArrayOrTensor, image: Image
    ) -> tuple[ArrayOrTensor, ArrayOrTensor | None]:
        """Return the (..., 3) gains that white gets, and the (..., 3, 3) matrix if there is one."""
        gains = unchecked_gains(light, self.normalization, image.channel_order)
        if self.adaptation == "diagonal":
            return gains if self.strength == 1 else gains**self.strength, None
        rgb_to_cones = (
            _XYZ_TO_CONES[self.adaptation] @ SRGB_TO_XYZ[:, rgb_order(image.channel_order)]
        )
        there, back = (floats_like(m, light) for m in (rgb_to_cones, np.linalg.inv(rgb_to_cones)))
        ratios = (there.sum(-1) / ((1 / gains) @ there.T)) ** self.strength
        matrix = back @ (ratios[..., None] * there)
        return matrix.sum(-1), matrix


def spans(image: Image) -> ArrayOrTensor:
    """Return the (3,) stored values, above black, that linear light counts as 1."""
    return np.subtract(image.full_scale, image.black) if image.curve else np.ones(3)


def highlight_guards(
    image: Image, gains: ArrayOrTensor, clip_level: ArrayOrTensor, ceiling: ArrayOrTensor
) -> tuple[ArrayOrTensor, ArrayOrTensor, ArrayOrTensor]:
    """Return where each channel's protection starts, its slope, and the gain that it ends at.

    A clipped channel is brighter than it reads, so a gain below the others' would tint it. Toward
    the clip level its gain therefore rises, just enough for blown white to come out neutral.
    """
    xp = namespace(gains)
    black, span = floats_like(image.black, gains), floats_like(spans(image), gains)
    clipped, top = (clip_level - black) / span, (ceiling - black) / span
    if image.curve:
        clipped, top = image.curve.decode(clipped), image.curve.decode(top)
    white = xp.minimum(xp.amax(clipped * gains, -1)[..., None], top)
    return _KNEE * clipped, 1 / ((1 - _KNEE) * clipped), white / clipped
