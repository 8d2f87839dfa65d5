"""Read one image on the CPU, a piece at a time, in the forms that the kernels take."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array
from ._blocks import is_block, is_native, kernel_dtype, read_only, to_block, working_dtype
from ._image import Image
from ._kernels import survey as kernels
from ._kernels.layouts import gather
from ._kernels.pixels import linearize
from ._threads import parallel_map
from .color import Curve

ALL = slice(None)
CACHED_PIXELS = 1 << 16
"""A piece this large fits a core's cache, along with what is made from it."""
STREAMED_PIXELS = 1 << 20
"""A piece this large makes Python's overhead negligible, where nothing is made from it."""

# Once glibc has freed a block this large, it stops handing smaller ones back to the system, which
# can triple the time that a piece takes.
np.empty(1 << 24, np.uint8)


def _with_keep(pixels: Array, mask: Array | None) -> tuple[Array, Array | None]:
    block, alpha = to_block(pixels)
    if alpha is not None:
        mask = alpha if mask is None else np.logical_and(mask, alpha)
    if mask is None:
        return block, None
    keep = np.ascontiguousarray(mask if mask.itemsize == 1 else mask != 0)
    return block, read_only(keep.view(np.uint8))


class Reading(NamedTuple):
    """How kernels turn pixels into linear light."""

    levels: Array
    curve: Array | None


def linear_codes(curve: Curve, black: tuple[float, ...], scale: float) -> Array:
    """Return the linear light of the 256 uint8 values, in a row for each black level."""
    floor = np.array(black)[:, None]
    return np.asarray(curve.decode((np.arange(256) - floor).clip(0) / (scale - floor)))


@lru_cache(maxsize=64)
def _reading(
    dtype: np.dtype[Any], curve: Curve | None, black: tuple[float, ...], scale: float, clip: float
) -> Reading:
    working = working_dtype(dtype)
    spans = np.subtract(scale, black) if curve else np.full(3, scale)
    if dtype.kind == "u":
        top = math.ceil(min(clip, np.iinfo(dtype).max + 1)) - 1
    else:
        top = np.nextafter(working(clip if clip <= float(np.finfo(working).max) else np.inf), 0)
    levels = np.array([*black, *(1 / spans), top], working)
    if curve and dtype == np.uint8:
        return Reading(levels, linear_codes(curve, black, scale).astype(working))
    return Reading(levels, curve and np.array(curve, working))


class Survey(NamedTuple):
    """What the pixels reveal when no white level is given."""

    peak: float
    """The highest value."""
    plateau: bool
    """Whether 2x2 pixels share the peak, and some usable pixel lies below it."""
    surely_clipped: bool
    """Whether that plateau is more than a patch of one flat colour."""


class Frame:
    """One (H, W) image of an `Image`."""

    __slots__ = ("dtype", "height", "image", "index", "mask", "pixels", "width")

    def __init__(self, image: Image, index: tuple[int, ...] = ()) -> None:
        self.image, self.index = image, index
        self.pixels: Array = image.pixels[index]
        self.mask: Array | None = None if image.mask is None else image.mask[index]
        self.height, self.width, _ = self.pixels.shape
        self.dtype = kernel_dtype(self.pixels.dtype)

    def bands(self, size: int = CACHED_PIXELS) -> list[slice]:
        """Split the rows into bands of about `size` pixels, whatever the thread count."""
        rows = max(size // self.width, 1)
        return [slice(y, y + rows) for y in range(0, self.height, rows)]

    def streamed_bands(self) -> list[slice]:
        """Split the rows for a kernel that keeps nothing: coarsely, unless they must be copied."""
        size, pixels = 2 * CACHED_PIXELS, self.height * self.width
        if pixels <= size:
            return [ALL]
        lies_well = is_block(self.pixels)
        return self.bands(min(max(size, pixels // 8), STREAMED_PIXELS) if lies_well else size)

    def block(self, rows: slice, columns: slice = ALL) -> tuple[Array, Array | None]:
        """Return a rectangle as a block and its keep mask."""
        mask = None if self.mask is None else self.mask[rows, columns]
        return _with_keep(self.pixels[rows, columns], mask)

    def pick(self, rows: Array, columns: Array) -> "Frame":
        """Return a frame of the pixels at some 2-D indices, which broadcast together."""
        if is_native(self.pixels):
            pixels = gather(*map(read_only, (self.pixels, *np.broadcast_arrays(rows, columns))))
        else:
            pixels = self.pixels[rows, columns]
        mask = None if self.mask is None else self.mask[rows, columns]
        return Frame(self.image.holding(pixels, mask))

    def map_blocks[Result](self, kernel: Callable[..., Result], *arguments: object) -> list[Result]:
        """Run ``kernel(block, keep, *arguments)`` on every band."""
        if len(bands := self.streamed_bands()) == 1:
            return [kernel(*_with_keep(self.pixels, self.mask), *arguments)]
        return parallel_map(lambda rows: kernel(*self.block(rows), *arguments), bands)

    def planes(self, reading: Reading, rows: slice = ALL, columns: slice = ALL) -> Array:
        """Return a rectangle in linear light."""
        return np.asarray(linearize(*self.block(rows, columns), *reading))

    def planes_with_highlights(self) -> Array:
        """Return the whole frame in linear light, its clipped pixels included."""
        return self.planes(self.reading(math.inf))

    def clip_level(self) -> float:
        """Return the value from which a channel counts as clipped."""
        if self.image.white is not None:
            return self.image.white
        return self.survey().peak if self.survey().plateau else math.inf

    def reading(self, clip: float | None = None, peak: float | None = None) -> Reading:
        """Return the kernels' arguments. Linear light comes out near [0, 1], in no fixed unit.

        Whichever of the clip level and the peak is needed and not given comes from the `survey`.
        """
        image = self.image
        scale = image.full_scale
        if image.curve is None:
            if not image.is_integer and image.white in (None, math.inf):
                scale = self.survey().peak if peak is None else peak
            # A power of two scales without rounding, so a clipped lamp leaves no trace in the rest.
            limit = 1000 if self.dtype.itemsize == 8 else 120
            scale = 2.0 ** min(max(math.frexp(scale)[1], -limit), limit)
        clip = self.clip_level() if clip is None else clip
        return _reading(self.dtype, image.curve, image.black, scale, clip)

    def channels_with_signal(
        self, clip: float | None = None, peak: float | None = None
    ) -> list[bool]:
        """Return which of the three channels rise above black in some pixel below `clip`."""
        levels, seen = self.reading(clip, peak).levels, [False] * 3
        for rows in self.streamed_bands():
            seen = [*map(max, seen, kernels.channels_with_signal(*self.block(rows), levels))]
            if all(seen):
                break
        return seen

    @property
    def needs_survey(self) -> bool:
        """Whether the clip level is yet to be found."""
        return self.image.white is None and self.index not in self.image.surveys

    def survey(self, bands: Sequence[tuple[float, int]] = (), has_signal: bool = False) -> Survey:
        """Find the highest value of the unmasked, finite pixels, and any plateau at it.

        A caller that has just read every pixel can save another pass. It gives the kernel's survey
        of each of the `streamed_bands`, and whether it saw a usable pixel below their peaks.
        """
        surveys: dict[tuple[int, ...], Survey] = self.image.surveys
        if self.index not in surveys:
            bands = bands or self.map_blocks(kernels.survey, int(self.height > 1))
            peak, found = max(bands)
            if found < 2 and len(bands) > 1:
                for band in self.streamed_bands()[1:]:
                    seam = self.block(slice(band.start - 1, band.start + 1))
                    peak, found = max((peak, found), kernels.survey(*seam, 1))
            self.image.check_range(peak)
            if found and not has_signal:
                found *= any(self.channels_with_signal(peak, peak))
            surveys[self.index] = Survey(peak, found > 0, found == 2)
        return surveys[self.index]


def map_frames[Result](image: Image, work: Callable[[Frame], Result]) -> list[Result]:
    """Run `work` on every frame: several at once, unless they are too small to gain by it."""
    if image.pixels.ndim == 3:
        return [work(Frame(image))]
    indices = list(np.ndindex(image.batch_shape))
    if math.prod(image.pixels.shape[-3:-1]) < CACHED_PIXELS // 2:
        return [work(Frame(image, index)) for index in indices]
    return parallel_map(lambda index: work(Frame(image, index)), indices)
