"""Camera raw files, through rawpy."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._extras import require
from ..balance._correction import Settings
from ..color import SRGB_TO_XYZ, illuminant_to_gains
from ._bayer import bayer_to_rgb
from ._picture import Picture, check_size, grayscale_error

_KINDS = "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srw"
SUFFIXES = tuple(f".{kind}" for kind in _KINDS.split())
_FLIP_TO_ORIENTATION = dict(enumerate((1, 2, 4, 3, 5, 8, 6, 7)))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    rawpy = require("rawpy", "Reading raw files")
    try:
        with path.open("rb") as file, rawpy.RawPy() as raw:
            raw.open_buffer(file)
            check_size(raw.sizes.raw_width, raw.sizes.raw_height)
            yield raw
    except rawpy.LibRawError as error:
        raise ValueError(f"It is not a raw file that LibRaw can read ({error}).") from error


@dataclass(eq=False)
class RawPicture(Picture):
    """A binned mosaic, whose `extras` is the file to develop."""

    def balanced(self, illuminant: Any, *, bits: int = 8, **options: Any) -> Picture:
        """Develop the full picture, upright and in sRGB.

        Of the options only `strength` has a meaning here: 0 is the camera's daylight setting.
        """
        strength = Settings(strength=options.get("strength", 1.0)).strength
        with _opened(self.extras) as raw:
            daylight = np.array(raw.daylight_whitebalance[:3])
            daylight = daylight / daylight[1] if daylight.all() else np.ones(3)
            gains = illuminant_to_gains(illuminant) ** strength * daylight ** (1 - strength)
            pixels = raw.postprocess(user_wb=[*gains, 1], gamma=(2.4, 12.92), output_bps=bits)
        return Picture(pixels, "tiff", {"encoding": "srgb"}, SRGB_TO_XYZ)


def read(path: Path) -> Picture:
    """Read a raw file as linear camera RGB, less its black level and its clipped pixels."""
    with _opened(path) as raw:
        if raw.num_colors == 1:
            raise grayscale_error()
        if raw.color_desc != b"RGBG":
            raise ValueError(f"Its sensor's colours are {raw.color_desc.decode()}, not RGB.")
        values, black = raw.raw_image_visible, raw.black_level_per_channel
        white = min(filter(None, [raw.white_level, *(raw.camera_white_level_per_channel or [])]))
        if values.ndim == 2:
            side = len(raw.raw_pattern)
            pattern = raw.raw_colors_visible[:side, :side]
            pixels = bayer_to_rgb(values, pattern, black_level=black, white_level=white)
        else:
            side, colours = 1, values[..., :3]
            pixels = (colours - np.float32(black[:3])).clip(0) * (colours < white).all(2)[..., None]
        return RawPicture(
            pixels,
            "raw",
            {"white_level": math.inf},
            _primaries(raw, is_dng=path.suffix.lower() == ".dng"),
            _FLIP_TO_ORIENTATION.get(raw.sizes.flip, 1),
            extras=path,
            binning=side,
        )


def _primaries(raw: Any, is_dng: bool) -> Array | None:
    """Return the camera's daylight matrix to XYZ: a DNG's own, or the one in LibRaw's table."""
    if is_dng and raw.color_matrix.any():
        return np.asarray(SRGB_TO_XYZ @ raw.color_matrix[:, :3] * raw.daylight_whitebalance[:3])
    to_camera = raw.rgb_xyz_matrix[:3].astype(float)
    return np.linalg.inv(to_camera) if np.linalg.det(to_camera) else None
