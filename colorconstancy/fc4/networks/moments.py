"""Corrected moments (Finlayson 2013), on edges."""

from itertools import combinations_with_replacement

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..pooling import Prediction
from .clues import edges, unit_peak

_TERMS = [[*term] for n in (1, 2, 3) for term in combinations_with_replacement(range(3), n)]


class CorrectedMoments(nn.Module):
    """A 19x3 matrix that turns the moments of an image's edges, up to degree 3, into its light."""

    smallest_input = 2
    matrix: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.settings: dict[str, object] = {}
        self.register_buffer("matrix", torch.eye(len(_TERMS), 3, device="cpu"))

    def features(self, image: Tensor) -> Tensor:
        """Return (N, 19) moments, each the root that makes it scale with exposure."""
        image = unit_peak(image)
        # A trace of the pixels themselves gives a flat image an answer.
        edge = (edges(image, image.sum(1, keepdim=True) > 0) + 1e-4 * image).flatten(2)
        roots = [(edge[:, term].prod(1).mean(1) + 1e-30) ** (1 / len(term)) for term in _TERMS]
        return normalize(torch.stack(roots, 1), dim=1)

    def fit(self, features: Tensor, lights: Tensor) -> None:
        """Alternate least squares between the matrix and each image's unknown brightness."""
        moments, lights = features.double(), lights.double()
        ridge = 1e-5 * len(moments) * torch.eye(len(_TERMS), device=moments.device)
        matrix = self.matrix.double()
        for _ in range(200):
            guess = moments @ matrix
            scale = (guess * lights).sum(1, keepdim=True) / guess.square().sum(1, keepdim=True)
            scaled = moments * scale / scale.mean()
            matrix = torch.linalg.solve(scaled.T @ scaled + ridge, scaled.T @ lights)
        self.matrix.copy_(matrix)

    def forward(self, image: Tensor, is_photo: Tensor | None = None) -> Prediction:
        """Estimate the illuminants of (N, 3, H, W) linear images. `is_photo` is not used."""
        light = normalize(self.features(image) @ self.matrix, dim=1).clamp_min(1e-3)
        return Prediction.of_whole(normalize(light, dim=1), torch.ones_like(light[:, 0]))
