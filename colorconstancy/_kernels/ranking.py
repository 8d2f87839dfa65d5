"""The kernel that ranks pixels by a score, storing only those near a cut."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel
from .maths import curve_terms
from .memory import load, store
from .pixels import read, unpack
from .vectors import cast, flags, fold, lanes, like, total, where


@inline
def _add_moments(sums: Array, chosen: Any, r: Any, g: Any, b: Any) -> None:
    """Add to the upper triangle of (4, 4, lanes) sums of the products of 1, R, G and B."""
    factors = like(1, r), r, g, b
    for i in range(4):
        for j in range(i, 4):
            product = fold(where(chosen, factors[i], 0) * factors[j])
            store(sums[i, j], 0, load(sums[i, j], 0, product) + product)


@inline
def _place(run: Array, low: Any, high: Any, moments: Array, inside: Array, count: int) -> int:
    """Put a (4, n) run of scores and colours where `split` says, and return the new count."""
    model = like(0, run)
    for at in range(0, run.shape[1], lanes(model)):
        score = load(run[0], at, model)
        r, g, b = load(run[1], at, model), load(run[2], at, model), load(run[3], at, model)
        groups = (score == low) & (score < high), score == high, score > high
        for k in range(3):
            if flags(groups[k]):
                _add_moments(
                    moments[k], groups[k], cast(r, moments), cast(g, moments), cast(b, moments)
                )
        if flags((score > low) & (score < high)):
            for lane in range(at, at + lanes(model)):
                for row in range(4):
                    inside[row, count] = run[row, lane]
                count += (run[0, lane] > low) & (run[0, lane] < high)
    return count


@inline
def _grown(values: Array, length: int) -> Array:
    """Return a copy of a 3-D array with a longer last axis."""
    grown = np.empty((*values.shape[:2], length), values.dtype)
    for k, row in np.ndindex(values.shape[:2]):
        source, target = values[k, row], grown[k, row]
        for n in range(source.size):
            target[n] = source[n]
    return grown


@kernel
def split(
    block: Array, keep: Any, levels: Array, curve: Any, weights: Array, brackets: Array
) -> Any:
    """Score the usable pixels by each of (k, 3) weights, and sort them against (k, 2) brackets.

    Returns their number; the (k, 3, 4, 4, lanes) moments of those at the low end, at the high end
    and above it; and for each weight, the (4, n) scores and colours of those inside.
    """
    height, width, _ = block.shape
    numbers, terms, step = unpack(levels), curve_terms(curve), lanes(block)
    moments = np.zeros((len(weights), 3, 4, 4, 4))
    inside = np.empty((len(weights), 4, width + 1), levels.dtype)
    run, counts, usable = np.empty((4, step), levels.dtype), np.zeros(len(weights), np.intp), 0.0
    for y in range(height):
        if max(counts) + width >= inside.shape[2]:
            inside = _grown(inside, (max(counts) + width) * 5 // 4 + 1)
        seen = like(0, levels)
        for x in range(0, width, step):
            r, g, b = read(block, keep, y, x, numbers, terms)
            is_usable = r + g + b > 0
            seen += fold(where(is_usable, like(1, r), 0))
            for k in range(len(weights)):
                score = weights[k, 0] * r + weights[k, 1] * g + weights[k, 2] * b
                low, high = brackets[k, 0], brackets[k, 1]
                if flags(score >= low):
                    for row in range(4):
                        store(run[row], 0, (where(is_usable, score, np.nan), r, g, b)[row])
                    counts[k] = _place(run, low, high, moments[k], inside[k], counts[k])
        usable += total(seen)
    return usable, moments, [inside[k, :, : counts[k]].copy() for k in range(len(weights))]
