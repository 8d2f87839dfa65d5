"""Arithmetic that vectorises, where libm's would force one call a pixel."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from .._arrays import Array
from .jit import inline, unless_none

f32 = np.float32


def _bitcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def bits(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """Return a number's bits as an integer. Non-negative floats keep their order."""
    integer = {types.float32: types.int32, types.float64: types.int64}.get(value, value)
    return integer(value), _bitcast


@intrinsic
def unsigned_bits(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """Return a number's bits as an unsigned integer."""
    return types.Integer.from_bitwidth(value.bitwidth, signed=False)(value), _bitcast


@intrinsic
def float32_from_bits(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """Invert `bits` for a float32."""
    return types.float32(types.int32), _bitcast


@intrinsic
def like(_: Any, value: Any, model: Any) -> tuple[Any, Callable[..., Any]]:
    """Cast a value to the type of another, where numba would widen both to 64 bits."""

    def cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], signature.args[0], signature.return_type)

    return model(value, model), cast


@intrinsic
def float_width(_: Any, value: Any) -> tuple[Any, Callable[..., Any]]:
    """Return 32 or 64 for a float and 0 for an integer, as a compile-time constant."""
    width = value.bitwidth if isinstance(value, types.Float) else 0
    return types.intp(value), lambda context, *_: context.get_constant(types.intp, width)


@intrinsic
def weighted_sum(
    _: Any, taps: Any, values: Any, at: Any, step: Any
) -> tuple[Any, Callable[..., Any]]:
    """Return the sum of ``taps[k] * values[at + k * step]``, unrolled so that loops vectorise."""

    def unroll(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.make_array(values)(context, builder, arguments[1]).data
        pointer, total = builder.gep(pointer, [arguments[2]]), None
        for k in range(taps.count):
            tap = context.cast(
                builder, builder.extract_value(arguments[0], k), taps.dtype, values.dtype
            )
            term = builder.fmul(tap, builder.load(pointer), flags=["contract"])
            total = term if total is None else builder.fadd(total, term, flags=["contract"])
            pointer = builder.gep(pointer, [arguments[3]])
        return total

    return values.dtype(taps, values, types.intp, types.intp), unroll


@inline
def larger(a: Any, b: Any) -> Any:
    """Return the larger number, or the first if either is NaN."""
    return b if b > a else a


@inline
def smaller(a: Any, b: Any) -> Any:
    """Return the smaller number, or the first if either is NaN."""
    return b if b < a else a


@inline
def log2(x: Any) -> Any:
    """Return the base-2 logarithm of a positive number, to about its own precision."""
    if float_width(x) == 64:
        return np.log2(x)
    exponent = np.int32(np.int32(bits(f32(x)) - 0x3F3504F3) >> 23)  # Centres the mantissa on 1.
    mantissa = float32_from_bits(np.int32(bits(f32(x)) - (exponent << 23)))
    s = (mantissa - f32(1)) / (mantissa + f32(1))
    z = s * s
    series = f32(2.885390082) + z * (f32(0.9617988) + z * (f32(0.5767144) + z * f32(0.4317359)))
    return f32(exponent) + s * series


@inline
def power(x: Any, p: Any) -> Any:
    """Return x ** p for x >= 0 and p > 0 of one type; in float32, to about 1 part in a million."""
    if float_width(x) == 64:
        return x**p
    y = f32(p * log2(x))
    whole = np.rint(smaller(larger(y, f32(-125)), f32(127)))
    z = (y - whole) * f32(0.6931471806)
    series = f32(1 / 6) + z * (f32(1 / 24) + z * (f32(1 / 119.3) + z * f32(1 / 717)))
    series = f32(1) + z * (f32(1) + z * (f32(0.5) + z * series))
    result = series * float32_from_bits(np.int32((np.int32(whole) + 127) << 23))
    return f32(0) if (y < f32(-125)) | (x == f32(0)) else result


@inline
def whole_power(x: Any, p: int) -> Any:
    """Return x ** p for a whole p from 1 to 15."""
    one = like(1, x)
    x2 = x * x
    x4 = x2 * x2
    low = (x if p & 1 else one) * (x2 if p & 2 else one)
    return low * (x4 if p & 4 else one) * (x4 * x4 if p & 8 else one)


@unless_none
def curve_terms(curve: Array) -> Any:
    """Unpack a `Curve`, with its reciprocals, outside the loop that needs it."""
    gamma, offset, slope, knee = curve[0], curve[1], curve[2], curve[3]
    one = like(1, gamma)
    return gamma, offset, slope, knee, one / gamma, one / (one + offset), one / slope


@inline
def decode(x: Any, terms: Any) -> Any:
    """Do `Curve.decode`, or nothing for None."""
    if terms is None:
        return x
    gamma, offset, _, knee, _, per_span, per_slope = terms
    curved = power((x + offset) * per_span, gamma)
    return curved if x > knee else x * per_slope


@inline
def encode(x: Any, terms: Any) -> Any:
    """Do `Curve.encode`, or nothing for None."""
    if terms is None:
        return x
    _, offset, slope, knee, per_gamma, _, per_slope = terms
    curved = (like(1, x) + offset) * power(x, per_gamma) - offset
    return curved if x > knee * per_slope else x * slope
