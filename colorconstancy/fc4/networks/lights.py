"""What a fine-tuned network remembers of its camera: the lights that it was shown, and where."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

MOST_LIGHTS = 1024
_PICKINESS = 5
"""How steeply a light gains weight with the likeness of its scene, which is from -1 to 1."""


class KnownLights(nn.Module):
    """A prior over log-chroma. One camera's lights cluster more tightly than a network learns.

    Given a summary of each light's scene, it favours the lights of scenes like the one at hand.
    """

    chroma: Tensor
    scenes: Tensor | None

    def __init__(self, count: int, summary_size: int = 0) -> None:
        super().__init__()
        if not 0 < count <= MOST_LIGHTS:
            raise ValueError(f"there must be 1 to {MOST_LIGHTS} known lights")
        self.register_buffer("chroma", torch.zeros(2, count))
        self.register_buffer("scenes", torch.zeros(count, summary_size) if summary_size else None)

    def _shares(self, summary: Tensor) -> Tensor | float:
        """Return the (N, 1, K) weights of the lights, which sum to 1."""
        if self.scenes is None:
            return 1 / self.chroma.shape[1]
        mean, spread = self.scenes.mean(0), self.scenes.std(0, correction=0) + 1e-3
        new, known = (normalize((s - mean) / spread, dim=1) for s in (summary, self.scenes))
        return (_PICKINESS * new @ known.T).softmax(1)[:, None]

    def forward(self, candidates: Tensor, summary: Tensor) -> Tensor:
        """Return (N, B, B) scores for a (N, 2, B, B) grid of log-chroma, in (N, C) scenes."""
        axes = torch.stack([candidates[:, 0, :, 0], candidates[:, 1, 0]], 1)
        squares = (axes[..., None] - self.chroma[:, None]).square()
        shares = self._shares(summary)

        def density(width: float) -> Tensor:
            bells = (-squares / (2 * width**2)).clamp_min(-30).exp()  # Denormals would be slow.
            return (bells[:, 0] * shares) @ bells[:, 1].mT

        # The floor leaves room for a new light. The network has learned part of this prior
        # already, so it counts half.
        return (density(0.03) + 0.02 * density(0.12) + 1e-4).log() / 2
