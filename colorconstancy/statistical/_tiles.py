"""Cut a frame into overlapping tiles that stay in the CPU's cache."""

from collections.abc import Callable

import numpy as np

from .._arrays import Array
from .._frame import CACHED_PIXELS, Frame, Reading
from .._kernels.filters import extend
from .._kernels.planes import cell_means
from .._threads import parallel_map

_HEIGHT, _WIDTH = 156, 448
"""With margins. Widths are an odd number of 64s: whole vectors, whose rows share no cache set."""


def _split(span: range, size: int, margin: int) -> list[range]:
    size -= 2 * margin
    starts = range(span.start, span.stop, size)
    return [range(start - margin, min(start + size, span.stop) + margin) for start in starts]


def _read(frame: Frame, reading: Reading, down: range, across: range, cell: int) -> Array:
    """Return the part of a tile that lies within the frame."""
    top, bottom = max(down.start, 0) * cell, min(down.stop, frame.height // cell) * cell
    columns = slice(max(across.start, 0) * cell, across.stop * cell)
    if cell == 1:
        return frame.planes(reading, slice(top, bottom), columns)
    step = max(CACHED_PIXELS // (2 * len(across) * cell**2), 1) * cell
    bands = (slice(y, min(y + step, bottom)) for y in range(top, bottom, step))
    means = [cell_means(frame.planes(reading, rows, columns), cell) for rows in bands]
    return np.hstack(means, dtype=reading.levels.dtype)


def map_tiles[Result](
    frame: Frame,
    rows: range,
    columns: range,
    margin: int,
    work: Callable[[Array, int, int], Result],
    cell: int = 1,
) -> list[Result]:
    """Run ``work(planes, top, left)`` on tiles that cover some rows and columns.

    Planes are wider than their tile by `margin` on every side, the image's edges being repeated.
    Each of their pixels is the mean of `cell` x `cell` of the frame's.
    """
    reading = frame.reading()

    def visit(tile: tuple[range, range]) -> Result:
        down, across = tile
        planes = _read(frame, reading, down, across, cell)
        if planes.shape[1:] != (len(down), len(across)):
            planes = extend(
                planes, max(-down.start, 0), max(-across.start, 0), len(down), len(across)
            )
        return work(planes, down.start + margin, across.start + margin)

    bands = _split(rows, max(_HEIGHT, 8 * margin), margin)
    strips = _split(columns, max(_WIDTH, margin // 16 * 128 + 192), margin)
    return parallel_map(visit, [(band, strip) for band in bands for strip in strips])
