"""Compile settings shared by every kernel."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.extending import overload

# Reordering sums lets loops vectorise. Full fastmath would also compile NaN checks away.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on its first call, and keep the result on disk if possible."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable.
        return njit(**_OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function into the kernels that call it."""
    return njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def by_types(choose: Callable[..., Any]) -> Callable[..., Any]:
    """Make an `inline` function whose body `choose` picks, given the types of the arguments."""
    overload(choose, jit_options={"forceinline": True, **_OPTIONS}, strict=False)(choose)
    return choose
