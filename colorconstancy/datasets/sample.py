"""One labelled image."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._arrays import Array
from .._extras import require
from .._image import Description


@dataclass(frozen=True)
class Sample:
    """An image file, its true illuminant, and how to read it."""

    image: Path
    illuminant: tuple[float, ...]
    """Linear R, G and B, of unit length."""
    dataset: Path | None = None
    """The labels.csv that lists it."""
    camera: str | None = None
    fold: int | None = None
    black_level: float = 0
    white_level: float | None = None
    mask: Path | None = None
    """An image that is black where pixels must not be used."""

    def load(self) -> tuple[Array, Description]:
        """Return the RGB pixels, and the keywords that describe them to `estimate_illuminant`."""
        description = Description(black_level=self.black_level, white_level=self.white_level)
        if self.mask is not None:
            description["mask"] = np.atleast_3d(_decode(self.mask))[..., :3].any(axis=2)
        pixels = _decode(self.image)
        if pixels.ndim == 2:
            raise ValueError(f"{self.image} is grayscale; labelled images must be in colour.")
        cv2 = require("cv2", "Reading labelled images")
        to_rgb = cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB
        return cv2.cvtColor(pixels, to_rgb), description


def _decode(path: Path) -> Array:
    cv2 = require("cv2", "Reading labelled images")
    data = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
    if pixels is None:
        raise ValueError(f"{path} is not a readable PNG, TIFF or JPEG image.")
    return np.asarray(pixels)
