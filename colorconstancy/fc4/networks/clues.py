"""What the networks read from a thumbnail, before any learned layer."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

PHOTO_GAMMA = 2.2
TINY = 1e-12


def working_gamma(is_photo: Tensor) -> Tensor:
    """Return the (N, 1) gamma under which a photo's colours spread as widely as a raw frame's."""
    return torch.where(is_photo, PHOTO_GAMMA, 1.0)[:, None]


def unit_peak(image: Tensor) -> Tensor:
    """Scale each of (N, 3, H, W) images to a maximum of 1."""
    return image / image.amax((1, 2, 3), keepdim=True).clamp_min(1e-37)


def log_chroma(log_rgb: Tensor) -> Tensor:
    """Turn log RGB along axis 1 into (log R/G, log B/G)."""
    return log_rgb[:, ::2] - log_rgb[:, 1:2]


def from_log_chroma(chroma: Tensor) -> Tensor:
    """Turn (log R/G, log B/G) along axis 1 into unit-length RGB."""
    red, blue = chroma.exp().unbind(1)
    rgb = torch.stack([red, torch.ones_like(red), blue], 1)
    return rgb * (rgb * rgb).sum(1, keepdim=True).rsqrt()


def weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    """Average (N, C, H, W) values into (N, C, 1, 1)."""
    total = weight.sum((2, 3), keepdim=True).clamp_min(TINY)
    return (values * (weight / total).to(values.dtype)).sum((2, 3), keepdim=True)


def edges(image: Tensor, weight: Tensor) -> Tensor:
    """Sum each pixel's absolute differences from those of its four neighbours that count."""
    down = image.diff(dim=2).abs_().mul_(weight[:, :, 1:] * weight[:, :, :-1])
    across = image.diff(dim=3).abs_().mul_(weight[..., 1:] * weight[..., :-1])
    down, across = pad(down, (0, 0, 1, 1)), pad(across, (1, 1))
    return (down[:, :, 1:] + down[:, :, :-1]).add_(across[..., 1:]).add_(across[..., :-1])


def _local_sum(planes: Tensor) -> Tensor:
    """Sum over 7x7 windows. Two banded products are far quicker than a pooling layer."""
    down, across = (planes.new_ones(side, side).triu(-3).tril(3) for side in planes.shape[2:])
    return down @ planes @ across


def _signal(image: Tensor) -> Tensor:
    """Weigh pixels from 0 to 1, fading out those so dark that their colour is noise."""
    brightness = image.sum(1, keepdim=True)
    # Weighting by brightness keeps a black surround from lowering the level.
    level = weighted_mean(brightness, (brightness + TINY).sqrt()).clamp_min(TINY)
    return ((brightness / level - 0.015) / 0.03).clamp(0, 1)


class Clues(NamedTuple):
    """An image divided by its Gray-World estimate, so that exposure and most of a cast go."""

    gray_world: Tensor
    """(N, 2, 1, 1) that estimate's log-chroma."""
    weight: Tensor
    """(N, 1, H, W) how far each pixel counts."""
    chroma: Tensor
    edge_chroma: Tensor
    planes: Tensor
    """(N, 8, H, W) the input of the convolutions."""
    voters: Tensor
    """(N, 6, H, W) weights that pick out all, bright, brightest, smooth, shiny and gray pixels."""
    edge_voters: Tensor

    @classmethod
    def of(cls, image: Tensor, is_photo: Tensor) -> "Clues":
        """Read (N, 3, H, W) linear images."""
        image = unit_peak(image)
        weight = _signal(image)
        image = ((image + TINY).log() / working_gamma(is_photo)[..., None, None]).exp()
        gray = weighted_mean(image, weight).clamp_min(1e-6)
        image, gray_world = image / gray, log_chroma(gray.log())
        chroma, brightness = log_chroma((image + 0.01).log()), image.mean(1, keepdim=True)
        both = edges(torch.cat([image, chroma], 1), weight)
        edge, colour_change = both[:, :3], both[:, 3:4] + both[:, 4:]
        contrast = edge.mean(1, keepdim=True) / (brightness + 0.01)

        flag = is_photo[:, None, None, None].to(image.dtype)
        constants = torch.cat([gray_world, flag], 1).expand_as(image)
        ones = torch.ones_like(weight)
        planes = [2 * chroma, (brightness + 0.01).log() / 2, contrast.log1p(), constants, ones]

        around, count = _local_sum(torch.cat([brightness * weight, weight], 1)).split(1, dim=1)
        shine = (brightness / (around / count.clamp_min(1) + 0.05) - 1).relu() * brightness.sqrt()
        # On a gray surface, shading changes brightness and leaves colour alone.
        grayness = (contrast.clamp_max(2) / (colour_change + 0.05)).square()
        voters = [ones, brightness, brightness**3, 1 / (1 + 4 * contrast.square()), shine, grayness]
        return cls(
            gray_world,
            weight,
            chroma,
            log_chroma((edge + 1e-3).log()),
            torch.cat(planes, 1).mul_(weight),
            torch.cat(voters, 1).mul_(weight),
            (contrast * brightness + TINY).sqrt() * weight,
        )
