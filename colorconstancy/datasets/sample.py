"""One labelled image."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._arrays import Array
from .._extras import require
from .._image import Description
from ..io import Picture, read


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

    @property
    def dataset_name(self) -> str:
        """The name of its labels file, or of that file's folder if it is just labels.csv."""
        if self.dataset is None:
            return "images"
        is_plain = self.dataset.name == "labels.csv"
        return self.dataset.absolute().parent.name if is_plain else self.dataset.stem

    def load(self) -> tuple[Array, Description]:
        """Return the RGB pixels, and the keywords that describe them to `estimate_illuminant`."""
        picture = read_labelled(self.image, self.black_level, self.white_level)
        if self.mask is not None:
            with require("PIL.Image", "Reading masks").open(self.mask) as mask:
                shades = mask.convert("RGB") if mask.mode in ("P", "RGBA", "LA") else mask
                picture.description["mask"] = np.atleast_3d(shades).any(axis=2)
        return picture.pixels, picture.description


def read_labelled(path: Path, black_level: float, white_level: float | None) -> Picture:
    """Read a frame with some levels, unless it is a raw file and has its own.

    More than 8 bits is linear whatever a file says, since converters tag linear frames as sRGB.
    """
    picture = read(path)
    if picture.format != "raw":
        if picture.pixels.dtype != np.uint8:
            picture.description.pop("encoding", None)
        picture.description["black_level"] = black_level
        if white_level is not None:
            picture.description["white_level"] = white_level
    return picture
