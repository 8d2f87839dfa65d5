"""Inference on random patches, which Table 3 of the paper compares with the whole image."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from .pooling import Prediction

PAPER_SIDE = 512


def predict_on_patches(
    run: Callable[[Tensor], Prediction], images: Tensor, side: int, count: int, pooling: str
) -> Prediction:
    """Merge the estimates of square patches. Patches without a usable pixel have no say."""
    if not (isinstance(count, int) and 1 <= count <= 1024):
        raise ValueError(f"patches={count!r} must be a whole number from 1 to 1024.")
    if pooling not in ("mean", "median"):
        raise ValueError(f"patch_pooling={pooling!r} is unknown; use 'mean' or 'median'.")
    side = min(side, *images.shape[2:])
    room = np.subtract(images.shape[2:], side - 1)
    votes = []
    for top, left in np.random.default_rng(0).integers(room, size=(count, 2)):
        patch = images[:, :, top : top + side, left : left + side]
        illuminant, confidence = run(patch)[:2]
        vote = torch.cat([illuminant, confidence[:, None]], 1)
        votes.append(torch.where(patch.amax((1, 2, 3))[:, None] > 0, vote, torch.nan))
    stacked = torch.stack(votes)
    merged = stacked.nanmean(0) if pooling == "mean" else stacked.nanquantile(0.5, dim=0)
    merged = merged.nan_to_num(0)
    return Prediction.of_whole(normalize(merged[:, :3], dim=1), merged[:, 3])
