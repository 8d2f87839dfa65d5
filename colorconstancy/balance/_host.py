"""Balance NumPy pixels with the numba kernels."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from .._arrays import Array
from .._frame import Frame, is_block, map_frames, read_only, to_block
from .._image import Image
from .._kernels import apply as kernels
from .._kernels.pixels import copy_colours
from .._threads import parallel_map
from ..color import Curve
from ._correction import Settings, highlight_guards, in_linear_light, spans

Triple: TypeAlias = tuple[float, ...]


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
    target = out
    map_frames(image, lambda f: _balance(f, lights[f.index], settings, target[f.index]))
    return out


def _levels(frame: Frame, clip: bool) -> tuple[float | None, float]:
    """Return the level of blown highlights, if there may be any, and the highest output."""
    image = frame.image
    if not clip:
        return None, math.inf
    if image.white is not None and image.white < math.inf:
        return image.full_scale, image.full_scale
    peak, _, surely_clipped = frame.survey()
    ceiling = image.full_scale if peak <= image.full_scale else math.inf
    return peak if image.white is None and (surely_clipped or peak == ceiling) else None, ceiling


@lru_cache(maxsize=64)
def _linear(
    clip_level: float, ceiling: float, black: Triple, span: Triple, curve: Curve | None
) -> Array:
    return np.asarray(in_linear_light(np.array([[clip_level], [ceiling]]), black, span, curve))


def _plan(frame: Frame, light: Array, settings: Settings) -> Callable[[Array, Array], None]:
    """Return the function that balances one of this frame's blocks into another."""
    image = frame.image
    gains, matrix = settings.correction(light, image)
    clip_level, ceiling = _levels(frame, settings.clip)
    working = np.float64 if frame.dtype == np.float64 else np.float32
    span, guards = spans(image), None
    if clip_level is not None and clip_level > max(image.black):
        clipped, top = _linear(clip_level, ceiling, image.black, span, image.curve)
        guards = np.array(highlight_guards(gains, clipped, top), working).T.copy()
        if matrix is None and (gains.astype(working) >= guards[:, 2]).all():
            guards = None  # Saturating is enough.
    if image.is_integer:
        lowest, highest = float(np.iinfo(frame.pixels.dtype).min), min(ceiling, image.largest)
    else:
        turns_negative = matrix is not None or any(image.black)
        lowest = 0 if turns_negative and ceiling < math.inf else -math.inf
        highest = min(ceiling, image.largest) if frame.pixels.itemsize == 2 else ceiling
    numbers = np.array([image.black, span, gains, (lowest, highest, 0)], working)
    curve = image.curve and np.array(image.curve, working)
    if matrix is not None:
        matrix = np.ascontiguousarray(matrix, working)
    elif frame.dtype == np.uint8:
        plain = kernels.tabulate(numbers, curve, None)
        raised = plain if guards is None else kernels.tabulate(numbers, curve, guards)
        return lambda block, out: kernels.look_up(block, out, plain, raised)
    return lambda block, out: kernels.balance(block, out, numbers, curve, matrix, guards)


def _balance(frame: Frame, light: Array, settings: Settings, out: Array) -> None:
    correct = _plan(frame, light, settings)
    image, pixels = frame.image, frame.pixels
    if light[0] == light[1] == light[2] or settings.strength == 0:
        np.copyto(out, pixels)
        return
    # Kernels only vectorise when their input and output lie apart.
    is_direct = is_block(out) and not np.may_share_memory(out, pixels)

    def write(rows: slice) -> None:
        block, target = to_block(pixels[rows]), out[rows]
        if is_direct:
            correct(block, target)
            return
        balanced = np.empty_like(block)
        correct(block, balanced)
        if image.is_integer and balanced.dtype.kind == "f":
            np.rint(balanced, out=balanced)
        if target.shape[2] == 4:
            np.copyto(target, pixels[rows])
        if target.dtype == balanced.dtype and target.flags.aligned and not is_block(target):
            copy_colours(read_only(balanced), target)
        else:
            target[..., :3] = balanced

    parallel_map(write, frame.streamed_bands() if is_direct and is_block(pixels) else frame.bands())
