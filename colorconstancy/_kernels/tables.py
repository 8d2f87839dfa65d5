"""Look bytes up in a table, a register at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from .vectors import Vector, call, shuffle


def cpu_has(feature: str) -> bool:
    """Test the CPU that numba compiles for."""
    return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def _by_shuffles(builder: Any, table: Any, codes: Any) -> Any:
    # pshufb looks up 16 entries, and gives 0 for a negative index. So each 16 of either half of
    # the table is taken XOR the 16 before, and XOR over those that an index reaches undoes that.
    kind, halves = codes.type, []
    for first in 0, 128:
        half, before, index = kind(None), kind(None), builder.and_(codes, kind(127))
        for start in range(first, first + 128, 16):
            part = shuffle(builder, table, table, [*range(start, start + 16)] * 2)
            change = call(builder, "llvm.x86.avx2.pshuf.b", kind, builder.xor(part, before), index)
            half, before, index = builder.xor(half, change), part, builder.sub(index, kind(16))
        halves.append(half)
    return builder.select(builder.icmp_signed(">=", codes, kind(None)), *halves)


def _by_permutations(builder: Any, table: Any, codes: Any) -> Any:
    # vpermi2b looks up 128 entries, in two double registers.
    count = codes.type.count
    index = shuffle(builder, codes, codes, [lane % count for lane in range(64)])
    a, b, c, d = (shuffle(builder, table, table, range(i, i + 64)) for i in range(0, 256, 64))
    low, high = (
        call(builder, "llvm.x86.avx512.vpermi2var.qi.512", index.type, first, index, second)
        for first, second in ((a, b), (c, d))
    )
    entries = builder.select(builder.icmp_signed(">=", index, index.type(None)), low, high)
    return shuffle(builder, entries, entries, range(count))


def _lane_by_lane(builder: Any, result: Any, codes: Any, fetch: Callable[[Any], Any]) -> Any:
    entries = result(None)
    for lane in map(cgutils.int32_t, range(result.count)):
        index = builder.zext(builder.extract_element(codes, lane), cgutils.intp_t)
        entries = builder.insert_element(entries, fetch(index), lane)
    return entries


@intrinsic
def look_up(_: Any, table: Any, codes: Any) -> Any:
    """Replace a register of bytes by their entries in a vector of 256 bytes.

    With AVX-512 VBMI, it takes two registers as quickly.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        entries, indices = arguments
        if cpu_has("avx512vbmi"):
            return _by_permutations(builder, entries, indices)
        if cpu_has("avx2"):
            return _by_shuffles(builder, entries, indices)
        return _lane_by_lane(
            builder, indices.type, indices, partial(builder.extract_element, entries)
        )

    return codes(table, codes), emit


@intrinsic
def eights(_: Any, entries: Any) -> Any:
    """Add up each eight of 64 bytes. It needs AVX-512."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        result, zeros = ir.VectorType(ir.IntType(64), 8), arguments[0].type(None)
        return call(builder, "llvm.x86.avx512.psad.bw.512", result, arguments[0], zeros)

    return Vector(types.uint64, 8)(entries), emit


@intrinsic
def take(_: Any, entries: Any, codes: Any) -> Any:
    """Replace bytes by their entries in a contiguous array of 256 values of any dtype."""
    result = Vector(entries.dtype, codes.lanes)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(entries)(context, builder, arguments[0]).data
        kind = context.get_value_type(result)
        return _lane_by_lane(
            builder, kind, arguments[1], lambda i: builder.load(builder.gep(data, [i]))
        )

    return result(entries, Vector(types.uint8, codes.lanes)), emit
