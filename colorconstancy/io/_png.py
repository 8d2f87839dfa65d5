"""PNG files, at their own bit depth and with their own chunks."""

import io
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._extras import require
from ._metadata import interpret
from ._picture import Picture, check_size, grayscale_error

_KEPT = (b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"eXIf", b"pHYs", b"tEXt", b"zTXt", b"iTXt")
_AFTER_HEADER = 33
_EXIF_PREFIX = b"Exif\0\0"


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the name and data of the chunks that still hold once the pixels have changed."""
    start = _AFTER_HEADER
    while (name := content[start + 4 : start + 8]) not in (b"IEND", b""):
        stop = start + 8 + int.from_bytes(content[start : start + 4])
        if name in _KEPT:
            yield name, content[start + 8 : stop]
        start = stop + 4


def read(path: Path) -> Picture:
    """Read a PNG file. A palette becomes RGB, and any transparency alpha."""
    content = path.read_bytes()
    with require("PIL.PngImagePlugin", "Reading image files").PngImageFile(
        io.BytesIO(content)
    ) as file:
        check_size(*file.size)
        if content[25] in (0, 4):
            raise grayscale_error()
        if file.is_animated:
            raise ValueError("It is animated, and all but its first frame would be lost.")
        info = file.info
    # Pillow would cut 16 bits to 8.
    pixels = require("imagecodecs", "Reading image files").png_decode(content)
    chunks = list(_chunks(content))
    exif = dict(chunks).get(b"eXIf")
    exif = exif and _EXIF_PREFIX + exif.removeprefix(_EXIF_PREFIX)
    picture = Picture(pixels, "png", icc=info.get("icc_profile"), exif=exif, extras=chunks)
    return interpret(picture, "srgb" if "srgb" in info else _encoding(info.get("gamma")))


def _encoding(gamma: float | None) -> str | float | None:
    if not gamma:
        return None
    # Writers declare 1/2.2 to mean sRGB.
    return "srgb" if abs(1 / gamma - 2.2) < 0.03 else round(1 / gamma, 3)


def write(picture: Picture, path: Path) -> None:
    """Write 8 or 16 bits."""
    if picture.pixels.dtype not in (np.uint8, np.uint16):
        raise ValueError(f"PNG does not hold {picture.pixels.dtype} pixels; write a TIFF.")
    chunks = picture.extras if picture.format == "png" else None
    if chunks is None:
        chunks = [(b"iCCP", b"ICC\0\0" + zlib.compress(picture.icc))] if picture.icc else []
        chunks += [(b"eXIf", picture.exif.removeprefix(_EXIF_PREFIX))] if picture.exif else []
    encode = require("imagecodecs", "Writing image files").png_encode
    content = memoryview(encode(np.ascontiguousarray(picture.pixels), level=2, filter=32))
    with path.open("wb") as file:
        file.write(content[:_AFTER_HEADER])
        for name, data in chunks:
            file.write(len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4))
        file.write(content[_AFTER_HEADER:])
