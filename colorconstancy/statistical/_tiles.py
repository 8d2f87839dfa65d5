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

_TAPS_A_PASS = 13
"""As many as stay in registers."""


def _split(span: range, size: int) -> list[range]:
    return [span[start : start + size] for start in range(0, len(span), size)]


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

    bands, strips = _split(rows, max(112, 6 * margin)), _split(columns, max(384, margin // 4 * 32))
    return parallel_map(visit, [(band, strip) for band in bands for strip in strips])


def separable(plane: Array, down: Array, across: Array, out: Array) -> None:
    """Correlate a plane with taps down its columns, then along its rows, as far as `out` goes."""
    between = np.empty((len(out), plane.shape[1]), plane.dtype)
    for axis, (taps, source, target) in enumerate([(down, plane, between), (across, between, out)]):
        for offset in range(0, len(taps), _TAPS_A_PASS):
            part = tuple(taps[offset : offset + _TAPS_A_PASS].tolist())
            kernels.correlate(source, axis, part, offset, target)


def magnitude(plane: Array, usable: Array, derivative: Derivative) -> Array:
    """Return the size of a plane's derivative, less the filter's radius on every side."""
    height, width = (length - 2 * derivative.radius for length in plane.shape)
    parts = np.empty((len(derivative.terms), height, width), plane.dtype)
    for (axis, down, across), part in zip(derivative.terms, parts, strict=True):
        step = plane.shape[1] if axis == 0 else 1
        values = plane if axis is None else kernels.differences(plane, usable, step)
        separable(values, down, across, part)
    return np.asarray(kernels.magnitudes(parts, usable, derivative.radius))
