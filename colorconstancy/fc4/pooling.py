"""Confidence-weighted pooling, and what every network returns."""

from typing import NamedTuple

from torch import Tensor
from torch.nn.functional import normalize


class Poll(NamedTuple):
    """How a vote went."""

    candidates: Tensor
    """(N, 2, B, B) log-chroma."""
    log_shares: Tensor
    """(N, B, B)"""


class Prediction(NamedTuple):
    """A network's output for a batch of N images. Illuminants have unit length."""

    illuminant: Tensor
    """(N, 3) final estimate."""
    confidence: Tensor
    """(N,) higher where the estimate is likelier to be right."""
    local_illuminants: Tensor
    """(N, 3, h, w) estimate of each region."""
    confidence_map: Tensor
    """(N, 1, h, w) weight of each region."""
    drafts: tuple[Tensor, ...] = ()
    """(N, 3) estimates of earlier stages, which training also supervises."""
    expected_error: Tensor | None = None
    """(N,) the error in degrees that the network predicts for itself, if it does."""
    poll: Poll | None = None
    """The vote behind the estimate, which training also supervises."""
    neutral_odds: Tensor | None = None
    """(N,) the log odds that an image is already balanced, which it supervises too."""

    @classmethod
    def of_whole(cls, illuminant: Tensor, confidence: Tensor) -> "Prediction":
        """Return the prediction of a method that takes the image as one region."""
        return cls(
            illuminant, confidence, illuminant[..., None, None], confidence.view(-1, 1, 1, 1)
        )


def confidence_weighted_pool(local_illuminants: Tensor, confidence: Tensor) -> Tensor:
    """Merge local estimates into one (equations 3 and 4 of the FC4 paper).

    Parameters
    ----------
    local_illuminants : (N, 3, h, w) Tensor
        Unit-length estimate of each region.
    confidence : (N, 1, h, w) Tensor
        Non-negative weight of each region.

    Returns
    -------
    (N, 3) Tensor
        The weighted sum, scaled to unit length.
    """
    return normalize((confidence * local_illuminants).sum((-2, -1)), dim=-1)
