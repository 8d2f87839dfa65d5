"""Lend a camera's lights to other cameras' scenes. A hundred images hold few scenes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from .._arrays import Array
from ..datasets import Sample


def _warmth_ranks(samples: Sequence[Sample]) -> Array:
    """Place each light between 0, its camera's coolest, and 1, its warmest."""
    cameras = defaultdict(list)
    for number, sample in enumerate(samples):
        cameras[sample.dataset, sample.camera].append(number)
    red, _, blue = np.array([sample.illuminant for sample in samples]).T
    ranks = np.empty(len(samples))
    for numbers in cameras.values():
        order = np.argsort(red[numbers] / blue[numbers], stable=True)
        ranks[np.take(numbers, order)] = (np.arange(len(numbers)) + 0.5) / len(numbers)
    return ranks


def lights_for(borrowed: Sequence[Sample], own: Sequence[Sample]) -> list[tuple[float, ...]]:
    """Give each borrowed scene the own light of like rank, so that daylight stays outdoors."""
    if not borrowed:
        return []
    coolest_first = np.argsort(_warmth_ranks(own), stable=True)
    picks = coolest_first[(_warmth_ranks(borrowed) * len(own)).astype(int)]
    return [own[pick].illuminant for pick in picks]
