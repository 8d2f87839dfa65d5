"""What training minimises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ..fc4.networks.clues import log_chroma, working_gamma
from ..fc4.pooling import Poll, Prediction
from ..metrics import angular_error

_WORST_DRAFT = 10
"""Degrees beyond which a draft is let go. Only the last stage can leave a vivid photo alone."""
_LABEL_NOISE = 0.03


def _poll_loss(poll: Poll, truth: Tensor) -> Tensor:
    """Return the cross-entropy that makes a vote's shares probabilities of the log-chroma."""
    distances = (poll.candidates - truth[..., None, None]).square().sum(1).flatten(1)
    target = (-distances / (2 * _LABEL_NOISE**2)).softmax(1)
    return -(target * poll.log_shares.flatten(1)).sum(1)


def loss_of(
    prediction: Prediction, lights: Tensor, is_photo: Tensor, repeated: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the loss, and the mean angular error that is its main part.

    The batch ends with second views of its `repeated` images, whose estimates should agree.
    Photos are compared under the gamma that the default network sees them in, or their wider
    colours would outweigh the raw frames.
    """
    is_neutral = (lights == lights[:, :1]).all(1).float()
    root = 1 / working_gamma(is_photo)
    lights, estimates, *drafts = (
        light.sign() * (light.abs() + 1e-9) ** root
        for light in (lights, prediction.illuminant, *prediction.drafts)
    )
    error = angular_error(estimates, lights)
    loss = error + sum(angular_error(d, lights).clamp_max(_WORST_DRAFT) for d in drafts) / 2
    if (expected := prediction.expected_error) is not None:
        loss = loss + 0.3 * (error.detach() / expected + expected.log())  # Least at the mean error.
    if prediction.poll is not None:
        loss = loss + _poll_loss(prediction.poll, log_chroma(lights.log())) / 2
    if (odds := prediction.neutral_odds) is not None:
        loss = loss + binary_cross_entropy_with_logits(odds, is_neutral, reduction="none") / 2
    total: Tensor = torch.mean(loss)
    if len(repeated):
        total = total + angular_error(estimates[repeated], estimates[-len(repeated) :]).mean() / 2
    return total, error.detach().mean()
