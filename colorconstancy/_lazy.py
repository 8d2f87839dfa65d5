"""Keep dask stacks lazy: each chunk of whole images becomes one task."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._arrays import Array
from ._image import Image


def map_stack(image: Image, work: Callable[..., Array], *per_image: Any, estimates: bool) -> Any:
    """Lazily run ``work(chunk, *per_image_chunks)``, which gives either estimates or pixels.

    Each of `per_image` has the batch's shape and a last axis of 3.
    """
    import dask.array as da

    batch = tuple(f"batch{axis}" for axis in range(len(image.batch_shape)))
    whole = dict.fromkeys(range(len(batch), len(batch) + 3), -1)
    pixels = image.pixels.rechunk(whole)
    mask = None if image.mask is None else da.asarray(image.mask).rechunk(pixels.chunks[:-1])
    description = image.holding(None, None)  # Tasks must not drag the whole stack along.

    def run(chunk: Array, chunk_mask: Array | None, *values: Array) -> Array:
        return work(description.holding(chunk, chunk_mask), *values)

    arguments = [
        pixels,
        (*batch, "y", "x", "c"),
        mask,
        None if mask is None else (*batch, "y", "x"),
    ]
    for values in per_image:
        arguments += [da.asarray(values).rechunk((*pixels.chunks[:-3], 3)), (*batch, "rgb")]
    axes = (*batch, "estimate") if estimates else (*batch, "y", "x", "c")
    meta = np.empty((0,) * len(axes), np.float64 if estimates else pixels.dtype)
    new_axes = {"estimate": 3} if estimates else None
    return da.blockwise(run, axes, *arguments, new_axes=new_axes, concatenate=True, meta=meta)
