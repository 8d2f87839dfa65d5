"""Choose the reader or writer for a file."""

from pathlib import Path

from .._files import PathLike, naming, replacing
from . import _jpeg, _png, _raw, _tiff
from ._picture import Picture

_MODULES = {"jpeg": _jpeg, "png": _png, "tiff": _tiff}
_SIGNATURES = {"jpeg": (b"\xff\xd8",), "png": (b"\x89PNG",), "tiff": (b"II*", b"MM\0", b"II+")}
SUFFIXES = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "jpeg"),
    **dict.fromkeys((".tif", ".tiff"), "tiff"),
    ".png": "png",
    **dict.fromkeys(_raw.SUFFIXES, "raw"),
}


def format_of(path: Path) -> str | None:
    """Return the format that a file's name stands for."""
    return SUFFIXES.get(path.suffix.lower())


def read(path: PathLike) -> Picture:
    """Read a JPEG, PNG or TIFF file by its content, or a camera raw file by its suffix.

    Raises
    ------
    ValueError
        Naming the file, if it is damaged, grayscale, past `MAX_PIXELS` or of another format.
    """
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(4)
    found = [name for name, signatures in _SIGNATURES.items() if start.startswith(signatures)]
    with naming(path):
        try:
            if format_of(path) == "raw":
                return _raw.read(path)
            if not found:
                raise ValueError("It is not a JPEG, PNG, TIFF or camera raw file.")
            picture: Picture = _MODULES[found[0]].read(path)
        except (ValueError, ImportError, MemoryError):
            raise
        except Exception as error:  # Decoders fail in many ways on a bad file.
            raise ValueError(f"It is damaged or cut short ({error}).") from error
    return picture


def write(
    picture: Picture, path: PathLike, *, format: str | None = None, overwrite: bool = False
) -> None:
    """Write a picture with its metadata. The file appears whole or not at all.

    `format` is ``"jpeg"``, ``"png"`` or ``"tiff"``, and by default follows the suffix. An existing
    file raises FileExistsError unless `overwrite` is true.
    """
    path = Path(path)
    with naming(path):
        if (module := _MODULES.get(format or format_of(path) or "")) is None:
            raise ValueError("Only JPEG, PNG and TIFF are written; name it .jpg, .png or .tif.")
        with replacing(path, overwrite=overwrite) as draft:
            module.write(picture, draft)
