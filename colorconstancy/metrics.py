"""Angular errors, and the statistics that papers report of them."""

import math
from dataclasses import dataclass

import numpy as np

from ._arrays import ArrayOrTensor, is_tensor, namespace, to_numpy, triples, unit_length

__all__ = ["Summary", "angular_error", "reproduction_error", "summarize"]


def _pair(estimate: ArrayOrTensor, truth: ArrayOrTensor) -> tuple[ArrayOrTensor, ArrayOrTensor]:
    like = estimate if is_tensor(estimate) else truth
    return triples(estimate, "estimate", like), triples(truth, "truth", like)


def angular_error(estimate: ArrayOrTensor, truth: ArrayOrTensor) -> ArrayOrTensor:
    """Return the recovery angular error: the angle between two illuminants, in degrees.

    It is computed as ``atan2(|a x b|, a . b)``, which unlike ``arccos`` is accurate and has a
    finite gradient near zero. It is also the training loss.

    Parameters
    ----------
    estimate, truth : (..., 3) array or tensor
        Linear colours of any length. They broadcast against each other.

    Returns
    -------
    (...) array, or tensor if either input is one
        NaN where a colour is zero or not finite, and so has no direction.

    Examples
    --------
    >>> print(cc.metrics.angular_error([1, 1, 0], [2, 0, 0]).round(6))
    45.0
    """
    estimate, truth = _pair(estimate, truth)
    xp = namespace(estimate)
    with np.errstate(invalid="ignore"):
        a, b = unit_length(estimate), unit_length(truth)
    cross = a * xp.roll(b, 1, -1) - b * xp.roll(a, 1, -1)
    return xp.atan2(xp.linalg.vector_norm(cross, axis=-1), (a * b).sum(-1)) * (180 / math.pi)


def reproduction_error(estimate: ArrayOrTensor, truth: ArrayOrTensor) -> ArrayOrTensor:
    """Return the angle in degrees between neutral and a gray balanced by the estimate.

    This is the reproduction angular error of Finlayson and Zakizadeh (2014). Arguments are as
    for `angular_error`, but here their order matters.

    Examples
    --------
    >>> print(cc.metrics.reproduction_error([0.5, 0.8, 0.3], [0.5, 0.8, 0.6]).round(2))
    19.47
    """
    estimate, truth = _pair(estimate, truth)
    with np.errstate(divide="ignore", invalid="ignore"):
        return angular_error(truth / estimate, (1, 1, 1))


@dataclass(frozen=True)
class Summary:
    """The statistics of a set of errors, in the errors' unit."""

    mean: float
    median: float
    trimean: float
    """(first quartile + 2 x median + third quartile) / 4."""
    best25: float
    """Mean of the smallest quarter."""
    worst25: float
    """Mean of the largest quarter."""
    p95: float
    max: float
    geometric_mean: float
    """Geometric mean of the first five statistics, as in Table 5 of the FC4 paper."""


def summarize(errors: ArrayOrTensor) -> Summary:
    """Return the statistics that colour constancy papers report.

    Percentiles are NumPy's, linearly interpolated. As in FC4's code, the best quarter of n sorted
    errors is the first ``floor(n / 4)``, though at least one, and the worst quarter is the last
    ``ceil(n / 4)``.

    Parameters
    ----------
    errors : array or tensor
        One or more finite, non-negative errors, in any shape.

    Examples
    --------
    >>> summary = cc.metrics.summarize([1, 2, 3, 4, 5, 6])
    >>> summary.mean, summary.best25, summary.worst25
    (3.5, 1.0, 5.5)
    """
    errors = np.asarray(to_numpy(errors), dtype=np.float64).ravel()
    if errors.size == 0:
        raise ValueError("errors is empty; there must be at least one to summarize.")
    bad = np.flatnonzero(~np.isfinite(errors) | (errors < 0))
    if bad.size:
        raise ValueError(
            f"errors[{bad[0]}] is {errors[bad[0]]}; all must be finite and at least 0."
        )
    errors = np.sort(errors)
    lower, median, upper, p95 = np.percentile(errors, [25, 50, 75, 95])
    best, worst = errors[: max(errors.size // 4, 1)], errors[3 * errors.size // 4 :]
    five = [errors.mean(), median, (lower + 2 * median + upper) / 4, best.mean(), worst.mean()]
    return Summary(*map(float, (*five, p95, errors[-1], np.prod(five) ** 0.2)))
