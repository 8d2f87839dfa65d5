"""Memory for large results, which costs a third of a call if it comes fresh from the system."""

import math
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from ._arrays import Array

_HUGE_PAGE = 1 << 21
_SMALLEST = 32 << 20
"""Below this size, malloc reuses memory by itself."""
_LARGEST_KEPT = 256 << 20

_spare: deque[Array] = deque(maxlen=1)
"""The memory of the last result to be freed."""


def _room(size: int) -> Array:
    with suppress(IndexError):
        if (room := _spare.pop()).size == size:
            return room
        del room  # Before another is reserved.
    return np.empty(size, np.uint8)


def empty(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Do `numpy.empty`, but reuse the memory of a large result that nothing refers to any more."""
    size = math.prod(shape) * dtype.itemsize
    if size < _SMALLEST:
        return np.empty(shape, dtype)
    room = _room(size + _HUGE_PAGE)
    start = -room.ctypes.data % _HUGE_PAGE  # Ragged ends cost hundreds of page faults.
    values = np.frombuffer(room[start : start + size].data, dtype)
    if size <= _LARGEST_KEPT:
        weakref.finalize(values.base, _spare.append, room)  # Every view holds this base.
    return values.reshape(shape)
