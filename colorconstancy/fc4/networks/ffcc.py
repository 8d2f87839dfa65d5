"""Fast Fourier Color Constancy (Barron and Tsai 2017)."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.fft import irfft2, rfft2

from ..pooling import Prediction
from .clues import edges, from_log_chroma, log_chroma, unit_peak

BINS = 64
BIN_WIDTH = 1 / 32
_SMOOTHNESS = (1e-2, 3e-3, 0.3)
"""The penalty on the roughness of the two filters and of the bias, for one training image."""
_DECAY = 3e-4
"""The penalty on their size, relative to that."""


class FFCC(nn.Module):
    """Two filters and a bias that score every light on a torus of log-chroma."""

    smallest_input = 2
    planes: Tensor
    origin: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.settings: dict[str, object] = {}
        self.register_buffer("planes", torch.zeros(3, BINS, BINS))
        self.register_buffer("origin", torch.full((2,), -BINS * BIN_WIDTH / 2))

    def features(self, image: Tensor) -> Tensor:
        """Return the spectra of the wrapped chroma histograms of pixels and of edges."""
        image = unit_peak(image)
        counts = []
        for colours in image, edges(image, image.sum(1, keepdim=True) > 0):
            weight = (colours.amin(1) > 1 / 4096).flatten(1).to(image.dtype)
            bins = (log_chroma((colours + 1e-12).log()) / BIN_WIDTH).round().long() % BINS
            index = (bins[:, 0] * BINS + bins[:, 1]).flatten(1)
            tally = weight.new_zeros(len(image), BINS * BINS).scatter_add(1, index, weight)
            counts.append(tally / weight.sum(1, keepdim=True).clamp_min(1))
        return torch.as_tensor(rfft2(torch.stack(counts, 1).unflatten(2, (BINS, BINS))))

    @staticmethod
    def _scores(features: Tensor, planes: Tensor) -> Tensor:
        """Return (N, BINS, BINS) log probabilities."""
        scores: Tensor = irfft2((features * rfft2(planes[:2])).sum(1)) + planes[2]
        return scores.flatten(1).log_softmax(1).view_as(scores)

    def _fit_von_mises(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """Return the circular mean, unwrapped near the training lights, and the covariance."""
        share, period = scores.exp(), BINS * BIN_WIDTH
        steps = torch.arange(BINS, device=scores.device) * BIN_WIDTH
        turn = steps * (2 * math.pi / period)
        margins = torch.stack([share.sum(2), share.sum(1)], 1)
        mean = torch.atan2(margins @ turn.sin(), margins @ turn.cos()) * (period / (2 * math.pi))
        offsets = (steps - mean[..., None] + period / 2) % period - period / 2
        variance = (margins * offsets.square()).sum(2) + BIN_WIDTH**2 / 4
        joint = torch.einsum("nij,ni,nj->n", share, offsets[:, 0], offsets[:, 1])
        covariance = torch.stack([variance[:, 0], joint, joint, variance[:, 1]], 1).view(-1, 2, 2)
        return (mean - self.origin) % period + self.origin, covariance

    def fit(self, features: Tensor, lights: Tensor) -> None:
        """Minimise cross-entropy, which is convex, and then the von Mises fit's likelihood."""
        truth = log_chroma(lights.log())
        self.origin.copy_(truth.mean(0) - BINS * BIN_WIDTH / 2)
        rows, columns = ((truth / BIN_WIDTH).round().long() % BINS).T
        # In these coordinates the penalty is a plain sum of squares, which L-BFGS finds easy.
        waves = (torch.arange(BINS, device=truth.device) * (math.pi / BINS)).sin().square()
        roughness = waves[:, None] + waves[: BINS // 2 + 1] + _DECAY
        stiffness = (truth.new_tensor(_SMOOTHNESS)[:, None, None] * roughness).rsqrt()
        free = torch.zeros_like(self.planes, requires_grad=True)

        def planes() -> Tensor:
            return torch.as_tensor(irfft2(rfft2(free) * stiffness))

        def cross_entropy(scores: Tensor) -> Tensor:
            return -scores[torch.arange(len(scores)), rows, columns]

        def likelihood(scores: Tensor) -> Tensor:
            mean, covariance = self._fit_von_mises(scores)
            miss = truth - mean
            distance: Tensor = (miss * torch.linalg.solve(covariance, miss)).sum(1)
            return (distance + covariance.logdet()) / 2

        def minimise(loss_of: Callable[[Tensor], Tensor], iterations: int) -> None:
            def closure() -> Tensor:
                free.grad = None
                loss = loss_of(self._scores(features, planes())).sum() + free.square().sum() / 2
                (loss / len(truth)).backward()
                return loss.detach() / len(truth)

            torch.optim.LBFGS([free], max_iter=iterations, line_search_fn="strong_wolfe").step(
                closure
            )

        minimise(cross_entropy, 32)
        minimise(likelihood, 64)
        self.planes.copy_(planes().detach())

    def forward(self, image: Tensor, is_photo: Tensor | None = None) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images. `is_photo` is not used."""
        mean, covariance = self._fit_von_mises(self._scores(self.features(image), self.planes))
        spread = covariance.diagonal(dim1=1, dim2=2).sum(1).sqrt()
        return Prediction.of_whole(from_log_chroma(mean), 1 / (1 + spread / BIN_WIDTH))
