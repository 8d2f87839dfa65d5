"""What to do to linear pixels, worked out once for both the CPU kernels and their torch twin."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._arrays import ArrayOrTensor, floats_like
from .._image import Image
from ..color import SRGB_TO_XYZ, XYZ_TO_CONES, Curve, Normalization, rgb_order, unchecked_gains

type Adaptation = Literal["diagonal", "bradford", "cat16"]


@dataclass(slots=True)
class Settings:
    """The options of `apply_white_balance`."""

    normalization: Normalization = "green"
    adaptation: Adaptation = "diagonal"
    strength: float = 1.0
    clip: bool = True

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Remove, check and return those of some options that are settings."""
        taken = {name: options.pop(name) for name in cls.__annotations__.keys() & options}
        cls(**taken)
        return taken

    def __post_init__(self) -> None:
        if self.adaptation != "diagonal" and self.adaptation not in XYZ_TO_CONES:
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
            XYZ_TO_CONES[self.adaptation] @ SRGB_TO_XYZ[:, rgb_order(image.channel_order)]
        )
        there, back = (floats_like(m, light) for m in (rgb_to_cones, np.linalg.inv(rgb_to_cones)))
        ratios = (there.sum(-1) / ((1 / gains) @ there.T)) ** self.strength
        matrix = back @ (ratios[..., None] * there)
        return matrix.sum(-1), matrix


def spans(curve: Curve | None, black: tuple[float, ...], full_scale: float) -> tuple[float, ...]:
    """Return the (3,) stored values, above black, that linear light counts as 1."""
    return tuple(full_scale - level if curve else 1.0 for level in black)


def in_linear_light(
    level: ArrayOrTensor, black: ArrayOrTensor, span: ArrayOrTensor, curve: Curve | None
) -> ArrayOrTensor:
    """Return what a stored value stands for in each channel."""
    return curve.decode((level - black) / span) if curve else (level - black) / span
