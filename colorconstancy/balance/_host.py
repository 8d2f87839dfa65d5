"""Balance NumPy pixels with the numba kernels."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from .._arrays import Array
from .._blocks import copy_from_block, is_block, kernel_dtype, to_block, working_dtype
from .._frame import Frame, map_frames
from .._image import Image
from .._kernels import apply as kernels
from .._threads import parallel_map
from ..color import Curve
from ._correction import Settings, in_linear_light, spans


def balance(image: Image, lights: Array, settings: Settings, out: Array | None) -> Array:
    """Return an image's channels-last pixels, balanced."""
    pixels = image.pixels
    if out is None:
        out = image.allocate()
    elif np.may_share_memory(pixels, out):
        same = out.ctypes.data == pixels.ctypes.data and out.strides == pixels.strides
        image = image if same else image.holding(pixels.copy(), None)
    if image.white is None:
        map_frames(image, Frame.survey)  # It may refuse a frame, so write nothing before.
    target, working = out, working_dtype(kernel_dtype(pixels.dtype))
    gains, matrices = settings.correction(lights, image)
    gains = gains.astype(working, "C")

    def write(frame: Frame) -> None:
        index = frame.index
        if settings.strength == 0 or len({*lights[index].tolist()}) == 1:
            np.copyto(target[index], frame.pixels)
        else:
            matrix = None if matrices is None else matrices[index].astype(working, "C")
            _balance(frame, gains[index], matrix, settings.clip, target[index])

    map_frames(image, write)
    return out


def _levels(frame: Frame, clip: bool) -> tuple[float, float]:
    """Return the level of blown highlights, infinite if there are none, and the highest output."""
    image = frame.image
    if not clip:
        return math.inf, math.inf
    if image.white is not None and image.white < math.inf:
        return image.full_scale, image.full_scale
    peak, _, surely_clipped = frame.survey()
    ceiling = image.full_scale if peak <= image.full_scale else math.inf
    is_blown = image.white is None and (surely_clipped or peak == ceiling)
    return peak if is_blown else math.inf, ceiling


@lru_cache(maxsize=64)
def _constants(
    dtype: np.dtype[Any],
    curve: Curve | None,
    black: tuple[float, ...],
    full_scale: float,
    largest: float,
    clip_level: float,
    ceiling: float,
    mixes: bool,
) -> tuple[Array, Array | None]:
    """Return the kernels' levels and curve."""
    if dtype.kind == "f":
        lowest = 0 if (mixes or any(black)) and ceiling < math.inf else -math.inf
        highest = min(ceiling, largest) if dtype.itemsize == 2 else ceiling
    else:
        lowest, highest = np.iinfo(dtype).min, min(ceiling, largest)
    span = spans(curve, black, full_scale)
    stored = np.array([[clip_level if clip_level > max(black) else math.inf], [ceiling]])
    rows = [black, span, (lowest, highest, 0), *in_linear_light(stored, black, span, curve)]
    working = working_dtype(kernel_dtype(dtype))
    return np.array(rows, working), curve and np.array(curve, working)


def _balance(frame: Frame, gains: Array, matrix: Array | None, clip: bool, out: Array) -> None:
    image, pixels = frame.image, frame.pixels
    description = pixels.dtype, image.curve, image.black, image.full_scale, image.largest
    constants = _constants(*description, *_levels(frame, clip), matrix is not None)
    correct = (
        kernels.balance_codes if matrix is None and frame.dtype.char == "B" else kernels.balance
    )
    is_direct = is_block(out)

    def write(rows: slice) -> None:
        block, alpha = to_block(pixels[rows])
        balanced = out[rows] if is_direct else np.empty(block.shape, block.dtype)
        correct(block, balanced, gains, matrix, *constants)
        if not is_direct:
            copy_from_block(balanced, alpha, pixels[rows], out[rows])

    parallel_map(write, frame.streamed_bands() if is_direct else frame.bands())
