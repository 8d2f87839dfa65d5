"""Kernels that copy (h, w, c) pixels between blocks and the layouts that callers have."""

import numpy as np

from .._arrays import Array
from .jit import kernel
from .memory import load, load_rgb, load_rgba, store, store_rgb, store_rgba
from .vectors import absolute, cast, lanes, like, view, where


@kernel
def copy_colours(source: Array, target: Array) -> None:
    """Copy the first three channels between arrays of any strides."""
    for y in range(source.shape[0]):
        for x in range(source.shape[1]):
            r, g, b = source[y, x, 0], source[y, x, 1], source[y, x, 2]
            target[y, x, 0], target[y, x, 1], target[y, x, 2] = r, g, b


@kernel
def from_planar(source: Array, block: Array) -> None:
    """Copy from pixels whose channels each have contiguous rows."""
    model = like(0, block)
    for y in range(block.shape[0]):
        r, g, b = source[y, :, 0], source[y, :, 1], source[y, :, 2]
        for x in range(0, block.shape[1], lanes(block)):
            store_rgb(block[y], x, (load(r, x, model), load(g, x, model), load(b, x, model)))


@kernel
def to_planar(block: Array, target: Array) -> None:
    """Invert `from_planar`."""
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = load_rgb(block[y], x)
            store(target[y, :, 0], x, r)
            store(target[y, :, 1], x, g)
            store(target[y, :, 2], x, b)


@kernel
def from_reversed(source: Array, block: Array) -> None:
    """Copy from ``other_block[..., ::-1]``."""
    for y in range(block.shape[0]):
        row = source[y, :, ::-1]
        for x in range(0, block.shape[1], lanes(block)):
            b, g, r = load_rgb(row, x)
            store_rgb(block[y], x, (r, g, b))


@kernel
def from_rgba(source: Array, block: Array, alpha: Array) -> None:
    """Copy from contiguous rows of four channels, to a block and an (h, w) array."""
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b, a = load_rgba(source[y], x)
            store_rgb(block[y], x, (r, g, b))
            store(alpha[y], x, a)


@kernel
def to_rgba(block: Array, alpha: Array | None, target: Array) -> None:
    """Invert `from_rgba`. Without an alpha, the fourth channel is 0."""
    for y in range(block.shape[0]):
        for x in range(0, block.shape[1], lanes(block)):
            r, g, b = load_rgb(block[y], x)
            store_rgba(
                target[y], x, (r, g, b, like(0, r) if alpha is None else load(alpha[y], x, r))
            )


@kernel
def from_halves(bits: Array, floats: Array) -> None:
    """Turn the bits of contiguous float16 into float32, which NumPy does one value at a time."""
    for i in range(0, bits.size, lanes(bits)):
        half = cast(load(bits, i, like(0, bits)), np.int32)
        size = half & 0x7FFF
        normal = (size << 13) + where(size < 0x7C00, like(112 << 23, size), 224 << 23)
        size = where(size < 0x400, view(cast(size, floats) * 2.0**-24, size), normal)
        store(floats, i, view(size | (half & 0x8000) << 16, floats))


@kernel
def to_halves(floats: Array, bits: Array) -> None:
    """Invert `from_halves`, rounding to the nearest even."""
    for i in range(0, bits.size, lanes(bits)):
        value = load(floats, i, like(0, bits))
        size, word = absolute(value), view(absolute(value), np.int32)
        normal = (word + (0xFFF - (112 << 23)) + (word >> 13 & 1)) >> 13
        subnormal = view(size + 0.5, word) - 0x3F000000  # The addition does the rounding.
        half = where(size < 2.0**-14, subnormal, where(size < 2.0**16, normal, 0x7C00))
        half = where(size == size, half, 0x7E00) | (view(value, word) >> 16 & 0x8000)
        store(bits, i, cast(half, bits))


@kernel
def gather(pixels: Array, rows: Array, columns: Array) -> Array:
    """Return ``pixels[rows, columns]`` for 2-D indices of one shape, several times faster."""
    picked = np.empty((*rows.shape, pixels.shape[2]), pixels.dtype)
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            pixel, target = pixels[np.uintp(rows[i, j]), np.uintp(columns[i, j])], picked[i, j]
            target[0], target[1], target[2] = pixel[0], pixel[1], pixel[2]
            if pixels.shape[2] == 4:
                target[3] = pixel[3]
    return picked
