"""What a fine-tuned network remembers of its camera: the lights that it was shown."""

import torch
from torch import Tensor, nn

MOST_LIGHTS = 1024


class KnownLights(nn.Module):
    """A prior over log-chroma. One camera's lights cluster more tightly than a network learns."""

    chroma: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        if not 0 < count <= MOST_LIGHTS:
            raise ValueError(f"there must be 1 to {MOST_LIGHTS} known lights")
        self.register_buffer("chroma", torch.zeros(2, count))

    def forward(self, candidates: Tensor) -> Tensor:
        """Return (N, B, B) scores for a (N, 2, B, B) grid of log-chroma."""
        axes = torch.stack([candidates[:, 0, :, 0], candidates[:, 1, 0]], 1)
        squares = (axes[..., None] - self.chroma[:, None]).square()

        def density(width: float) -> Tensor:
            bells = (-squares / (2 * width**2)).clamp_min(-30).exp()  # Denormals would be slow.
            return bells[:, 0] @ bells[:, 1].mT / self.chroma.shape[1]

        # The floor leaves room for a new light. The network has learned part of this prior
        # already, so it counts half.
        return (density(0.03) + 0.02 * density(0.12) + 1e-4).log() / 2
