"""The torch twin of `_frame`: read a whole batch on its device, without waiting on the host."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from ._image import Image


def cell_means(planes: Tensor, side: int) -> Tensor:
    """Do `_kernels.planes.cell_means` on (N, 3, H, W) planes."""
    used = avg_pool2d((planes.sum(1, keepdim=True) > 0).to(planes.dtype), side)
    return (avg_pool2d(planes, side) / used.clamp_min(1 / side**2)).float()


class DeviceBatch:
    """An `Image` of tensors, with its leading axes flattened to N."""

    def __init__(self, image: Image) -> None:
        self.image = image
        pixels = image.pixels.reshape(-1, *image.pixels.shape[-3:]).permute(0, 3, 1, 2)
        is_wide = pixels.dtype.itemsize == 8 or (image.is_integer and pixels.dtype.itemsize == 4)
        pixels = pixels.to(torch.float64 if is_wide and not pixels.is_mps else torch.float32)
        self.colours: Tensor = pixels[:, :3]
        """(N, 3, H, W) as stored, but in floats."""
        self.keep: Tensor = self.colours.isfinite().all(1, keepdim=True)
        """(N, 1, H, W) pixels that are finite, unmasked and not transparent."""
        if pixels.shape[1] == 4:
            self.keep = self.keep & (pixels[:, 3:] != 0)
        if image.mask is not None:
            self.keep = self.keep & image.mask.reshape(self.keep.shape)
        self.black = pixels.new_tensor(image.black)[:, None, None]
        self.tops = torch.where(self.keep, self.colours.detach().amax(1, keepdim=True), 0)
        self.peak: Tensor = self.tops.amax((2, 3), keepdim=True).clamp_min(0)
        """(N, 1, 1, 1) highest value."""
        if image.assumes_unit_range and pixels.shape[0]:
            image.check_range(float(self.peak.max()))

    @cached_property
    def plateau(self) -> tuple[Tensor, Tensor]:
        """(N, 1, 1, 1) `Survey.plateau` and `Survey.surely_clipped`."""

        def corners(planes: Tensor) -> list[Tensor]:
            height, width = planes.shape[2:]
            down, right = min(height - 1, 1), min(width - 1, 1)
            rows = planes[:, :, : height - down], planes[:, :, down:]
            return [part for row in rows for part in (row[..., : width - right], row[..., right:])]

        a, b, c, d = corners(self.tops == self.peak)
        first, second, _, last = corners(self.colours)
        shared = (second == self.peak).sum(1, keepdim=True) > 1
        varied = (first != last).any(1, keepdim=True)
        lit = (self.colours > self.black).any(1, keepdim=True)
        remains = self.keep & lit & (self.tops < self.peak)
        squares = a & b & c & d & remains.any((2, 3), keepdim=True)
        surely = squares & (shared | varied)
        return squares.any((2, 3), keepdim=True), surely.any((2, 3), keepdim=True)

    def planes(self, clip: float | None = None) -> Tensor:
        """Return (N, 3, H, W) linear light near [0, 1], with zeros for left-out pixels."""
        image = self.image
        level = image.white if clip is None else clip
        limit = torch.where(self.plateau[0], self.peak, math.inf) if level is None else level
        signal = torch.where(self.keep & (self.tops < limit), self.colours - self.black, 0).relu()
        if image.curve:
            return torch.as_tensor(image.curve.decode(signal / (image.full_scale - self.black)))
        highest = signal.detach().amax((1, 2, 3), keepdim=True)
        return signal / torch.where(highest > 0, highest, 1)
