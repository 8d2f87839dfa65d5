"""The default network: a small FC4, refined by a chroma vote."""

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, softplus

from .pooling import Prediction, confidence_weighted_pool
from .vote import Vote, convolution, edges, from_log_chroma, histograms, log_chroma

PHOTO_GAMMA = 2.2
_TINY = 1e-12


def working_gamma(is_photo: Tensor) -> Tensor:
    """Return the (N, 1) gamma under which a photo's colours spread as widely as a raw frame's."""
    return torch.where(is_photo, PHOTO_GAMMA, 1.0)[:, None]


def _mean(values: Tensor, weight: Tensor) -> Tensor:
    total = weight.sum((2, 3), keepdim=True).clamp_min(_TINY)
    return (values * (weight / total).to(values.dtype)).sum((2, 3), keepdim=True)


def _signal(image: Tensor) -> Tensor:
    """Weigh pixels from 0 to 1, fading out those so dark that their colour is noise."""
    brightness = image.sum(1, keepdim=True)
    # Weighting by brightness keeps a black surround from lowering the level.
    level = _mean(brightness, (brightness + _TINY).sqrt()).clamp_min(_TINY)
    return ((brightness / level - 0.015) / 0.03).clamp(0, 1)


class _Level(nn.Module):
    """Halve the resolution, then refine each region with the whole image as context."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink = convolution(inputs, outputs, stride=2)
        self.context = nn.Conv2d(outputs, outputs, 1)
        self.refine = convolution(outputs, outputs)

    def forward(self, features: Tensor, coverage: Tensor) -> Tensor:
        features = self.shrink(features)
        return features + self.refine(features + self.context(_mean(features, coverage)))


class CascadeFC4(nn.Module):
    """The default network, for thumbnails of raw frames and photos from any camera.

    A small FC4 corrects the Gray-World estimate, and a vote over chroma histograms sharpens the
    result. A last layer blends that with two answers that are sometimes exactly right: neutral,
    for a photo that is already balanced, and Gray-World, for a colourless scene.

    Parameters
    ----------
    widths : tuple of int
        Channels at each level of the FC4 stage.
    vote_width : int
        Channels of the vote.
    """

    smallest_input = 1

    def __init__(self, widths: tuple[int, ...] = (16, 48, 80), vote_width: int = 16) -> None:
        super().__init__()
        if not (0 < len(widths) <= 6 and all(0 < width <= 512 for width in (*widths, vote_width))):
            raise ValueError("there must be 1 to 6 levels, and widths must be from 1 to 512")
        self.settings = {"widths": widths, "vote_width": vote_width}
        self.levels = nn.ModuleList(map(_Level, (8, *widths), widths))
        self.head = nn.Conv2d(widths[-1], 3, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.get_parameter("bias"), 0)
        self.vote = Vote(vote_width, widths[-1] + 1)
        self.judge = nn.Sequential(
            nn.Linear(widths[-1] + 1 + vote_width + 8, 64), nn.ReLU(), nn.Linear(64, 4)
        )

    def forward(self, image: Tensor, is_photo: Tensor) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images whose left-out pixels are 0.

        `is_photo` (N,) marks those that were decoded from a display encoding such as sRGB.
        """
        gamma = working_gamma(is_photo)
        image = image / image.amax((1, 2, 3), keepdim=True).clamp_min(1e-37)
        weight = _signal(image)
        image = ((image + _TINY).log() / gamma[..., None, None]).exp()
        gray = _mean(image, weight).clamp_min(1e-6)
        image = image / gray
        gray_world = log_chroma(gray.log())
        chroma = log_chroma((image + 0.01).log())
        brightness = image.mean(1, keepdim=True)
        edge = edges(image, weight)
        contrast = edge.mean(1, keepdim=True) / (brightness + 0.01)

        flag = is_photo[:, None].to(image.dtype)
        constants = torch.cat([gray_world, flag[..., None, None]], 1).expand_as(image)
        planes = [2 * chroma, (brightness + 0.01).log() / 2, contrast.log1p(), constants]
        features = torch.cat([*(plane * weight for plane in planes), weight], 1)
        features = features.contiguous(memory_format=torch.channels_last)
        coverage = weight
        for level in self.levels:
            coverage = avg_pool2d(coverage, 3, 2, 1)
            features = level(features, coverage)
        correction, trust = self.head(features).float().split(2, dim=1)
        local = gray_world + correction / 4
        confidence_map = (softplus(trust) + 1e-4) * (coverage + _TINY)
        first = confidence_weighted_pool(from_log_chroma(local), confidence_map)

        centre = log_chroma((first + _TINY).log())
        if self.training:
            centre = centre.detach()  # Each stage answers for its own error.
        gray_world = gray_world.flatten(1)
        shift = (centre - gray_world)[..., None, None]
        smooth = weight / (1 + 4 * contrast.square())
        pixels = histograms(chroma - shift, torch.cat([weight, weight * brightness, smooth], 1))
        edge_chroma = log_chroma((edge + 1e-3).log())
        edge_counts = histograms(
            edge_chroma - shift, weight * (contrast * brightness + _TINY).sqrt()
        )
        context = torch.cat([_mean(features, coverage).flatten(1).float(), flag], 1)
        voted, spread, backing = self.vote(torch.cat([pixels, edge_counts], 1), centre, context)

        colourfulness = _mean(chroma.abs().sum(1, keepdim=True), weight).flatten(1)
        sizes = torch.cat([(voted.square().sum(1, keepdim=True) + 1e-4).sqrt(), colourfulness], 1)
        clues = [context, backing.float(), 4 * voted, 4 * (voted - gray_world)]
        verdict = self.judge(torch.cat([*clues, (torch.cat([sizes, spread], 1) + 0.01).log()], 1))
        verdict = verdict.float()
        # With next to no variety of colour, nothing but Gray-World has any evidence.
        plainness = 20 * (-(colourfulness / 0.02).square()).exp()
        leaning = torch.cat([torch.full_like(flag, 3), plainness, torch.zeros_like(flag)], 1)
        blend = (verdict[:, :3] + leaning).softmax(1)
        final = blend[:, :1] * voted + blend[:, 1:2] * gray_world  # Neutral is (0, 0).
        expected_error = softplus(verdict[:, 3] + 2) + 0.1
        return Prediction(
            from_log_chroma(final * gamma),
            1 / (1 + expected_error),
            from_log_chroma(local * gamma[..., None, None]),
            confidence_map,
            drafts=(
                torch.nn.functional.normalize(first**gamma, dim=1),
                from_log_chroma(voted * gamma),
            ),
            expected_error=expected_error,
        )
