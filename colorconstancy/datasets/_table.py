"""Read a CSV file as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

type Row = dict[str, str]

_LARGEST_FILE = 256 << 20
_LATEST_HEADER = 50


def read_table[Record](
    path: Path, required: tuple[str, ...], parse: Callable[[Row], Record]
) -> list[Record]:
    """Parse every row. An error names the file, and the line of the first bad row."""
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{path} is larger than {_LARGEST_FILE >> 20} MB, the limit for a table.")
    text = charset_normalizer.from_bytes(path.read_bytes()).best()
    records = []
    try:
        for line, row in _rows(str(text or ""), required):
            try:
                records.append(parse(row))
            except (ValueError, OSError) as error:
                raise ValueError(f"line {line}: {error}") from None
        if not records:
            raise ValueError("it lists no image")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}, {error}.") from None
    return records


def _column(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def _rows(text: str, required: tuple[str, ...]) -> Iterator[tuple[int, Row]]:
    """Yield each row's line number and cells. The header reveals the delimiter."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        headers = ([*map(_column, row)] for row in islice(rows, _LATEST_HEADER))
        if header := next((names for names in headers if {*names} >= {*required}), None):
            break
    else:
        raise ValueError(f"no header with the columns {','.join(required)} was found")
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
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


def numbers(row: Row, *columns: str) -> list[float]:
    """Return cells that hold finite, non-negative numbers, with either decimal mark."""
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


def file(row: Row, column: str, folder: Path) -> Path:
    """Return the file that a cell names, relative to a folder."""
    if not row.get(column):
        raise ValueError(f"{column} is empty")
    path = folder / row[column].replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"the {column} {path} does not exist")
    return path
