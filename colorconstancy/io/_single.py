"""Estimate or balance one file."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array, positive_triples, unit_length
from .._files import PathLike, naming, refuse_existing
from .._image import take_description
from ..balance._correction import Settings
from ..color import illuminant_to_gains, illuminant_to_temperature
from ..estimate import estimate_with_confidence
from ._formats import format_of, read, write
from ._picture import Picture, Region


@dataclass(frozen=True, eq=False)
class Result:
    """The light found in a file."""

    file: Path
    illuminant: Array
    """Unit length, in the file's own linear RGB: the camera's, for a raw file."""
    confidence: float | None = None
    """FC4's; see `~colorconstancy.fc4.Analysis`."""
    rgb_to_xyz: Array | None = field(default=None, repr=False)
    is_raw: bool = False
    output: Path | None = None
    """The balanced file, if one was written."""
    previews: tuple[Array, Array] | None = field(default=None, repr=False)
    """Small pictures before and after, if they were asked for."""

    @property
    def gains(self) -> Array:
        """The channel gains that remove the cast, green's being 1."""
        return np.asarray(illuminant_to_gains(self.illuminant))

    @property
    def temperature(self) -> tuple[float, float] | None:
        """Kelvin and tint, where the primaries are known and the light is near the black body."""
        if self.rgb_to_xyz is None:
            return None
        kelvin, tint = illuminant_to_temperature(self.illuminant, rgb_to_xyz=self.rgb_to_xyz)
        return None if math.isnan(kelvin) else (float(kelvin), float(tint))


def _read(path: Path, options: dict[str, Any]) -> Picture:
    """Read a file, and move any options that describe its pixels into its description."""
    picture = read(path)
    described = take_description(options)
    if picture.format == "raw" and described.keys() - {"mask"}:
        raise ValueError(f"A raw file states its own levels; leave out {', '.join(described)}.")
    picture.description.update(described)  # type: ignore[typeddict-item]
    return picture


def _measure(
    picture: Picture, method: str, roi: Region | None, options: dict[str, Any]
) -> tuple[Array, float | None]:
    options = {**picture.description, **options}
    if roi is not None:
        options["mask"] = np.logical_and(picture.mask(roi), options.get("mask", True))
    return estimate_with_confidence(picture.pixels, method, **options)


def _carry_over(reference: Result, picture: Picture) -> Array:
    """Express the light of another file in this picture's RGB."""
    if reference.is_raw != (picture.format == "raw"):
        raise ValueError(
            f"Of it and the reference {reference.file}, only one is a raw file, so their lights "
            "do not compare."
        )
    theirs, ours = reference.rgb_to_xyz, picture.rgb_to_xyz
    if theirs is None or ours is None or np.array_equal(theirs, ours):
        return reference.illuminant
    return np.asarray(np.linalg.solve(ours, theirs @ reference.illuminant))


def estimate(
    path: PathLike, method: str = "fc4", *, roi: Region | None = None, **options: Any
) -> Result:
    """Estimate the illuminant of a file.

    Parameters
    ----------
    path : path
        Anything that `read` takes.
    method, **options
        As for `~colorconstancy.estimate_illuminant`. The file's profile gives the `encoding`.
    roi : (x, y, width, height), optional
        Look only here, in the picture as a viewer shows it. For a gray card, use ``"gray_world"``.
    """
    path = Path(path)
    with naming(path):
        picture = _read(path, options)
        light, confidence = _measure(picture, method, roi, options)
    return Result(path, light, confidence, picture.rgb_to_xyz, picture.format == "raw")


def balance(
    path: PathLike,
    output: PathLike,
    method: str = "fc4",
    *,
    illuminant: Any = None,
    roi: Region | None = None,
    overwrite: bool = False,
    previews: bool = False,
    **options: Any,
) -> Result:
    """Write a balanced copy of a file, with its bit depth, alpha, metadata and JPEG quality.

    A raw file is developed: to 8 bits for a JPEG, and otherwise to 16.

    Parameters
    ----------
    path, method, roi
        As for `estimate`.
    output : path
        Its suffix chooses the format.
    illuminant : (3,) array or Result, optional
        Remove this light instead of estimating one. A `Result`, such as that of a gray card in
        another file, is converted to this file's primaries.
    overwrite : bool
        Replace `output` if it exists.
    previews : bool
        Fill in `Result.previews`.
    **options
        As for `~colorconstancy.white_balance`.
    """
    path, output = Path(path), Path(output)
    if not overwrite:
        refuse_existing(output)
    with naming(path):
        picture = _read(path, options)
        applying, confidence = Settings.take_from(options), None
        if illuminant is None:
            light, confidence = _measure(picture, method, roi, options)
        elif options or roi is not None:
            raise TypeError(f"{next(iter(options), 'roi')} has no use when illuminant is given.")
        else:
            light = (
                _carry_over(illuminant, picture) if isinstance(illuminant, Result) else illuminant
            )
            light = unit_length(positive_triples(light, "illuminant"))
        if is_raw := picture.format == "raw":
            applying["bits"] = 8 if format_of(output) == "jpeg" else 16
        balanced = picture.balanced(light, **applying)
    # A file with a misleading suffix stays what it was.
    kept = picture.format if format_of(output) == format_of(path) else None
    write(balanced, output, format=kept, overwrite=overwrite)
    small = (picture.preview(), balanced.preview()) if previews else None
    return Result(path, light, confidence, picture.rgb_to_xyz, is_raw, output, small)
