"""Exact ranks among a frame's pixels, in one pass and without storing most of them.

A random sample brackets each cut (Floyd and Rivest, 1975). The pass then sums the pixels beyond
the bracket and keeps only those inside. If the cut turns out to lie outside, the bracket widens.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from .._arrays import Array
from .._frame import Frame, Reading
from .._kernels.ranking import split

_FEW_PIXELS = 1 << 13
"""So few are quicker to keep than to sample."""
_UNBOUNDED = (-math.inf, math.inf)


class Tail(NamedTuple):
    """The highest-scoring pixels. *Moments* are (4, 4) sums of the products of 1, R, G and B."""

    total: int
    """How many pixels of the frame are usable."""
    bracket: Array
    ends: Array
    """The moments of the pixels at the bracket's low end, at its high end, and above it."""
    inside: Array
    """(4, n) the score and colour of each pixel inside the bracket."""

    def holds(self, share: float) -> bool:
        """Test that the ranks around a share of all the pixels lie within the bracket."""
        above, reached = self.ends[2, 0, 0], self.ends[:, 0, 0].sum() + self.inside.shape[1]
        rank = share * self.total
        return bool(above <= max(rank - 2, 0) and min(rank + 2, self.total) <= reached)

    def score_at(self, rank: int) -> float:
        """Return the score that so many others come before."""
        place = self.inside.shape[1] - 1 - (rank - int(self.ends[1:, 0, 0].sum()))
        if 0 <= place < self.inside.shape[1]:
            return float(np.partition(self.inside[0], place)[place])
        return float(self.bracket[0 if place < 0 else 1])

    def moments(self, percent: float) -> Array:
        """Return the moments of a percentage of the pixels, rounded up.

        Pixels that tie at the cut share its remaining places equally, whatever their order.
        """
        if (wanted := math.ceil(round(self.total * percent / 100, 6))) == 0:
            return np.zeros((4, 4))
        cut, scores = self.score_at(wanted - 1), np.append(self.bracket, math.inf)
        sure, tied = (
            self.ends[test(scores, cut)].sum(0) + _moments(self.inside, test(self.inside[0], cut))
            for test in (np.greater, np.equal)
        )
        return np.asarray(sure + tied * (wanted - sure[0, 0]) / tied[0, 0])


def _moments(inside: Array, chosen: Array) -> Array:
    factors = inside.compress(chosen, 1).astype(np.float64)
    factors[0] = 1
    return np.asarray(np.einsum("in,jn->ij", factors, factors))  # BLAS would start its own threads.


def _split(
    frame: Frame, reading: Reading, weights: Array, brackets: Sequence[object]
) -> list[Tail]:
    weights, ends = (np.array(values, reading.levels.dtype) for values in (weights, brackets))
    totals, moments, inside = zip(*frame.map_blocks(split, *reading, weights, ends), strict=True)
    upper = np.sum(moments, (0, -1))
    whole = np.maximum(upper, upper.swapaxes(-1, -2))
    insides = [np.hstack([band.pop(0) for band in inside]) for _ in weights]  # Frees as it joins.
    return [Tail(int(sum(totals)), *fields) for fields in zip(ends, whole, insides, strict=True)]


def _sample(frame: Frame, reading: Reading, weights: Array) -> list[Array]:
    """Return the sorted scores of some random pixels, for each weight."""
    pixels = frame.height * frame.width
    places = np.sort(np.random.default_rng(0).integers(0, pixels, (1, int(pixels ** (2 / 3) / 2))))
    sample = frame.pick(*np.divmod(places, frame.width))
    return [np.sort(_split(sample, reading, w[None], [_UNBOUNDED])[0].inside[0]) for w in weights]


def _bracket(scores: Array, share: float, deviations: float) -> tuple[float, float]:
    """Return the scores around a share of the highest, from a sorted sample."""
    middle, spread = (1 - share) * len(scores), math.sqrt(len(scores) * share * (1 - share))
    low, high = (round(middle + side * deviations * (spread + 1)) for side in (-1, 1))
    return scores[low] if low >= 0 else -math.inf, scores[high] if high < len(scores) else math.inf


def tails(frame: Frame, reading: Reading, weights: Array, share: float) -> list[Tail]:
    """Score pixels by their product with each of (k, 3) weights, and find the highest share."""
    if frame.height * frame.width <= _FEW_PIXELS:
        return _split(frame, reading, weights, [_UNBOUNDED] * len(weights))
    samples = _sample(frame, reading, weights)
    for attempt in count():
        found = _split(
            frame, reading, weights, [_bracket(s, share, 3 * 4**attempt) for s in samples]
        )
        if all(tail.holds(share) for tail in found):
            break
    return found


def channel_percentiles(frame: Frame, percentile: float) -> Array:
    """Return each channel's percentile over the usable pixels, interpolated as NumPy does."""
    # A transfer curve keeps the order, so only the answers need decoding.
    reading, curve = frame.reading()._replace(curve=None), frame.image.curve
    sign, share = (1, 1 - percentile / 100) if percentile > 50 else (-1, percentile / 100)
    found = tails(frame, reading, sign * np.eye(3), share)
    if (last := found[0].total - 1) < 0:
        return np.zeros(3)
    rank, fraction = divmod(last * share, 1)
    ranks = int(rank), min(int(rank) + 1, last)
    pairs = sign * np.array([[tail.score_at(rank) for rank in ranks] for tail in found])
    return np.asarray((curve.decode(pairs) if curve else pairs) @ (1 - fraction, fraction))
