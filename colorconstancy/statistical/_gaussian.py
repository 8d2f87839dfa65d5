"""The Gaussian derivative filters of van de Weijer, Gevers and Gijsenij (2007)."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from .._arrays import Array


class Term(NamedTuple):
    """One separable filter, whose square adds to a derivative's squared magnitude."""

    axis: int | None
    """The taps apply to differences between neighbours along this axis, or to the pixels."""
    down: Array
    across: Array


class Derivative(NamedTuple):
    """A derivative's terms, how far they reach, and the border to drop for their sake."""

    terms: tuple[Term, ...]
    radius: int
    border: int

    def interior(self, length: int) -> range:
        """Return the positions on an axis that are clear of the border; at least the middle one."""
        border = min(self.border, (length - 1) // 2)
        return range(border, length - border)

    def packed(self, dtype: DTypeLike) -> tuple[Array, Array]:
        """Return the terms for a kernel: axes with -1 for None, and (n, 2, 2 * radius + 1) taps."""
        taps = np.zeros((len(self.terms), 2, 2 * self.radius + 1), dtype)
        for row, (_, down, across) in zip(taps, self.terms, strict=True):
            row[0, : len(down)], row[1, : len(across)] = down, across
        return np.array([-1 if term.axis is None else term.axis for term in self.terms]), taps


def scale_for(sigma: float | None, height: int, width: int) -> tuple[int, float]:
    """Return the side of the cells to average pixels over, and the sigma in those cells.

    The default sigma is a thousandth of the shorter side, but at least one pixel. The cells do
    part of its smoothing, so that the filters need not grow with the image.
    """
    if sigma is not None:
        return 1, sigma
    sigma = max(min(height, width) / 1000, 1)
    cell = int(sigma)
    return cell, (sigma**2 - (cell**2 - 1) / 12) ** 0.5 / cell


@lru_cache(maxsize=32)
def derivative(order: int, sigma: float) -> Derivative:
    """Build the filters of one order.

    A derivative's taps sum to zero, so it equals a shorter filter of the differences between
    neighbours. In that form a left-out pixel is easy to ignore: its differences are zero.
    """
    radius = max(int(3 * sigma + 0.5), 1)
    x = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 * (x / max(sigma, 0.1)) ** 2)
    bell /= bell.sum()
    slope = x * bell / (x * x * bell).sum()
    bend = (x * x - max(sigma, 0.1) ** 2) * bell
    bend -= bend.mean()
    bend /= (x * x / 2 * bend).sum()
    first, second = -slope.cumsum()[:-1], -bend.cumsum()[:-1]
    terms = (
        (Term(None, bell, bell),),
        (Term(1, bell, first), Term(0, first, bell)),
        (Term(1, bell, second), Term(0, second, bell), Term(1, 2 * slope, first)),
    )
    return Derivative(terms[order], radius, int(sigma + 1))
