"""White balance for video and live cameras."""

from typing import Any

import numpy as np

from ._arrays import Array, to_numpy, unit_length
from ._frame import Frame
from ._image import Image, describe, take_description
from ._vetting import EmptyImageError
from .balance import apply_white_balance
from .balance._correction import Settings
from .estimate import estimate_with_confidence, find_method

__all__ = ["Balancer"]

_GRID = 32
_LEVELS = np.linspace(0.02, 0.98, 25)
_SMALLEST_CUT = 0.08
"""In log units, so about 8% of colour or contrast, over the frame."""
_CUT_OVER_MOTION = 4


def _signature(image: Image) -> Array | None:
    """Return quantiles of log chroma and of contrast: they change at a cut, but little in a pan."""
    height, width = image.pixels.shape[:2]
    grid = np.s_[:: max(height // _GRID, 1), :: max(width // _GRID, 1)]
    mask = None if image.mask is None else image.mask[grid]
    frame = Frame(image.holding(image.pixels[grid], mask).on_host())
    colours = frame.planes_with_highlights().reshape(3, -1)
    if not colours.any():
        return None
    first, green, last = np.log(colours / colours.mean() + 0.05)
    ordered = np.sort([first - green, last - green, green / 3])
    return np.asarray(ordered[:, (_LEVELS * green.size).astype(int)])


class Balancer:
    """Balance a stream of frames without flicker: call it on each in turn.

    The illuminant is a running mean, in which each estimate counts by its confidence. It starts
    afresh at a cut, or a sudden change of light. A frame with nothing to go on keeps the last one.

    Parameters
    ----------
    method : str
        As for `~colorconstancy.estimate_illuminant`.
    half_life : float
        After how many frames an estimate counts half as much.
    interval : int
        Estimate on every so many frames, and at each cut.
    **options
        As for `~colorconstancy.white_balance`. Pass ``channel_order="bgr"`` for OpenCV's frames.

    Attributes
    ----------
    illuminant : (3,) array
        What the last frame was balanced for.
    cut : bool
        Whether the last frame started afresh.

    Examples
    --------
    >>> from skimage.data import coffee
    >>> balance = cc.video.Balancer()
    >>> [balance(frame).shape for frame in (coffee(), coffee())]
    [(400, 600, 3), (400, 600, 3)]
    """

    def __init__(
        self, method: str = "fc4", *, half_life: float = 15, interval: int = 3, **options: Any
    ) -> None:
        if not (half_life > 0 and interval >= 1):
            raise ValueError(f"{half_life=} must be positive, and {interval=} at least 1.")
        self._applying = Settings.take_from(options)
        self._description = take_description(options)
        find_method(method, options)
        self._method, self._options = method, {**options, "on_empty": "raise"}
        self._decay, self._interval = 0.5 ** (1 / half_life), interval
        self.reset()

    def reset(self) -> None:
        """Forget all frames so far."""
        self.illuminant: Array = unit_length(np.ones(3))
        self.cut = False
        self._signature: Array | None = None
        self._motion, self._age = 0.0, 0
        self._latest, self._sums = np.zeros(4), np.zeros(4)  # Weighted log light, then weight.

    def __call__(self, frame: Any, *, out: Any = None) -> Any:
        """Return the next frame, balanced. `out` may be the frame itself."""
        image = describe(frame, **self._description)
        if image.batch_shape or image.is_lazy:
            raise ValueError("A Balancer takes one frame at a time, in memory.")
        self.cut = False
        if (signature := _signature(image)) is not None:
            self.cut = self._is_cut(signature)
            self._follow(image)
        return apply_white_balance(image, self.illuminant, out=out, **self._applying)

    def _is_cut(self, signature: Array) -> bool:
        previous, self._signature = self._signature, signature
        if previous is None:
            return True
        change = float(abs(signature - previous).mean(1).sum())
        threshold = max(_SMALLEST_CUT, _CUT_OVER_MOTION * self._motion)
        # Steady motion, or a flickering lamp, raises the bar.
        self._motion += 0.2 * (min(change, threshold) - self._motion)
        return change > threshold

    def _follow(self, image: Image) -> None:
        if self.cut:
            self._sums, self._age = np.zeros(4), 0
        if self._age % self._interval == 0:
            try:
                light, confidence = estimate_with_confidence(image, self._method, **self._options)
                weight = 1 if confidence is None else confidence**2  # One over its variance.
                self._latest = weight * np.append(np.log(to_numpy(light)), 1)
            except EmptyImageError:
                self._latest = np.zeros(4)
        self._age += 1
        if self._latest[3] > 0:
            self._sums = self._decay * self._sums + self._latest
            self.illuminant = unit_length(np.exp(self._sums[:3] / self._sums[3]))
