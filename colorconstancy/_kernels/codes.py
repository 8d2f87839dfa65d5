"""Sum the light of encoded uint8 pixels through a table, for Gray-World on photos."""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import by_types, inline, kernel
from .memory import load, store
from .pixels import stored, unclipped
from .tables import cpu_has, eights, look_up
from .vectors import join, lanes, like, total, view, widest


def _by_pairs(block: Any, keep: Any, top: Any, table: Any) -> Any:
    """Look up two neighbours at once. They are so alike that few entries are ever cached."""
    height, width, _ = block.shape
    words = np.empty((3, (width + lanes(block)) // 8), np.uint64)  # One load serves four pairs.
    red = green = blue = np.uint64(0)
    for y in range(height):
        for x in range(0, width, lanes(block)):
            r, g, b = unclipped(stored(block, keep, y, x), top)
            store(words[0], x // 8, view(r, words))
            store(words[1], x // 8, view(g, words))
            store(words[2], x // 8, view(b, words))
        for i in range((width + 7) // 8):
            for shift in range(0, 64, 16):
                red += table[np.uint16(words[0, i] >> np.uint64(shift))]
                green += table[np.uint16(words[1, i] >> np.uint64(shift))]
                blue += table[np.uint16(words[2, i] >> np.uint64(shift))]
    return red, green, blue


@inline
def _entries(digits: Any, codes: Any) -> Any:
    sums = eights(look_up(digits[3], codes))
    for digit in digits[2], digits[1], digits[0]:
        sums = (sums << 8) + eights(look_up(digit, codes))
    return sums


def _by_digits(block: Any, keep: Any, top: Any, table: Any) -> Any:
    """Look up each of an entry's four bytes apart, in tables that stay in registers."""
    rows = np.empty((4, 256), np.uint8)
    for place in range(4):
        for code in range(256):
            rows[place, code] = table[code] >> 8 * place
    whole = widest(rows)
    digits = (
        load(rows, 0, whole),
        load(rows, 256, whole),
        load(rows, 512, whole),
        load(rows, 768, whole),
    )
    red = green = blue = eights(join(like(0, block), like(0, block)))
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], 2 * lanes(block)):
            a, z = stored(block, keep, y, x), stored(block, keep, y, x + lanes(block))
            r, g, b = unclipped((join(a[0], z[0]), join(a[1], z[1]), join(a[2], z[2])), top)
            red += _entries(digits, r)
            green += _entries(digits, g)
            blue += _entries(digits, b)
    return total(red), total(green), total(blue)


@by_types
def _fastest(block: Any, keep: Any, top: Any, table: Any) -> Any:
    return _by_digits if cpu_has("avx512vbmi") else _by_pairs


@kernel
def light_sums(block: Array, keep: Any, top: int, table: Array) -> Any:
    """Sum the light of uint8 pixels up to `top`, given a uint32 table of each pair of codes."""
    return _fastest(block, keep, top, table)
