"""Work out from ICC profiles and EXIF what a file's pixels mean."""

import io
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import Array
from .._extras import require
from ..color import SRGB_TO_XYZ, XYZ_TO_CONES, srgb_to_linear
from ._picture import Picture

_ADOBE_GAMMA = 563 / 256
_ADOBE_TO_XYZ = np.array(
    [[0.57667, 0.18556, 0.18823], [0.29734, 0.62736, 0.07529], [0.02703, 0.07069, 0.99134]]
)
_ORIENTATION, _EXIF_IFD, _INTEROPERABILITY_IFD = 0x0112, 0x8769, 0xA005


def parse_exif(content: bytes | None) -> Any:
    """Return EXIF as Pillow's mapping."""
    exif = require("PIL.Image", "Reading image files").Exif()
    if content:
        exif.load(content)
    return exif


def interpret(picture: Picture, gamma: str | float | None = None) -> Picture:
    """Fill in a picture's orientation, encoding and primaries. `gamma` is what a PNG declares."""
    try:
        exif = parse_exif(picture.exif)
        orientation = exif.get(_ORIENTATION)
        has_index = _INTEROPERABILITY_IFD in exif.get_ifd(_EXIF_IFD)
        is_adobe = has_index and exif.get_ifd(_INTEROPERABILITY_IFD).get(1) == "R03"
    except (SyntaxError, ValueError, OSError):  # Viewers ignore damaged EXIF too. It is still kept.
        orientation, is_adobe = 1, False
    picture.orientation = orientation if orientation in range(1, 9) else 1
    if picture.icc:
        gamma, picture.rgb_to_xyz = _profile(picture.icc)
    elif is_adobe:  # Cameras mark Adobe RGB this way, and embed no profile.
        gamma, picture.rgb_to_xyz = _ADOBE_GAMMA, _ADOBE_TO_XYZ
    elif gamma is not None or picture.pixels.dtype == np.uint8:
        picture.rgb_to_xyz = SRGB_TO_XYZ
    if gamma is not None:
        picture.description["encoding"] = gamma
    return picture


@lru_cache(maxsize=16)
def _profile(icc: bytes) -> tuple[str | float, Array | None]:
    """Return the encoding that best fits a profile's grays, and its primaries if it has any."""
    cms, pillow = (require(f"PIL.{name}", "Reading image files") for name in ("ImageCms", "Image"))
    codes = np.arange(256, dtype=np.uint8)
    try:
        profile = cms.ImageCmsProfile(io.BytesIO(icc))
        ramp = pillow.fromarray(np.dstack([codes] * 3))
        as_srgb = np.asarray(cms.profileToProfile(ramp, profile, cms.createProfile("sRGB"), 1))
    except (OSError, cms.PyCMSError) as error:
        raise ValueError(f"Its ICC profile is damaged or is not for RGB ({error}).") from error
    grays = as_srgb[0, :, 1]
    encoding: str | float = "srgb"
    if abs(grays.astype(int) - codes).max() > 2:
        x, y = np.log(codes[48:] / 255), np.log(srgb_to_linear(grays[48:].clip(1) / 255))
        encoding = round(float(x @ y / (x @ x)), 2)
    columns = [getattr(profile.profile, f"{name}_colorant") for name in ("red", "green", "blue")]
    if None in columns:
        return encoding, None
    # Profiles hold primaries as adapted to D50. Take them to D65, where sRGB's white is.
    to_d50, cones = np.array([xyz for xyz, _ in columns]).T, np.array(XYZ_TO_CONES["bradford"])
    ratios = (cones @ SRGB_TO_XYZ.sum(1)) / (cones @ to_d50.sum(1))
    return encoding, np.linalg.solve(cones, ratios[:, None] * cones @ to_d50)
