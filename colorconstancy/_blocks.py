"""Bring pixels of any dtype and strides into the blocks that kernels take, and back."""

from typing import Any

import numpy as np

from ._arrays import Array
from ._kernels import layouts

_NATIVE = frozenset(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype among the kernels' that holds every value of another."""
    if dtype in _NATIVE:
        return dtype
    native = dtype.newbyteorder("=")
    return native if native in _NATIVE else np.dtype("f4" if dtype.itemsize <= 2 else "f8")


def working_dtype(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """Return the floats in which the kernels compute for blocks of a dtype."""
    return np.float64 if dtype.itemsize == 8 else np.float32


def is_native(pixels: Array) -> bool:
    """Test whether the kernels can read these values."""
    return pixels.dtype in _NATIVE and pixels.flags.aligned


def _has_packed_rows(pixels: Array, channels: int) -> bool:
    size = pixels.itemsize
    _, across, within = pixels.strides
    return across == channels * size and within == size and pixels.shape[2] == channels


def is_block(pixels: Array) -> bool:
    """Test whether the kernels can take (h, w, c) pixels as they lie."""
    return _has_packed_rows(pixels, 3) and is_native(pixels)


def read_only(array: Array) -> Array:
    """Return a read-only view, so that numba compiles one version for either kind of array."""
    view = array.view()
    view.setflags(write=False)
    return view


def _to_native(pixels: Array) -> Array:
    if pixels.dtype != np.float16:
        return np.require(pixels, kernel_dtype(pixels.dtype), "A")
    floats = np.empty(pixels.shape, np.float32)
    layouts.from_halves(read_only(np.require(pixels, None, ["C", "A"]).view(np.uint16)), floats)
    return floats


def to_block(pixels: Array) -> tuple[Array, Array | None]:
    """Return (h, w, c) pixels as a block, copied only if need be, and their alpha if any."""
    source = read_only(pixels if is_native(pixels) else _to_native(pixels))
    if _has_packed_rows(source, 3):
        return source, None
    block, size = np.empty((*source.shape[:2], 3), source.dtype), source.itemsize
    alpha = source[..., 3] if source.shape[2] == 4 else None
    if _has_packed_rows(source, 4):
        layouts.from_rgba(source, block, alpha := np.empty(block.shape[:2], block.dtype))
    elif source.strides[1] == size:
        layouts.from_planar(source, block)
    elif alpha is None and source.strides[1:] == (3 * size, -size):
        layouts.from_reversed(source, block)
    else:
        layouts.copy_colours(source, block)
    return read_only(block), alpha


def copy_from_block(block: Array, alpha: Array | None, source: Array, target: Array) -> None:
    """Invert `to_block`: write a C-contiguous block, with the alpha of its source, to a target."""
    block = read_only(block)
    if alpha is not None:
        if _has_packed_rows(target, 4) and is_native(target):
            layouts.to_rgba(block, np.ascontiguousarray(alpha), target)
            return
        target[..., 3] = source[..., 3]
    if target.dtype == np.float16:
        layouts.to_halves(block, halves := np.empty(block.shape, np.uint16))
        block, target = read_only(halves), target.view(np.uint16)
    if not is_native(target) or _has_packed_rows(target, 3):
        target[..., :3] = block if target.dtype.kind == block.dtype.kind else np.rint(block)
    elif target.strides[1] == target.itemsize:
        layouts.to_planar(block, target)
    else:
        layouts.copy_colours(block, target)
