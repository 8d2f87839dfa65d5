"""Stand-ins for the white balancers of ``cv2.xphoto``, with OpenCV's names and BGR order."""

from functools import reduce
from typing import Any

import numpy as np

from ._arrays import Array
from .balance import white_balance

__all__ = ["WhiteBalancer", "createGrayworldWB", "createLearningBasedWB", "createSimpleWB"]


class WhiteBalancer:
    """Any method behind OpenCV's ``balanceWhite``.

    `method` and `options` are as for `~colorconstancy.white_balance`. An image with nothing to go
    on comes back unchanged.

    Examples
    --------
    >>> bgr = np.full((2, 2, 3), (600, 1600, 1000), np.uint16)
    >>> cc.xphoto.WhiteBalancer("gray_world").balanceWhite(bgr)[0, 0]
    array([1600, 1600, 1600], dtype=uint16)
    """

    def __init__(self, method: str = "fc4", **options: Any) -> None:
        self._method = method
        self._options = {"channel_order": "bgr", "on_empty": "neutral", **options}
        self._saturation = 1.0

    def balanceWhite(self, src: Array, dst: Array | None = None) -> Array:
        """Return a balanced BGR or BGRA image, in `dst` if that is given."""
        options = dict(self._options)
        if self._saturation < 1:
            channels = src[..., 0], src[..., 1], src[..., 2]
            lowest, highest = (reduce(pick, channels) for pick in (np.minimum, np.maximum))
            plain = lowest >= highest * np.float32(1 - self._saturation)
            options["mask"] = np.logical_and(plain, options.get("mask", True))
        return np.asarray(white_balance(src, self._method, out=dst, **options))

    def setSaturationThreshold(self, val: float) -> None:
        """Leave out pixels whose (max - min) / max is above this, as GrayworldWB does."""
        self._saturation = val

    def getSaturationThreshold(self) -> float:
        """Return that threshold. The default, 1, leaves out none."""
        return self._saturation

    def setRangeMaxVal(self, val: int) -> None:
        """Set the white level, such as 4095 for 12-bit data."""
        self._options["white_level"] = val

    def setP(self, val: float) -> None:
        """Have ``"white_patch"`` pass over this percentage of the highest values."""
        self._options["percentile"] = 100 - val


def createGrayworldWB() -> WhiteBalancer:
    """Return a balancer for ``"gray_world"``."""
    return WhiteBalancer("gray_world")


def createSimpleWB() -> WhiteBalancer:
    """Return a balancer for ``"white_patch"``. Unlike OpenCV's, it does not stretch contrast."""
    return WhiteBalancer("white_patch")


def createLearningBasedWB(path_to_model: str = "") -> WhiteBalancer:
    """Return a balancer for ``"fc4"``, with the default weights or a file of ours."""
    return WhiteBalancer("fc4", weights=path_to_model or "default")
