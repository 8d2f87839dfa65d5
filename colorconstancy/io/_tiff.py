"""TIFF files, at their own bit depth and with their own tags."""

from pathlib import Path
from typing import Any

import numpy as np

from .._extras import require
from ._metadata import interpret, parse_exif
from ._picture import Picture, check_size, grayscale_error

# Names, dates, orientation, resolution, XMP, IPTC, copyright, and the EXIF and GPS directories.
_KEPT = (269, 270, 271, 272, 274, 282, 283, 296, 305, 306, 315, 700, 33432, 33723, 34665, 34853)
_GRAY, _RGB, _PALETTE, _YCBCR = (0, 1), 2, 3, 6
_JPEG = 7
_ICC, _STRIP_OFFSETS, _EXTRA_SAMPLES = 34675, 273, 338
_UNASSOCIATED_ALPHA = 2


def read(path: Path) -> Picture:
    """Read a TIFF file of one page."""
    with require("tifffile", "Reading image files").TiffFile(path) as file:
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength * page.imagedepth)
        if any(not other.is_reduced for other in file.pages[1:]):
            raise ValueError("It has several pages, and all but the first would be lost.")
        if page.photometric in _GRAY and page.samplesperpixel < 3:
            raise grayscale_error()
        decodes_to_rgb = page.photometric == _YCBCR and page.compression == _JPEG
        is_rgb = page.photometric in (*_GRAY, _RGB) or decodes_to_rgb
        if not (page.photometric == _PALETTE or (is_rgb and page.samplesperpixel <= 4)):
            raise ValueError("It is neither RGB nor RGBA; convert it to one of those first.")
        pixels = page.asarray(maxworkers=1)
        if page.photometric == _PALETTE:
            pixels = (page.colormap.T >> 8).astype(np.uint8)[pixels]
        elif page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        alpha = tuple(map(int, page.extrasamples))
        picture = Picture(pixels, "tiff", icc=page.iccprofile, exif=_tags(path), extras=alpha)
        if page.photometric != _PALETTE and pixels.dtype.kind != "f":
            bits = np.max(page.bitspersample) - (pixels.dtype.kind == "i")
            if pixels.dtype not in (np.uint8, np.uint16) or bits not in (8, 16):
                picture.description["white_level"] = 2 ** int(bits) - 1
    return interpret(picture)


def _pruned(tags: Any) -> Any:
    for tag in {*tags} - {*_KEPT}:
        del tags[tag]
    return tags


def _tags(path: Path) -> bytes:
    """Return the tags that still hold once the pixels have changed, as EXIF."""
    with path.open("rb") as file:
        tags = parse_exif(None)
        tags.load_from_fp(file)
        return bytes(_pruned(tags).tobytes())


def write(picture: Picture, path: Path) -> None:
    """Write one uncompressed strip.

    EXIF is itself a TIFF directory, so Pillow's EXIF writer makes the header. No TIFF library
    keeps both 16-bit colour and the EXIF directories.
    """
    tags, pixels = _pruned(parse_exif(picture.exif)), picture.pixels
    height, width, channels = pixels.shape
    if pixels.nbytes >= 0xFF000000:
        raise ValueError("Its pixels take over 4 GB, the limit for writing TIFF.")
    bits, kind = (8 * pixels.itemsize,) * channels, ("uif".index(pixels.dtype.kind) + 1,) * channels
    tags.update({256: width, 257: height, 258: bits, 259: 1, 262: _RGB, 277: channels, 339: kind})
    tags.update(
        {278: height, 279: pixels.nbytes, _STRIP_OFFSETS: 0}
    )  # Pillow adds the header's size.
    if channels == 4:
        tags[_EXTRA_SAMPLES] = (picture.format == "tiff" and picture.extras) or _UNASSOCIATED_ALPHA
    if picture.icc:
        tags[_ICC] = picture.icc
    tags.endian = "<"
    with path.open("wb") as file:
        file.write(tags.tobytes().removeprefix(b"Exif\0\0"))
        file.write(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data)
