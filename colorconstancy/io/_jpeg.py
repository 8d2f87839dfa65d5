"""JPEG files, written again with their own quantisation tables."""

import io
from pathlib import Path

import numpy as np

from .._blocks import to_block
from .._extras import require
from .._kernels.layouts import to_rgba
from ._metadata import interpret
from ._picture import Picture, check_size, grayscale_error

_END = b"\xff\xd9"


def read(path: Path) -> Picture:
    """Read the main image of a JPEG file."""
    plugin = require("PIL.JpegImagePlugin", "Reading image files")
    content = path.read_bytes()
    with plugin.JpegImageFile(stream := io.BytesIO(content)) as file:
        check_size(*file.size)
        if file.mode == "L":
            raise grayscale_error()
        if file.mode != "RGB":
            raise ValueError(f"It is a {file.mode} image; convert it to RGB first.")
        if content.find(_END, stream.tell()) < 0:  # libjpeg would fill the rest with gray.
            raise EOFError("its pixels have no end marker")
        info = file.info
        iptc = [segment for marker, segment in file.applist if marker == "APP13"]
        extras = {
            **{key: info[key] for key in ("xmp", "comment", "progressive") if key in info},
            "dpi": info["dpi"] if info.get("jfif_unit") in (1, 2) else (0, 0),
            "qtables": file.quantization,
            "subsampling": max(plugin.get_sampling(file), 0),
            "extra": b"".join(b"\xff\xed" + (len(part) + 2).to_bytes(2) + part for part in iptc),
        }
    # Pillow's conversions to and from arrays cost as much as the codec itself.
    pixels = require("imagecodecs", "Reading image files").jpeg8_decode(content)
    icc, exif = info.get("icc_profile"), info.get("exif")
    return interpret(Picture(pixels, "jpeg", icc=icc, exif=exif, extras=extras))


def write(picture: Picture, path: Path) -> None:
    """Write 8-bit RGB, at quality 95 unless the picture came from a JPEG."""
    pixels = picture.pixels
    if pixels.dtype != np.uint8 or pixels.shape[2] != 3:
        raise ValueError("JPEG holds neither alpha nor more than 8 bits; write a PNG or a TIFF.")
    options = picture.extras if picture.format == "jpeg" else None
    size, padded = pixels.shape[1::-1], np.empty((*pixels.shape[:2], 4), np.uint8)
    to_rgba(to_block(pixels)[0], None, padded)
    require("PIL.Image", "Writing image files").frombuffer(
        "RGBX", size, padded, "raw", "RGBX", 0, 1
    ).save(
        path,
        "JPEG",
        icc_profile=picture.icc,
        exif=picture.exif or b"",
        **(options or {"quality": 95, "subsampling": 0}),
    )
