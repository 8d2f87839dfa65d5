"""Let one formula serve NumPy arrays and torch tensors, without importing torch."""

import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type ArrayOrTensor = Any


def is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class of another library: if that was never imported, this is none of its."""
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_tensor(value: object) -> bool:
    """Test for a torch tensor."""
    return type(value) is not np.ndarray and is_instance(value, "torch", "Tensor")


def namespace(*values: object) -> ModuleType:
    """Return torch if any value is a tensor, else numpy."""
    return sys.modules["torch"] if any(map(is_tensor, values)) else np


def to_numpy(value: ArrayOrTensor) -> Array:
    """Return a value as an array, sharing its memory where possible."""
    if not is_tensor(value):
        return np.asarray(value)
    lacks_numpy_dtype = value.dtype == sys.modules["torch"].bfloat16
    return np.asarray((value.float() if lacks_numpy_dtype else value).numpy(force=True))


def floats_like(value: ArrayOrTensor, like: ArrayOrTensor) -> ArrayOrTensor:
    """Return a value as float64 if `like` is an array, or as a float tensor beside `like`."""
    if not is_tensor(like):
        return np.asarray(to_numpy(value), dtype=np.float64)
    torch = sys.modules["torch"]
    dtype = torch.float64 if like.dtype == torch.float64 else torch.float32
    tensor = value if is_tensor(value) else torch.from_numpy(np.array(value, dtype=np.float64))
    return tensor.to(dtype).to(like.device)


def triples(value: ArrayOrTensor, name: str, like: ArrayOrTensor = None) -> ArrayOrTensor:
    """Return (..., 3) colours as floats."""
    value = floats_like(value, value if like is None else like)
    if value.shape[-1:] != (3,):
        raise ValueError(f"{name} has shape {tuple(value.shape)}; it must be (3,) or (..., 3).")
    return value


def positive_triples(value: ArrayOrTensor, name: str, like: ArrayOrTensor = None) -> ArrayOrTensor:
    """Return (..., 3) illuminants or gains as floats, if all can be divided by."""
    value = triples(value, name, like)
    good = (value > 0) & (value < np.inf)
    if not good.all():
        first = value.reshape(-1, 3)[~good.reshape(-1, 3).all(-1)][0]
        raise ValueError(
            f"{name} {first.tolist()} has a zero, negative or non-finite channel; all three must "
            "be positive. If it came from a camera's metadata, estimate it from the image instead."
        )
    return value


def unit_length(vectors: ArrayOrTensor) -> ArrayOrTensor:
    """Scale (..., 3) vectors to length 1."""
    xp = namespace(vectors)
    vectors = vectors / xp.amax(abs(vectors), -1)[..., None]  # Squares could leave the range.
    return vectors / (vectors * vectors).sum(-1)[..., None] ** 0.5
