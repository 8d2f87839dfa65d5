"""Shrink images to what a network reads: linear RGB, with zeros where pixels are left out."""

import numpy as np
import torch
from torch import Tensor

from .. import _device
from .._arrays import Array, ArrayOrTensor
from .._frame import Frame, map_frames
from .._image import Image
from .._kernels.planes import cell_means
from .._kernels.survey import row_peaks

Size = tuple[int, int]

_NEARBY_ROWS = 16


def scaled(height: int, width: int, scale: float, smallest: int) -> tuple[Size, int]:
    """Return the `size` and `samples` that scale an image, to sides of at least `smallest`."""
    rows, columns = (max(int(side * scale), smallest) for side in (height, width))
    return (rows, columns), min(round(1 / scale), 4)


def thumbnails(image: Image, size: Size, samples: int) -> Tensor:
    """Return (N, 3, *size) thumbnails of the masks' bounding boxes, on the image's device.

    Each pixel is the mean of the usable ones among `samples` x `samples` points of its cell, so
    the cost does not grow with the image.
    """
    if image.on_device:
        batch = _on_device(_device.DeviceBatch(image), size, samples)
    else:
        shrunk = map_frames(image, lambda frame: _on_host(frame, size, samples))
        batch = torch.from_numpy(np.array(shrunk, np.float32).reshape(-1, 3, *size))
    return batch.flip(1) if image.channel_order == "bgr" else batch


def _spread(start: ArrayOrTensor, length: ArrayOrTensor, steps: ArrayOrTensor) -> ArrayOrTensor:
    """Return the centres of as many equal parts of a span as there are steps 0, 1, 2..."""
    return start + (2 * steps + 1) * length // (2 * steps.shape[0])


def _on_host(frame: Frame, size: Size, samples: int) -> Array:
    counts = [np.arange(side * samples) for side in size]
    spans = [(0, frame.height), (0, frame.width)]
    if frame.mask is not None:
        lines = [np.flatnonzero(frame.mask.any(axis)) for axis in (1, 0)]
        if not lines[0].size:
            return np.zeros((3, *size))
        spans = [(line[0], line[-1] + 1 - line[0]) for line in lines]
    rows, columns = (_spread(*span, steps) for span, steps in zip(spans, counts, strict=True))
    means = cell_means(_sample(frame, rows, columns), samples)
    if not means.any():
        # The grid can miss a few scattered pixels: aim it at the rows and columns that have any.
        reading = frame.reading()
        bands = (frame.planes(reading, band) for band in frame.bands())
        in_rows, in_columns = zip(*((p.any((0, 2)), p.any((0, 1))) for p in bands), strict=True)
        lines = [np.flatnonzero(np.concatenate(in_rows)), np.flatnonzero(np.any(in_columns, 0))]
        if lines[0].size:
            rows = lines[0][_spread(0, lines[0].size, counts[0])]
            lit = np.flatnonzero(frame.pick(rows[:, None], lines[1]).planes(reading).any((0, 1)))
            columns = lines[1][lit[_spread(0, lit.size, counts[1])]]
            means = cell_means(frame.pick(rows[:, None], columns).planes(reading), samples)
    return np.asarray(means)


def _sample(frame: Frame, rows: Array, columns: Array) -> Array:
    """Return the planes of the pixels where some rows and columns cross.

    Only the highest sample can be clipped, so the rows around it are surveyed before all are.
    """
    picked = frame.pick(rows[:, None], columns)
    if frame.image.white is None and frame.height > 8 * _NEARBY_ROWS:
        peaks = np.concatenate(picked.map_blocks(row_peaks))
        y = rows[peaks.argmax()]
        near = slice(max(y - _NEARBY_ROWS, 0), y + _NEARBY_ROWS)
        mask = None if frame.mask is None else frame.mask[near]
        nearby = Frame(frame.image.holding(frame.pixels[near], mask))
        if nearby.survey().plateau or nearby.survey().peak > peaks.max() > 0:
            return picked.planes(nearby.reading())
    return picked.planes(frame.reading())


def _on_device(batch: _device.DeviceBatch, size: Size, samples: int) -> Tensor:
    planes, mask = batch.planes(), batch.image.mask
    for axis, side in zip((2, 3), size, strict=True):
        length, steps = planes.shape[axis], torch.arange(side * samples, device=planes.device)
        if mask is None:
            planes = planes.index_select(axis, _spread(0, length, steps))
        else:
            lines = mask.reshape(-1, 1, *mask.shape[-2:]).any(5 - axis).to(torch.uint8)
            start = lines.argmax(-1)
            picks = _spread(start, length - lines.flip(-1).argmax(-1) - start, steps)
            planes = planes.take_along_dim(picks[:, None].unsqueeze(5 - axis), axis)
    return _device.cell_means(planes, samples)
