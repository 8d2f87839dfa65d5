"""Exact ranks among a frame's pixels, by counting the bits of their scores in two passes."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array
from .._frame import CACHED_PIXELS, Frame, linear_codes
from .._kernels import ranking as kernels
from .._threads import get_num_threads, parallel_map


class Rank(NamedTuple):
    """The score found at one position of the sorted scores."""

    key: int
    below: int
    """How many scores are lower."""
    ties: int
    """How many equal it, itself included."""

    @property
    def score(self) -> float:
        """The score that the key stands for."""
        return float(np.int32(self.key).view(np.float32))


class Ranking:
    """The usable pixels of a frame, scored by their product with each of (k, 3) weights."""

    def __init__(self, frame: Frame, weights: Array) -> None:
        self.frame, self.weights = frame, weights
        if frame.height * frame.width <= CACHED_PIXELS:
            # So few scores are quicker to sort than the buckets are to clear.
            keys = kernels.keys(frame.planes(frame.reading(), slice(None)), weights)
            self._sorted: Array | None = np.sort(keys)[:, np.count_nonzero(keys[0] < 0) :]
            self.count = self._sorted.shape[1]
        else:
            self._sorted = None
            shape = len(weights), kernels.BUCKETS
            self._buckets = self._tally(kernels.count_high_bits, shape)[:, :-1].cumsum(axis=1)
            self.count = int(self._buckets[0, -1])

    def _tally(self, count: Callable[[Array, Array], None], shape: tuple[int, int]) -> Array:
        reading, bands = self.frame.reading(), self.frame.bands(CACHED_PIXELS // 2)
        threads = min(get_num_threads(), len(bands))

        def tally(share: list[slice]) -> Array:
            counts = np.zeros(shape, np.uint32)
            for rows in share:
                count(kernels.keys(self.frame.planes(reading, rows), self.weights), counts)
            return counts

        return np.asarray(sum(parallel_map(tally, [bands[i::threads] for i in range(threads)])))

    def at(self, positions: list[tuple[int, int]]) -> list[Rank]:
        """Return the rank at each (score number, position in ascending order)."""
        if (ordered := self._sorted) is not None:
            keys = [ordered[score, position] for score, position in positions]
            spans = [
                np.searchsorted(ordered[score], [key, key + 1])
                for (score, _), key in zip(positions, keys, strict=True)
            ]
            return [
                Rank(k, start, stop - start) for k, (start, stop) in zip(keys, spans, strict=True)
            ]
        buckets = [(s, int(self._buckets[s].searchsorted(at, "right"))) for s, at in positions]
        wanted = sorted(set(buckets))

        def count(keys: Array, counts: Array) -> None:
            for (score, bucket), row in zip(wanted, counts, strict=True):
                kernels.count_low_bits(keys[score], bucket, row)

        counts = self._tally(count, (len(wanted), 1 << kernels.LOW_BITS))
        ranks = []
        for (score, bucket), (_, position) in zip(buckets, positions, strict=True):
            row = counts[wanted.index((score, bucket))]
            reached = (
                int(self._buckets[score, bucket]) - int(row.sum()) + row.cumsum(dtype=np.int64)
            )
            low = int(reached.searchsorted(position, "right"))
            ties = int(row[low])
            ranks.append(Rank(bucket << kernels.LOW_BITS | low, int(reached[low]) - ties, ties))
        return ranks


def channel_percentiles(frame: Frame, percentile: float) -> Array:
    """Return each channel's percentile over the usable pixels, interpolated as NumPy does."""
    count, values_at = _by_counting(frame) if frame.dtype == np.uint8 else _by_ranking(frame)
    if count == 0:
        return np.zeros(3)
    position, fraction = divmod((count - 1) * percentile / 100, 1)
    pair = int(position), min(int(position) + 1, count - 1)
    return np.asarray(np.reshape(values_at(pair), (3, 2)) @ (1 - fraction, fraction))


def _by_ranking(frame: Frame) -> tuple[int, Callable[[Sequence[int]], ArrayLike]]:
    """Return how many pixels count, and a function for each channel's values at some ranks."""
    ranking = Ranking(frame, np.eye(3))
    return ranking.count, lambda at: [r.score for r in ranking.at([*product(range(3), at)])]


def _by_counting(frame: Frame) -> tuple[int, Callable[[Sequence[int]], ArrayLike]]:
    """Do `_by_ranking` in one pass, for uint8."""
    image = frame.image
    counts = frame.map_blocks(kernels.count_codes, tuple(map(int, image.black)), frame.top())
    reached = np.sum(counts, axis=0).cumsum(axis=1)
    linear = linear_codes(image.curve, image.black, image.full_scale)
    return reached[0, -1], lambda at: [
        linear[c, reached[c].searchsorted(at, "right")] for c in range(3)
    ]


def tail_moments(frame: Frame, weights: Array, low: float, high: float) -> tuple[Array, Array]:
    """Return the sum, and the 3x3 sum of products, of the lowest- and highest-scoring pixels.

    `low` and `high` are percentages of the usable pixels, rounded up. Pixels that tie at a cut
    share its remaining places equally, so the result does not depend on their order.
    """
    ranking = Ranking(frame, weights[None])
    total = ranking.count
    if total == 0:
        return np.zeros(3), np.zeros((3, 3))
    lows, highs = (int(np.ceil(round(total * percent / 100, 6))) for percent in (low, high))
    bottom, top = ranking.at([(0, max(lows - 1, 0)), (0, total - highs)])
    edges = np.array([bottom.key, top.key])
    above = total - top.below - top.ties
    shares = np.array([(lows - bottom.below) / bottom.ties, (highs - above) / top.ties])

    def measure(planes: Array) -> Array:
        keys = kernels.keys(planes, ranking.weights)[0]
        return np.asarray(kernels.tail_moments(planes, keys, edges, shares))

    moments = np.sum(frame.map_planes(measure, frame.bands(CACHED_PIXELS // 2)), axis=0)
    return moments[:3], moments.take([[3, 6, 7], [6, 4, 8], [7, 8, 5]])
