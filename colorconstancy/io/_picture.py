"""The content of an image file."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._arrays import Array
from .._frame import Frame
from .._image import Description, describe
from ..balance import apply_white_balance
from ..color import SRGB_TO_XYZ, linear_to_srgb

MAX_PIXELS = 500_000_000
"""Files with more pixels are refused, from their header."""

type Region = Sequence[int]


def check_size(width: int, height: int) -> None:
    """Refuse an image past `MAX_PIXELS`."""
    if width * height > MAX_PIXELS:
        raise ValueError(f"It has {width} x {height} pixels, and the limit is {MAX_PIXELS:,}.")


def grayscale_error() -> ValueError:
    """Return the error for a file with one channel."""
    return ValueError("It is a grayscale image, which has no colour to correct.")


@dataclass(eq=False)
class Picture:
    """A file's pixels, what they mean, and the metadata to write with them."""

    pixels: Array = field(repr=False)
    """(H, W, 3 or 4) RGB as stored, not turned by `orientation`."""
    format: str
    """``"jpeg"``, ``"png"``, ``"tiff"``, or ``"raw"`` for a binned mosaic in camera RGB."""
    description: Description = field(default_factory=Description)
    """The keywords that describe the pixels to `~colorconstancy.estimate_illuminant`."""
    rgb_to_xyz: Array | None = field(default=None, repr=False)
    """The primaries, where they are known."""
    orientation: int = 1
    """As EXIF numbers it."""
    icc: bytes | None = field(default=None, repr=False)
    exif: bytes | None = field(default=None, repr=False)
    extras: Any = field(default=None, repr=False)
    """What only a file of the same format can hold, such as JPEG's quality."""
    binning: int = 1
    """How many of the sensor's pixels a side each of `pixels` stands for."""

    def upright(self, array: Array) -> Array:
        """Return a view of the pixels, or of a mask of them, turned as a viewer shows them."""
        array = array.swapaxes(0, 1) if self.orientation in (5, 6, 7, 8) else array
        array = array[::-1] if self.orientation in (3, 4, 7, 8) else array
        return array[:, ::-1] if self.orientation in (2, 3, 6, 7) else array

    def mask(self, roi: Region, margin: float = 0) -> Array:
        """Return the mask of a region: x, y, width and height in the picture as a viewer shows it.

        `margin` widens it on every side by that share of its size.
        """
        mask = np.zeros(self.pixels.shape[:2], bool)
        rows, columns = (side * self.binning for side in self.upright(mask).shape)
        if len(roi) != 4:
            raise ValueError(f"roi={roi} must be x, y, width and height.")
        x, y, width, height = map(operator.index, roi)
        if not (0 <= x < x + width <= columns and 0 <= y < y + height <= rows):
            raise ValueError(f"roi={tuple(roi)} does not lie within the {columns} x {rows} pixels.")

        def span(start: int, length: int) -> slice:
            low, high = max(start - margin * length, 0), start + (1 + margin) * length
            return slice(int(low // self.binning), int(-(-high // self.binning)))

        self.upright(mask)[span(y, height), span(x, width)] = True
        return mask

    def balanced(self, illuminant: Any, **options: Any) -> "Picture":
        """Return a copy without a cast. `options` are `~colorconstancy.apply_white_balance`'s."""
        options = {**self.description, **options}
        return replace(self, pixels=apply_white_balance(self.pixels, illuminant, **options))

    def preview(self, size: int = 480) -> Array:
        """Return a small, upright uint8 sRGB copy, for looking at."""
        step = -(-max(self.pixels.shape[:2]) // (2 * size))
        small = np.ascontiguousarray(self.pixels[::step, ::step, :3])
        unmasked: dict[str, Any] = {**self.description, "mask": None}
        image = describe(small, **unmasked)
        linear = np.moveaxis(Frame(image).planes_with_highlights(), 0, -1)
        if image.curve is None:
            # A 16-bit photo without a profile is at least as likely as a linear frame.
            is_linear = self.format == "raw" or "encoding" in self.description
            linear = linear / max(np.percentile(linear, 99.5), 1e-9)
            if not is_linear:
                return self.upright(np.rint(255 * linear.clip(0, 1)).astype(np.uint8))
        if self.rgb_to_xyz is not None and self.format != "raw":
            linear = linear @ np.linalg.solve(SRGB_TO_XYZ, self.rgb_to_xyz).T
        return self.upright(np.rint(255 * linear_to_srgb(linear.clip(0, 1))).astype(np.uint8))
