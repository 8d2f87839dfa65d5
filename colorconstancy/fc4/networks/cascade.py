"""The default network: a small FC4, refined by a chroma vote."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, softplus

from ..pooling import Prediction, confidence_weighted_pool
from .clues import TINY, Clues, from_log_chroma, log_chroma, weighted_mean, working_gamma
from .lights import MOST_LIGHTS, KnownLights
from .vote import Vote, convolution


class _Level(nn.Module):
    """Halve the resolution, then refine each region with the whole image as context."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.shrink = convolution(inputs, outputs, stride=2)
        self.context = nn.Conv2d(outputs, outputs, 1)
        self.refine = convolution(outputs, outputs)

    def forward(self, features: Tensor, coverage: Tensor) -> Tensor:
        features = self.shrink(features)
        return features + self.refine(features + self.context(weighted_mean(features, coverage)))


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
    known_lights : int
        How many lights it has room for; see `remember`.
    known_scenes : bool
        Whether it has room for a summary of each one's scene too.
    """

    smallest_input = 1

    def __init__(
        self,
        widths: tuple[int, ...] = (16, 32, 48),
        vote_width: int = 16,
        known_lights: int = 0,
        known_scenes: bool = False,
    ) -> None:
        super().__init__()
        if not (0 < len(widths) <= 6 and all(0 < width <= 512 for width in (*widths, vote_width))):
            raise ValueError("there must be 1 to 6 levels, and widths must be from 1 to 512")
        self.settings = {"widths": widths, "vote_width": vote_width}
        self.levels = nn.ModuleList(map(_Level, (8, *widths), widths))
        self.head = nn.Conv2d(widths[-1], 3, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.get_parameter("bias"))
        self.vote = Vote(vote_width, widths[-1] + 1)
        self.judge = nn.Sequential(
            nn.Linear(widths[-1] + 1 + vote_width + 9, 64), nn.ReLU(), nn.Linear(64, 4)
        )
        self._make_room(known_lights, known_scenes)

    def _make_room(self, lights: int, scenes: bool) -> None:
        self.settings |= {"known_lights": lights, "known_scenes": scenes}
        self.known = KnownLights(lights, self.head.in_channels * bool(scenes)) if lights else None

    @torch.no_grad()
    def remember(self, lights: Tensor, frames: Iterable[Tensor] = ()) -> None:
        """Lean the vote on raw frames toward some (K, 3) lights, in place of any earlier ones.

        Given their frames, as (N, 3, H, W) batches, the lights of similar scenes count most. Call
        it once the network is trained and in evaluation mode.
        """
        is_photo = self.head.weight.new_zeros(1, dtype=torch.bool)
        scenes = [self._regions(Clues.of(x, is_photo.expand(len(x))))[2] for x in frames]
        kept = slice(None, None, max(-(-len(lights) // MOST_LIGHTS), 1))
        self._make_room(len(lights[kept]), bool(scenes))
        if self.known:
            self.known.chroma = log_chroma(lights[kept].log()).T.to(self.head.weight).contiguous()
            self.known.scenes = torch.cat(scenes)[kept].contiguous() if scenes else None

    def forward(self, image: Tensor, is_photo: Tensor) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images whose left-out pixels are 0.

        `is_photo` (N,) marks those that were decoded from a display encoding such as sRGB.
        """
        with torch.autocast(image.device.type, enabled=False):
            clues, gamma = Clues.of(image, is_photo), working_gamma(is_photo)
        local, confidence_map, summary = self._regions(clues)
        first = log_chroma(confidence_weighted_pool(from_log_chroma(local), confidence_map).log())
        context = torch.cat([summary, is_photo[:, None].to(summary.dtype)], 1)
        centre = first.detach() if self.training else first  # Each stage answers for its own error.

        def bias(candidates: Tensor) -> Tensor | float:
            return self.known(candidates, summary) * ~is_photo[:, None, None] if self.known else 0

        voted, spread, backing, poll = self.vote(clues, centre, context, bias)
        evidence = torch.cat([context, backing.float()], 1)
        final, expected_error, scores = self._decide(clues, centre, voted, spread, evidence)
        return Prediction(
            from_log_chroma(final * gamma),
            1 / (1 + expected_error),
            from_log_chroma(local * gamma[..., None, None]),
            confidence_map,
            tuple(from_log_chroma(draft * gamma) for draft in (first, voted) if self.training),
            expected_error,
            poll,
            scores[:, 2] - scores[:, :2].logsumexp(1) if self.training else None,
        )

    def _regions(self, clues: Clues) -> tuple[Tensor, Tensor, Tensor]:
        """Return each region's log-chroma and confidence, and the mean of their features."""
        features, coverage = (
            clues.planes.contiguous(memory_format=torch.channels_last),
            clues.weight,
        )
        for level in self.levels:
            coverage = avg_pool2d(coverage, 3, 2, 1)
            features = level(features, coverage)
        correction, trust = self.head(features).float().split(2, dim=1)
        confidence = (softplus(trust) + 1e-4) * (coverage + TINY)
        summary = weighted_mean(features, coverage).flatten(1).float()
        return clues.gray_world + correction / 4, confidence, summary

    def _decide(
        self, clues: Clues, first: Tensor, voted: Tensor, spread: Tensor, evidence: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the final log-chroma, its expected error in degrees, and each answer's score."""
        gray_world = clues.gray_world.flatten(1)
        variety = weighted_mean(clues.chroma.abs().sum(1, keepdim=True), clues.weight).flatten(1)
        distances = (torch.stack([voted, voted - first], 1).square().sum(2) + 1e-4).sqrt()
        sizes = (torch.cat([distances, variety, spread], 1) + 0.01).log()
        verdict = self.judge(torch.cat([evidence, 4 * voted, 4 * (voted - gray_world), sizes], 1))
        verdict = verdict.float()
        # With next to no variety of colour, nothing but Gray-World has any evidence.
        plainness = 20 * (-(variety / 0.02).square()).exp()
        leaning = torch.cat([torch.full_like(variety, 3), plainness, torch.zeros_like(variety)], 1)
        scores = verdict[:, :3] + leaning
        blend = scores.softmax(1)
        final = blend[:, :1] * voted + blend[:, 1:2] * gray_world  # Neutral is (0, 0).
        return final, softplus(verdict[:, 3] + 2) + 0.1, scores
