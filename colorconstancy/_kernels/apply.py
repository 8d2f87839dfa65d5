"""Kernels that write balanced pixels."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel, unless_none
from .scalar import curve_terms, decode, encode, float_width, larger, like, smaller


@inline
def _store(value: Any, lowest: Any, highest: Any, model: Any) -> Any:
    value = smaller(larger(value, lowest), highest)
    if float_width(model):
        return like(value, model)
    return like(np.int32(np.rint(value)), model)


@inline
def _protect(x: Any, balanced: Any, brightest: Any, guard: Any) -> Any:
    """Raise a channel that nears its clip level, at most to the pixel's brightest channel."""
    start, slope, lift = guard
    nearness = smaller(larger((x - start) * slope, like(0, x)), like(1, x))
    raised = balanced + nearness * (x * lift - balanced)
    return larger(balanced, smaller(raised, brightest))


@unless_none
def _terms(numbers: Array) -> Any:
    return (
        (numbers[0, 0], numbers[0, 1], numbers[0, 2]),
        (numbers[1, 0], numbers[1, 1], numbers[1, 2]),
        (numbers[2, 0], numbers[2, 1], numbers[2, 2]),
    )


@unless_none
def _triple(values: Array) -> Any:
    return values[0], values[1], values[2]


@inline
def _scale(x: Any, gain: Any, bends: Any, c: int) -> Any:
    if bends is None:
        return x * gain
    return x * gain / (like(1, x) + bends[c] * smaller(x, like(1, x)))


@inline
def _correct(r: Any, g: Any, b: Any, gains: Any, bends: Any, matrix: Any, guards: Any) -> Any:
    red, green = _scale(r, gains[0], bends, 0), _scale(g, gains[1], bends, 1)
    blue = _scale(b, gains[2], bends, 2)
    if matrix is not None:
        red = matrix[0][0] * r + matrix[0][1] * g + matrix[0][2] * b
        green = matrix[1][0] * r + matrix[1][1] * g + matrix[1][2] * b
        blue = matrix[2][0] * r + matrix[2][1] * g + matrix[2][2] * b
    if guards is None:
        return red, green, blue
    brightest = larger(larger(red, green), blue)
    return (
        _protect(r, red, brightest, guards[0]),
        _protect(g, green, brightest, guards[1]),
        _protect(b, blue, brightest, guards[2]),
    )


@kernel
def balance(
    block: Array, out: Array, numbers: Array, curve: Any, bends: Any, matrix: Any, guards: Any
) -> None:
    """Balance a block into another of its dtype.

    The rows of `numbers` are the black levels, the spans from black to full scale, the gains, and
    the lowest and highest outputs. A matrix, if given, stands in for the gains. `bends`
    are those of a tone curve. Each row of `guards` gives where a channel's protection starts, its slope,
    and the gain that it ends at.
    """
    source, target = block.reshape(-1), out.reshape(-1)
    black, span, gains = _terms(numbers)
    lowest, highest = numbers[3, 0], numbers[3, 1]
    one = like(1, lowest)
    scale = one / span[0], one / span[1], one / span[2]
    terms, mixing, guarding = curve_terms(curve), _terms(matrix), _terms(guards)
    bending = _triple(bends)
    for i in range(source.size // 3):
        r, g, b = source[3 * i], source[3 * i + 1], source[3 * i + 2]
        red, green, blue = _correct(
            decode((like(r, one) - black[0]) * scale[0], terms),
            decode((like(g, one) - black[1]) * scale[1], terms),
            decode((like(b, one) - black[2]) * scale[2], terms),
            gains,
            bending,
            mixing,
            guarding,
        )
        target[3 * i] = _store(encode(red, terms) * span[0] + black[0], lowest, highest, r)
        target[3 * i + 1] = _store(encode(green, terms) * span[1] + black[1], lowest, highest, r)
        target[3 * i + 2] = _store(encode(blue, terms) * span[2] + black[2], lowest, highest, r)


@kernel
def tabulate(numbers: Array, curve: Any, bends: Any, guards: Any) -> Array:
    """Return (3, 256) uint8 outputs for each input; with guards, the most it may be raised to."""
    table = np.empty((3, 256), np.uint8)
    terms, guarding = curve_terms(curve), _terms(guards)
    for c in range(3):
        black, span, gain, row = numbers[0, c], numbers[1, c], numbers[2, c], table[c]
        for code in range(256):
            x = decode((like(code, black) - black) / span, terms)
            y = _scale(x, gain, bends, c)
            if guards is not None:
                y = _protect(x, y, like(np.inf, y), guarding[c])
            row[code] = _store(
                encode(y, terms) * span + black, numbers[3, 0], numbers[3, 1], row[0]
            )
    return table


@kernel
def look_up(block: Array, out: Array, plain: Array, raised: Array) -> None:
    """Do `balance` on uint8 through the tables of `tabulate`."""
    source, target = block.reshape(-1), out.reshape(-1)
    for i in range(source.size // 3):
        r, g, b = source[3 * i], source[3 * i + 1], source[3 * i + 2]
        brightest = max(plain[0, r], plain[1, g], plain[2, b])
        target[3 * i] = min(raised[0, r], brightest)
        target[3 * i + 1] = min(raised[1, g], brightest)
        target[3 * i + 2] = min(raised[2, b], brightest)
