"""The Gray-World family in torch, for tensors that must stay on their device."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

from .._arrays import Array
from .._device import DeviceBatch, cell_means
from .._image import Image
from ._gaussian import Derivative, derivative, scale_for


def channel_norms(image: Image, order: int, p: float, sigma: float | None) -> Tensor:
    """Return the (N, 3) norms of `_minkowski.channel_norms`."""
    planes = DeviceBatch(image).planes()
    if order > 0 or sigma != 0:
        cell, sigma = scale_for(sigma, *planes.shape[2:])
        if cell > 1:
            planes = cell_means(planes if planes.is_mps else planes.double(), cell)
        planes = _magnitude(planes, derivative(order, sigma))
    values = planes.flatten(2)
    if p == math.inf:
        return values.amax(2)
    peaks = values.detach().amax(2).clamp_min(1e-30)
    means = (values / peaks[..., None]).pow(p).mean(2)
    return torch.where(means > 0, peaks * means.clamp_min(1e-30) ** (1 / p), 0)


def channel_percentiles(image: Image, percentile: float) -> Tensor:
    """Return each channel's (N, 3) percentile over the usable pixels."""
    values = DeviceBatch(image).planes().flatten(2)
    last = ((values.sum(1, keepdim=True) > 0).sum(2, keepdim=True) - 1).clamp_min(0)
    rank = last.to(values.dtype) * (
        1 - percentile / 100
    )  # From the top: left-out pixels sort last.
    ordered = values.sort(2, descending=True).values
    above, below = (
        ordered.gather(2, index.long().minimum(last).expand(-1, 3, 1))
        for index in (rank.floor(), rank.ceil())
    )
    return above.lerp(below, rank.frac())[..., 0]


def _correlate(values: Tensor, taps: Array, axis: int, length: int) -> Tensor:
    # Shifted sums, since a GPU may round a convolution's inputs to 10 bits.
    total = values.narrow(axis, 0, length) * float(taps[0])
    for offset, tap in enumerate(taps[1:], 1):
        total.add_(values.narrow(axis, offset, length), alpha=float(tap))
    return total


def _magnitude(planes: Tensor, filters: Derivative) -> Tensor:
    height, width = planes.shape[2:]
    padded = pad(planes, (filters.radius,) * 4, mode="replicate")
    usable = padded.sum(1, keepdim=True) > 0
    parts = []
    for axis, down, across in filters.terms:
        values = padded
        if axis is not None:
            count = padded.shape[2 + axis] - 1
            both = usable.narrow(2 + axis, 0, count) & usable.narrow(2 + axis, 1, count)
            values = padded.diff(dim=2 + axis) * both
        parts.append(_correlate(_correlate(values, down, 2, height), across, 3, width))
    sizes = torch.linalg.vector_norm(torch.stack(parts), dim=0) * (planes.sum(1, keepdim=True) > 0)
    rows, columns = filters.interior(height), filters.interior(width)
    return torch.as_tensor(sizes[..., rows.start : rows.stop, columns.start : columns.stop])
