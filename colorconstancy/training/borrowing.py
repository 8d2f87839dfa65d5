"""Put one camera's lights on another's scenes, matched by warmth so that daylight stays outdoors.

Cameras see the same light differently, so warmth is a rank among the lights of one camera.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from .._arrays import Array
from ..datasets import Sample

_RANK_SPREAD = 0.05


def _by_camera(samples: Sequence[Sample]) -> list[Array]:
    """Return the numbers of each camera's samples, from its coolest light to its warmest."""
    cameras = defaultdict(list)
    for number, sample in enumerate(samples):
        cameras[sample.dataset, sample.camera].append(number)
    red, _, blue = np.array([sample.illuminant for sample in samples]).T
    return [np.take(own, np.argsort(red[own] / blue[own], stable=True)) for own in cameras.values()]


def _warmth_ranks(samples: Sequence[Sample]) -> Array:
    """Place each light between 0, its camera's coolest, and 1, its warmest."""
    ranks = np.empty(len(samples))
    for numbers in _by_camera(samples):
        ranks[numbers] = (np.arange(len(numbers)) + 0.5) / len(numbers)
    return ranks


def lights_for(borrowed: Sequence[Sample], own: Sequence[Sample]) -> list[tuple[float, ...]]:
    """Give each borrowed scene the own light of like rank."""
    if not borrowed:
        return []
    coolest_first = np.argsort(_warmth_ranks(own), stable=True)
    picks = coolest_first[(_warmth_ranks(borrowed) * len(own)).astype(int)]
    return [own[pick].illuminant for pick in picks]


class LightPool:
    """All cameras' lights. Otherwise a network learns which scenes each camera happened to see."""

    def __init__(self, samples: Sequence[Sample], lights: Tensor, is_photo: Tensor) -> None:
        cameras = _by_camera(samples)
        self._logs, self._is_photo = lights.log(), is_photo
        self._ranks = torch.from_numpy(_warmth_ranks(samples))
        self._order = torch.from_numpy(np.concatenate(cameras))
        self._sizes = torch.tensor([*map(len, cameras)])
        self._starts = self._sizes.cumsum(0) - self._sizes

    def draw(self, picks: Tensor) -> Tensor:
        """Return (N, 3) lights for some samples: a random camera's, up to halfway to another's."""
        count = len(picks)
        ranks = (self._ranks[picks] + _RANK_SPREAD * torch.randn(count)).clamp(0, 1 - 1e-9)
        cameras = torch.randint(len(self._sizes), (2, count))
        lenders = self._order[self._starts[cameras] + (ranks * self._sizes[cameras]).long()]
        is_alike = self._is_photo[lenders] == self._is_photo[picks]  # A cast is no raw light.
        first, second = self._logs[torch.where(is_alike, lenders, picks)]
        return first.lerp(second, torch.rand(count, 1) / 2).exp()
