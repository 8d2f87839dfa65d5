"""Filter a frame in overlapping tiles that stay in the CPU's cache."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .._arrays import Array
from .._frame import Frame
from .._kernels import planes as kernels
from .._threads import parallel_map
from ._gaussian import Derivative

Result = TypeVar("Result")


def _split(span: range, size: int) -> list[range]:
    count = -(-len(span) // size)
    return [span[len(span) * i // count : len(span) * (i + 1) // count] for i in range(count)]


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
        spans = [(span.start - margin, span.stop + margin) for span in tile]
        planes = frame.planes(reading, *(slice(max(start, 0), stop) for start, stop in spans))
        missing = [
            (max(-start, 0), max(stop - length, 0))
            for (start, stop), length in zip(spans, (frame.height, frame.width), strict=True)
        ]
        if any(map(any, missing)):
            planes = np.pad(planes, [(0, 0), *missing], mode="edge")
        return work(planes, tile[0].start, tile[1].start)

    bands, strips = _split(rows, max(112, 6 * margin)), _split(columns, max(384, 8 * margin))
    return parallel_map(visit, [(band, strip) for band in bands for strip in strips])


def magnitude(plane: Array, usable: Array, derivative: Derivative) -> Array:
    """Return the size of a plane's derivative, less the filter's radius on every side."""
    height, width = (length - 2 * derivative.radius for length in plane.shape)
    parts = np.empty((len(derivative.terms), height, width), plane.dtype)
    for (axis, down, across), part in zip(derivative.terms, parts, strict=True):
        step = plane.shape[1] if axis == 0 else 1
        values = plane if axis is None else kernels.differences(plane, usable, step)
        kernels.separable(values, down, across, part)
    return np.asarray(kernels.magnitudes(parts, usable, derivative.radius))
