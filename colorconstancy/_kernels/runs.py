"""Treat short runs of pixels as flat values.

Telling channels apart costs more than reading them from memory. So a run in which no pixel needs
special care is worked on value by value, beside *lanes*: arrays of its length that hold each
channel's constants or sums.
"""

from typing import Any

import numpy as np

from .._arrays import Array
from .jit import inline
from .scalar import float_width, like, unsigned_bits

RUN = 256
"""Pixels."""


@inline
def by_lane(triple: Any, model: Array) -> Array:
    """Repeat a value for each channel along a run."""
    lanes = np.empty(3 * RUN, model.dtype)
    for i in range(RUN):
        lanes[3 * i], lanes[3 * i + 1], lanes[3 * i + 2] = triple[0], triple[1], triple[2]
    return lanes


@inline
def is_below(highest: Any, level: Any, model: Any) -> Any:
    """Test the highest `unsigned_bits` of some values: negative ones and NaN outrank any level."""
    return highest < unsigned_bits(level) if float_width(model) else highest < level


@inline
def all_below(run: Array, level: Any) -> Any:
    """Test that some values are all from 0 up to, but not including, a positive level."""
    highest = unsigned_bits(like(0, run[0]))
    for i in range(run.size):
        highest = max(highest, unsigned_bits(run[i]))
    return is_below(highest, level, run[0])


@inline
def byte_of(word: Any, k: int) -> Any:
    """Return a byte of a word, from the lowest. One load of four beats four loads of one."""
    return np.uint8(word >> np.uint64(8 * k))
