"""Look bytes up in a table, a register at a time."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .vectors import Vector, call, shuffle


@intrinsic
def as_table(_: Any, entries: Any) -> Any:
    """Turn a contiguous array of 256 bytes into the vector that `look_up` takes."""
    result = Vector(types.uint8, 256)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(entries)(context, builder, arguments[0]).data
        return builder.load(
            builder.bitcast(data, context.get_value_type(result).as_pointer()), align=1
        )

    return result(entries), emit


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


def _lane_by_lane(builder: Any, table: Any, codes: Any) -> Any:
    entries = codes.type(None)
    for lane in map(cgutils.int32_t, range(codes.type.count)):
        index = builder.zext(builder.extract_element(codes, lane), cgutils.int32_t)
        entries = builder.insert_element(entries, builder.extract_element(table, index), lane)
    return entries


@intrinsic
def look_up(_: Any, table: Any, codes: Any) -> Any:
    """Replace a register of bytes by their entries."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        has_avx2 = "+avx2" in context.codegen().magic_tuple()[2]
        return (_by_shuffles if has_avx2 else _lane_by_lane)(builder, *arguments)

    return codes(table, codes), emit
