"""Kernels that write balanced pixels."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline, kernel, unless_none
from .runs import RUN, all_below, by_lane, byte_of
from .scalar import curve_terms, decode, encode, float_width, larger, like, smaller


@inline
def _store(value: Any, lowest: Any, highest: Any, model: Any) -> Any:
    value = smaller(larger(value, lowest), highest)
    if float_width(model):
        return like(value, model)
    return like(np.int32(np.rint(value)), model)


@inline
def _protect(x: Any, balanced: Any, limit: Any, guard: Any) -> Any:
    """Raise a channel that nears its clip level, at most to a limit."""
    start, slope, lift = guard
    nearness = smaller(larger((x - start) * slope, like(0, x)), like(1, x))
    raised = balanced + nearness * (x * lift - balanced)
    return larger(balanced, smaller(raised, limit))


@unless_none
def _terms(numbers: Array) -> Any:
    return (
        (numbers[0, 0], numbers[0, 1], numbers[0, 2]),
        (numbers[1, 0], numbers[1, 1], numbers[1, 2]),
        (numbers[2, 0], numbers[2, 1], numbers[2, 2]),
    )


@inline
def _correct(r: Any, g: Any, b: Any, gains: Any, matrix: Any, guards: Any) -> Any:
    red, green, blue = r * gains[0], g * gains[1], b * gains[2]
    if matrix is not None:
        red = matrix[0][0] * r + matrix[0][1] * g + matrix[0][2] * b
        green = matrix[1][0] * r + matrix[1][1] * g + matrix[1][2] * b
        blue = matrix[2][0] * r + matrix[2][1] * g + matrix[2][2] * b
    if guards is None:
        return red, green, blue
    # Red and blue rise no higher than green, since above it they would show as pink.
    green = _protect(g, green, larger(larger(red, green), blue), guards[1])
    return _protect(r, red, green, guards[0]), green, _protect(b, blue, green, guards[2])


@kernel
def balance(block: Array, out: Array, numbers: Array, curve: Any, matrix: Any, guards: Any) -> None:
    """Balance a block into another of its dtype.

    The rows of `numbers` are the black levels, the spans from black to full scale, the gains, and
    the lowest and highest outputs. A matrix, if given, stands in for the gains. Each row of
    `guards` gives where a channel's protection starts, its slope, and the gain that it ends at.
    """
    sources, targets = block.reshape(-1), out.reshape(-1)
    black, span, gains = _terms(numbers)
    lowest, highest = numbers[3, 0], numbers[3, 1]
    one = like(1, lowest)
    scale = one / span[0], one / span[1], one / span[2]
    terms, mixing, guarding = curve_terms(curve), _terms(matrix), _terms(guards)
    blacks, factors = by_lane(black, numbers), by_lane(gains, numbers)
    knee = like(np.inf, one)
    if guards is not None:
        knee = min(guards[0, 0] + black[0], guards[1, 0] + black[1], guards[2, 0] + black[2])
    for start in range(0, sources.size, 3 * RUN):
        source, target = sources[start : start + 3 * RUN], targets[start : start + 3 * RUN]
        if curve is None and matrix is None and (guards is None or all_below(source, knee)):
            for i in range(source.size):
                value = (like(source[i], one) - blacks[i]) * factors[i] + blacks[i]
                target[i] = _store(value, lowest, highest, source[i])
            continue
        for i in range(source.size // 3):
            r, g, b = source[3 * i], source[3 * i + 1], source[3 * i + 2]
            red, green, blue = _correct(
                decode((like(r, one) - black[0]) * scale[0], terms),
                decode((like(g, one) - black[1]) * scale[1], terms),
                decode((like(b, one) - black[2]) * scale[2], terms),
                gains,
                mixing,
                guarding,
            )
            red, green, blue = encode(red, terms), encode(green, terms), encode(blue, terms)
            target[3 * i] = _store(red * span[0] + black[0], lowest, highest, r)
            target[3 * i + 1] = _store(green * span[1] + black[1], lowest, highest, r)
            target[3 * i + 2] = _store(blue * span[2] + black[2], lowest, highest, r)


@kernel
def tabulate(numbers: Array, curve: Any, guards: Any) -> Array:
    """Return (3, 256) uint8 outputs for each input; with guards, the most it may be raised to."""
    table = np.empty((3, 256), np.uint8)
    terms, guarding = curve_terms(curve), _terms(guards)
    for c in range(3):
        black, span, gain, row = numbers[0, c], numbers[1, c], numbers[2, c], table[c]
        for code in range(256):
            x = decode((like(code, black) - black) / span, terms)
            y = x * gain
            if guards is not None:
                y = _protect(x, y, like(np.inf, y), guarding[c])
            row[code] = _store(
                encode(y, terms) * span + black, numbers[3, 0], numbers[3, 1], row[0]
            )
    return table


@inline
def _look_up_pixels(
    source: Array, target: Array, start: int, stop: int, plain: Array, raised: Array
) -> None:
    for i in range(start, stop):
        r, g, b = source[3 * i], source[3 * i + 1], source[3 * i + 2]
        red, blue = plain[0, r], plain[2, b]
        green = min(raised[1, g], max(red, plain[1, g], blue))
        target[3 * i] = max(red, min(raised[0, r], green))
        target[3 * i + 1] = green
        target[3 * i + 2] = max(blue, min(raised[2, b], green))


@inline
def _look_up_word(placed: Array, first: int, word: Any) -> Any:
    low = placed[256 * first + byte_of(word, 0)] | placed[256 * (first + 1) + byte_of(word, 1)]
    return (
        low
        | placed[256 * (first + 2) + byte_of(word, 2)]
        | placed[256 * (first + 3) + byte_of(word, 3)]
    )


@kernel
def look_up(block: Array, out: Array, plain: Array, raised: Array) -> None:
    """Do `balance` on uint8 through the tables of `tabulate`, four pixels at a time."""
    source, target = block.reshape(-1), out.reshape(-1)
    # For each of twelve bytes, its output at its place in a word; negative if it may be raised.
    placed = np.empty((12, 256), np.int64)
    for k in range(12):
        row, outputs, most = placed[k], plain[k % 3], raised[k % 3]
        for code in range(256):
            row[code] = (
                np.int64(outputs[code]) << 8 * (k % 4) if outputs[code] == most[code] else -1
            )
    entries = placed.reshape(-1)
    groups = source.size // 12
    words, results = source[: 12 * groups].view(np.uint32), target[: 12 * groups].view(np.uint32)
    for i in range(groups):
        x = _look_up_word(entries, 0, words[3 * i])
        y = _look_up_word(entries, 4, words[3 * i + 1])
        z = _look_up_word(entries, 8, words[3 * i + 2])
        if (x | y | z) >= 0:
            results[3 * i], results[3 * i + 1], results[3 * i + 2] = x, y, z
        else:
            _look_up_pixels(source, target, 4 * i, 4 * i + 4, plain, raised)
    _look_up_pixels(source, target, 4 * groups, source.size // 3, plain, raised)
