"""JPEG files, written again with their own quantisation tables."""

from pathlib import Path

import numpy as np

from .._extras import require
from ._metadata import interpret
from ._picture import Picture, check_size, grayscale_error


def read(path: Path) -> Picture:
    """Read the main image of a JPEG file."""
    plugin = require("PIL.JpegImagePlugin", "Reading image files")
    with plugin.JpegImageFile(path) as file:
        check_size(*file.size)
        if file.mode == "L":
            raise grayscale_error()
        if file.mode != "RGB":
            raise ValueError(f"It is a {file.mode} image; convert it to RGB first.")
        info = file.info
        iptc = [content for marker, content in file.applist if marker == "APP13"]
        extras = {
            **{key: info[key] for key in ("xmp", "comment", "progressive") if key in info},
            "dpi": info["dpi"] if info.get("jfif_unit") in (1, 2) else (0, 0),
            "qtables": file.quantization,
            "subsampling": max(plugin.get_sampling(file), 0),
            "extra": b"".join(b"\xff\xed" + (len(part) + 2).to_bytes(2) + part for part in iptc),
        }
        icc, exif = info.get("icc_profile"), info.get("exif")
        return interpret(Picture(np.asarray(file), "jpeg", icc=icc, exif=exif, extras=extras))


def write(picture: Picture, path: Path) -> None:
    """Write 8-bit RGB, at quality 95 unless the picture came from a JPEG."""
    pixels = picture.pixels
    if pixels.dtype != np.uint8 or pixels.shape[2] != 3:
        raise ValueError("JPEG holds neither alpha nor more than 8 bits; write a PNG or a TIFF.")
    options = picture.extras if picture.format == "jpeg" else None
    require("PIL.Image", "Writing image files").fromarray(pixels).save(
        path,
        "JPEG",
        icc_profile=picture.icc,
        exif=picture.exif or b"",
        **(options or {"quality": 95, "subsampling": 0}),
    )
