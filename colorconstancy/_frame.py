"""Read one image on the CPU, a piece at a time, in the forms that the kernels take."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._arrays import Array
from ._image import Image
from ._kernels import pixels as kernels
from ._threads import parallel_map
from .color import Curve

Result = TypeVar("Result")

ALL = slice(None)
CACHED_PIXELS = 1 << 16
"""A piece this large fits a core's cache, along with what is made from it."""
STREAMED_PIXELS = 1 << 20
"""A piece this large makes Python's overhead negligible, where nothing is made from it."""

# Once glibc has freed a block this large, it stops handing smaller ones back to the system, which
# can triple the time that a piece takes.
np.empty(1 << 24, np.uint8)

_NATIVE = tuple(map(np.dtype, (np.uint8, np.uint16, np.float32, np.float64)))


def kernel_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype among the kernels' that holds every value of another."""
    if dtype in _NATIVE:
        return dtype
    native = dtype.newbyteorder("=")
    return native if native in _NATIVE else _NATIVE[2 if dtype.itemsize <= 2 else 3]


def is_block(pixels: Array) -> bool:
    """Test whether the kernels can take these pixels as they lie."""
    flags = pixels.flags
    return flags.c_contiguous and flags.aligned and pixels.shape[2] == 3 and pixels.dtype in _NATIVE


def read_only(array: Array) -> Array:
    """Return a read-only view, so that numba compiles one version for either kind of array."""
    view = array.view()
    view.setflags(write=False)
    return view


def to_block(pixels: Array) -> Array:
    """Return the colour channels of (h, w, c) pixels as a block, copying only if need be."""
    if not is_block(pixels):
        pixels = np.require(pixels, kernel_dtype(pixels.dtype), "A")
        if pixels.strides[1:] == (3 * pixels.itemsize, pixels.itemsize):
            pixels = np.ascontiguousarray(pixels)
        else:
            source, pixels = read_only(pixels), np.empty((*pixels.shape[:2], 3), pixels.dtype)
            kernels.copy_colours(source, pixels)
    return read_only(pixels)


def _to_keep(pixels: Array, mask: Array | None) -> Array | None:
    if pixels.shape[2] == 4:
        opaque = pixels[..., 3] != 0
        mask = opaque if mask is None else np.logical_and(mask, opaque)
    if mask is None:
        return None
    if mask.itemsize > 1:
        mask = mask != 0
    return read_only(np.ascontiguousarray(mask).view(np.uint8))


class Reading(NamedTuple):
    """How kernels turn pixels into linear light."""

    levels: Array
    curve: Array | None
    table: Array | None


def linear_codes(curve: Curve | None, black: tuple[float, ...], scale: float) -> Array:
    """Return the (3, 256) linear light of each uint8 value."""
    floor = np.array(black)[:, None]
    signal = (np.arange(256) - floor).clip(0)
    return np.asarray(curve.decode(signal / (scale - floor)) if curve else signal)


@lru_cache(maxsize=64)
def _reading(
    dtype: np.dtype[Any], curve: Curve | None, black: tuple[float, ...], scale: float, clip: float
) -> Reading:
    working = np.float64 if dtype == np.float64 else np.float32
    spans = np.subtract(scale, black) if curve else np.full(3, scale)
    levels = np.array([*black, *(1 / spans), clip], working)
    if curve and dtype == np.uint8:
        return Reading(levels, None, linear_codes(curve, black, scale).astype(working))
    return Reading(levels, curve and np.array(curve, working), None)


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
        """Split the rows for a kernel that reads them where they lie and keeps nothing."""
        size = max(2 * CACHED_PIXELS, self.height * self.width // 8)
        return self.bands(min(size, STREAMED_PIXELS))

    def block(self, rows: slice, columns: slice = ALL) -> tuple[Array, Array | None]:
        """Return a rectangle as a block and its keep mask."""
        pixels = self.pixels[rows, columns]
        mask = None if self.mask is None else self.mask[rows, columns]
        return to_block(pixels), _to_keep(pixels, mask)

    def map_blocks(self, kernel: Callable[..., Result], *arguments: object) -> list[Result]:
        """Run ``kernel(block, keep, *arguments)`` on every band."""
        size = CACHED_PIXELS * 2
        if self.height * self.width <= size:
            return [kernel(*self.block(ALL), *arguments)]
        bands = self.streamed_bands() if is_block(self.pixels) else self.bands(size)
        return parallel_map(lambda rows: kernel(*self.block(rows), *arguments), bands)

    def map_planes(self, work: Callable[[Array], Result], bands: list[slice]) -> list[Result]:
        """Run `work` on the planes of some bands."""
        reading = self.reading()
        return parallel_map(lambda rows: work(self.planes(reading, rows)), bands)

    def planes(self, reading: Reading, rows: slice, columns: slice = ALL) -> Array:
        """Return a rectangle in linear light."""
        return np.asarray(kernels.linearize(*self.block(rows, columns), *reading))

    def planes_with_highlights(self) -> Array:
        """Return the whole frame in linear light, its clipped pixels included."""
        return self.planes(self.reading(math.inf), ALL)

    def sample(self, rows: Array, columns: Array) -> Array:
        """Return the planes of the pixels where some rows and columns cross."""
        if self.pixels.dtype in _NATIVE and self.pixels.flags.aligned:
            pixels = kernels.gather(read_only(self.pixels), rows, columns)
        else:
            pixels = self.pixels[np.ix_(rows, columns)]
        mask = None if self.mask is None else self.mask[rows].take(columns, axis=1)
        block, keep = to_block(pixels), _to_keep(pixels, mask)
        return np.asarray(kernels.linearize(block, keep, *self.reading()))

    def clip_level(self) -> float:
        """Return the value from which a channel counts as clipped."""
        if self.image.white is not None:
            return self.image.white
        return self.survey().peak if self.survey().plateau else math.inf

    def top(self) -> int:
        """Return the highest integer that is not clipped."""
        return math.ceil(min(self.clip_level(), self.image.largest + 1)) - 1

    def reading(self, clip: float | None = None) -> Reading:
        """Return the kernels' arguments. Linear light comes out near [0, 1], in no fixed unit."""
        image = self.image
        scale = image.full_scale
        if image.curve is None:
            if not image.is_integer and image.white in (None, math.inf):
                scale = self.survey().peak
            # A power of two scales without rounding, so a clipped lamp leaves no trace in the rest.
            limit = 1000 if self.dtype == np.float64 else 120
            scale = 2.0 ** min(max(math.frexp(scale)[1], -limit), limit)
        clip = self.clip_level() if clip is None else clip
        return _reading(self.dtype, image.curve, image.black, scale, clip)

    def channels_with_signal(self, clip: float | None = None) -> Array:
        """Return which of the three channels rise above black in some pixel below `clip`."""
        reading, seen = self.reading(clip), np.zeros(3, bool)
        for rows in self.bands():
            seen |= self.planes(reading, rows).any(axis=(1, 2))
            if seen.all():
                break
        return seen

    def survey(self) -> Survey:
        """Find the highest value of the unmasked, finite pixels, and any plateau at it."""
        surveys: dict[tuple[int, ...], Survey] = self.image.surveys
        if self.index not in surveys:
            peaks = np.concatenate(self.map_blocks(kernels.row_peaks))
            peak = float(peaks.max())
            self.image.check_range(peak)
            surveys[self.index] = Survey(peak, False, False)
            found = self._find_plateau(peaks == peak, peak)
            if found and self.channels_with_signal(peak).any():
                surveys[self.index] = Survey(peak, True, found == 2)
        return surveys[self.index]

    def _find_plateau(self, has_peak: Array, peak: float) -> int:
        starts = has_peak[:-1] & has_peak[1:] if self.height > 1 else has_peak
        if not starts.any():
            return 0

        def search(band: slice) -> int:
            block, keep = self.block(slice(band.start, band.stop + 1))
            return int(kernels.find_plateau(block, keep, np.flatnonzero(starts[band]), peak))

        bands = self.bands(STREAMED_PIXELS if is_block(self.pixels) else CACHED_PIXELS * 2)
        return max(parallel_map(search, [band for band in bands if starts[band].any()]))


def map_frames(image: Image, work: Callable[[Frame], Result]) -> list[Result]:
    """Run `work` on every frame: several at once, unless they are too small to gain by it."""
    if image.pixels.ndim == 3:
        return [work(Frame(image))]
    indices = list(np.ndindex(image.batch_shape))
    if math.prod(image.pixels.shape[-3:-1]) < CACHED_PIXELS // 2:
        return [work(Frame(image, index)) for index in indices]
    return parallel_map(lambda index: work(Frame(image, index)), indices)
