"""The chroma vote: histograms of log-chroma, scored by a small network."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling

from ..._kernels.bins import share_among_bins
from ..pooling import Poll
from .clues import Clues

BINS = 24
BIN_WIDTH = 0.04


def _share_among_bins(position: Tensor, weights: Tensor, side: int) -> Tensor:
    """Run the kernel of this name, or repeat it in torch for GPUs, gradients and graphs."""
    is_recorded = is_compiling() or not torch.is_inference_mode_enabled()
    if not is_recorded and weights.is_cpu and weights.dtype == position.dtype == torch.float32:
        arrays = (tensor.contiguous().numpy() for tensor in (position, weights))
        return torch.from_numpy(share_among_bins(*arrays, side))
    corner = position.floor()
    down, right = (position - corner).split(1, dim=1)
    index = (corner[:, :1] * side + corner[:, 1:]).long()
    counts = weights.new_zeros(*weights.shape[:2], side * side)
    for rows, vertical in (0, 1 - down), (side, down):
        for columns, horizontal in (0, 1 - right), (1, right):
            shares = weights * (vertical * horizontal)
            counts = counts.scatter_add(2, (index + (rows + columns)).expand_as(shares), shares)
    return counts


def histograms(chroma: Tensor, weights: Tensor) -> Tensor:
    """Bin (N, 2, H, W) chroma once for each plane of (N, K, H, W) weights, K being at most 8.

    A pixel is shared among its four nearest bins, so the result is continuous in the image.
    """
    side = BINS + 3  # The rim catches colours out of range.
    position = (chroma.flatten(2) / BIN_WIDTH + (BINS + 1) / 2).clamp(0, BINS + 1)
    counts = _share_among_bins(position, weights.flatten(2), side)
    counts = counts / counts.sum(2, keepdim=True).clamp_min(1e-6)
    return counts.unflatten(2, (side, side))[..., 1 : BINS + 1, 1 : BINS + 1]


def convolution(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Module:
    """Return a 3x3 convolution with batch normalisation and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Vote(nn.Module):
    """Score a grid of candidate illuminants around a first estimate, and take their mean."""

    offsets: Tensor
    prior: Tensor

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.first = convolution(16, width)
        self.context = nn.Linear(context, width)
        self.coarse = nn.Sequential(
            convolution(width, 2 * width, stride=2),
            convolution(2 * width, 2 * width, dilation=2),
            convolution(2 * width, 2 * width),
            nn.Conv2d(2 * width, width, 1),
            nn.Upsample(scale_factor=2),
        )
        self.last = convolution(width, width)
        self.score = nn.Conv2d(width, 1, 1, bias=False)
        nn.init.zeros_(self.score.weight)
        # On the meta device, where files are checked, arange would cost a second of imports.
        steps = (torch.arange(BINS, device="cpu") - (BINS - 1) / 2) * BIN_WIDTH
        offsets = torch.stack(torch.meshgrid(steps, steps, indexing="ij"))
        self.register_buffer("offsets", offsets, persistent=False)
        self.register_buffer("prior", -offsets.square().sum(0) / (2 * 0.15**2), persistent=False)

    def forward(
        self,
        clues: Clues,
        centre: Tensor,
        context: Tensor,
        bias: Callable[[Tensor], Tensor | float],
    ) -> tuple[Tensor, Tensor, Tensor, Poll]:
        """Return the winning log-chroma, the vote's spread, the features that backed it, and all.

        `bias` gives the candidates a head start.
        """
        candidates = centre[..., None, None] + self.offsets
        shift = centre[..., None, None] - clues.gray_world
        pixels = histograms(clues.chroma - shift, clues.voters)
        counts = torch.cat([pixels, histograms(clues.edge_chroma - shift, clues.edge_voters)], 1)
        planes = torch.cat([(counts + 1e-5).sqrt() * 8, (counts * 1000).log1p() / 2, candidates], 1)
        features = self.first(planes.contiguous(memory_format=torch.channels_last))
        features = features + self.context(context)[..., None, None]
        features = self.last(features + self.coarse(features))
        scores = self.score(features)[:, 0].float() + self.prior + bias(candidates)
        log_shares = scores.flatten(1).log_softmax(1).view_as(scores)
        share = log_shares.exp()[:, None]
        shift = (share * self.offsets).sum((2, 3))
        spread = (share * (self.offsets - shift[..., None, None]).square()).sum((2, 3))
        backing = (share.to(features.dtype) * features).sum((2, 3))
        return centre + shift, (spread + 1e-5).sqrt(), backing, Poll(candidates, log_shares)
