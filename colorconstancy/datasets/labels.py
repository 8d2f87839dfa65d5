"""Read and write labels.csv."""

import math
import os
from collections.abc import Iterable
from pathlib import Path

from .._files import PathLike, csv_writer, inert
from ._table import Row, file, numbers, read_table
from .sample import Sample

_REQUIRED = ("image", "r", "g", "b")


def read_labels(path: PathLike) -> list[Sample]:
    """Read a labels.csv, or the one in a folder, checking every row and that every image exists.

    The columns are ``image,r,g,b`` and optionally ``camera``, ``fold``, ``black_level``,
    ``white_level`` and ``mask``; others are ignored. Paths are relative to the file.

    Raises
    ------
    ValueError
        Naming the file, and the line of the first bad row.
    """
    labels = Path(path, "labels.csv") if Path(path).is_dir() else Path(path)
    return read_table(labels, _REQUIRED, lambda row: _sample(row, labels))


def write_labels(samples: Iterable[Sample], path: PathLike, *, overwrite: bool = False) -> None:
    """Write a labels.csv whose paths are relative to it."""
    folder = Path(path).parent.resolve()

    def cell(file: Path) -> str:
        real = file.parent.resolve() / file.name
        relative = Path(os.path.relpath(real, folder)) if real.anchor == folder.anchor else real
        return inert(relative.as_posix(), "./")

    with csv_writer(Path(path), overwrite=overwrite) as table:
        table.writerow([*_REQUIRED, "camera", "fold", "black_level", "white_level", "mask"])
        for sample in samples:
            light = (f"{channel:.6f}" for channel in sample.illuminant)
            levels = (
                level and f"{level:.10g}" for level in (sample.black_level, sample.white_level)
            )
            camera, mask = inert(sample.camera or ""), sample.mask and cell(sample.mask)
            table.writerow([cell(sample.image), *light, camera, sample.fold, *levels, mask])


def _sample(row: Row, labels: Path) -> Sample:
    light = numbers(row, "r", "g", "b")
    if min(light) <= 1e-6 * max(light):
        raise ValueError(f"the illuminant {light} has a zero channel, or nearly so")
    light = [channel / max(light) for channel in light]
    fold, black, white = (
        numbers(row, column)[0] if row.get(column) else None
        for column in ("fold", "black_level", "white_level")
    )
    if fold is not None and not fold.is_integer():
        raise ValueError(f"fold is {row['fold']}; it must be a whole number")
    if white is not None and white <= (black or 0):
        raise ValueError(f"white_level is {row['white_level']}; it must be above the black level")
    return Sample(
        file(row, "image", labels.parent),
        tuple(channel / math.hypot(*light) for channel in light),
        labels,
        row.get("camera") or None,
        None if fold is None else int(fold),
        black or 0,
        white,
        file(row, "mask", labels.parent) if row.get("mask") else None,
    )
