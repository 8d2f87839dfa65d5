"""Read labels.csv as people and spreadsheets save it."""

import csv
import io
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from .sample import Sample

_REQUIRED = ("image", "r", "g", "b")
_COLUMNS = (*_REQUIRED, "camera", "fold", "black_level", "white_level", "mask")
_LARGEST_FILE = 256 << 20
_LATEST_HEADER = 50


def read_labels(path: str | os.PathLike[str]) -> list[Sample]:
    """Read a labels.csv, checking every row and that every image exists.

    The columns are ``image,r,g,b`` and optionally ``camera``, ``fold``, ``black_level``,
    ``white_level`` and ``mask``; others are ignored. Paths are relative to the file.

    Raises
    ------
    ValueError
        Naming the file, and the line of the first bad row.
    """
    path = Path(path)
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{path} is larger than {_LARGEST_FILE >> 20} MB, the limit for labels.")
    text = charset_normalizer.from_bytes(path.read_bytes()).best()
    samples = []
    try:
        for line, row in _records(str(text or "")):
            try:
                samples.append(_sample(row, path))
            except (ValueError, OSError) as error:
                raise ValueError(f"line {line}: {error}") from None
        if not samples:
            raise ValueError("it lists no image")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, {error}.") from None
    return samples


def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and cells. The header reveals the delimiter."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        headers = (
            [*map(_column, row)] for row, _ in zip(rows, range(_LATEST_HEADER), strict=False)
        )
        if header := next((names for names in headers if {*names} >= {*_REQUIRED}), None):
            break
    else:
        raise ValueError(f"no header with the columns {','.join(_REQUIRED)} was found")
    if twice := [name for name in _COLUMNS if header.count(name) > 1]:
        raise ValueError(f"line {rows.line_num}: the column {twice[0]!r} appears twice")
    width = max(number for number, name in enumerate(header, 1) if name)
    for row in rows:
        cells = [cell.strip() for cell in row]
        if any(cells[width:]):
            raise ValueError(
                f"line {rows.line_num}: there are more cells than columns; quote any that hold "
                f"{delimiter!r}"
            )
        if any(cells) and [*map(_column, cells)] != header:
            yield rows.line_num, dict(zip(header, cells, strict=False))


def _numbers(row: dict[str, str], *columns: str) -> list[float]:
    cells = [row.get(column, "") for column in columns]
    # In 2,048 or 2.048 the mark may group thousands, unless a neighbour shows that it does not.
    grouped = [re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) for cell in cells]
    whole = [cell.isdecimal() and int(cell) > 20 for cell in cells]
    if any(grouped) and (len(cells) == 1 or any(whole)):
        column, cell = next((c, m[0]) for c, m in zip(columns, grouped, strict=True) if m)
        raise ValueError(f"{column} is {cell}, which is ambiguous; write no thousands separator")
    values = []
    for column, cell in zip(columns, cells, strict=True):
        try:
            values.append(float(cell.replace(",", ".")))
        except ValueError:
            raise ValueError(f"{column} is {cell!r:.40}, which is not a number") from None
        if not 0 <= values[-1] < math.inf:
            raise ValueError(f"{column} is {cell}; it must be finite and not negative")
    return values


def _file(row: dict[str, str], column: str, folder: Path) -> Path:
    if not row.get(column):
        raise ValueError(f"{column} is empty")
    path = folder / row[column].replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"the {column} {path} does not exist")
    return path


def _sample(row: dict[str, str], labels: Path) -> Sample:
    light = _numbers(row, "r", "g", "b")
    if min(light) == 0:
        raise ValueError(f"the illuminant {light} has a zero channel")
    fold, black, white = (
        _numbers(row, column)[0] if row.get(column) else None
        for column in ("fold", "black_level", "white_level")
    )
    if fold is not None and not fold.is_integer():
        raise ValueError(f"fold is {row['fold']}; it must be a whole number")
    if white is not None and white <= (black or 0):
        raise ValueError(f"white_level is {row['white_level']}; it must be above the black level")
    return Sample(
        _file(row, "image", labels.parent),
        tuple(channel / math.hypot(*light) for channel in light),
        labels,
        row.get("camera") or None,
        None if fold is None else int(fold),
        black or 0,
        white,
        _file(row, "mask", labels.parent) if row.get("mask") else None,
    )
