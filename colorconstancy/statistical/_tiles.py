"""Cut a frame into overlapping tiles that stay in the CPU's cache."""

from collections.abc import Callable
from typing import TypeVar

from .._arrays import Array
from .._frame import Frame
from .._kernels.filters import extend
from .._threads import parallel_map

Result = TypeVar("Result")

_HEIGHT, _WIDTH = 156, 448
"""With margins. Widths are an odd number of 64s: whole vectors, whose rows share no cache set."""


def _split(span: range, size: int, margin: int) -> list[range]:
    size -= 2 * margin
    starts = range(span.start, span.stop, size)
    return [range(start - margin, min(start + size, span.stop) + margin) for start in starts]


def map_tiles(
    frame: Frame,
    rows: range,
    columns: range,
    margin: int,
    work: Callable[[Array, int, int], Result],
) -> list[Result]:
    """Run ``work(planes, top, left)`` on tiles that cover some rows and columns.

    Planes are wider than their tile by `margin` on every side, the image's edges being repeated.
    """
    reading = frame.reading()

    def visit(tile: tuple[range, range]) -> Result:
        down, across = tile
        planes = frame.planes(reading, *(slice(max(span.start, 0), span.stop) for span in tile))
        if planes.shape[1:] != (len(down), len(across)):
            planes = extend(
                planes, max(-down.start, 0), max(-across.start, 0), len(down), len(across)
            )
        return work(planes, down.start + margin, across.start + margin)

    bands = _split(rows, max(_HEIGHT, 8 * margin), margin)
    strips = _split(columns, max(_WIDTH, margin // 16 * 128 + 192), margin)
    return parallel_map(visit, [(band, strip) for band in bands for strip in strips])
