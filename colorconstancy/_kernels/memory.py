"""Move vectors to and from arrays, which count as flat and must be contiguous.

Past the end of an array, a load gives zeros and a store does nothing. So no loop needs a tail, and
only `load_inside` could overrun.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .vectors import Vector, call, register_of, shuffle

_BYTES_AHEAD = 2048
_lane = cgutils.int32_t


class _Span:
    """So many vectors at a position in an array, and spare room for when they overrun it."""

    def __init__(
        self, context: Any, builder: Any, kind: Any, array: Any, at: Any, layout: Any
    ) -> None:
        self.builder, self.at, self.bits = builder, at, kind.dtype.bitwidth
        self.array = context.make_array(kind)(context, builder, array)
        self.spare = cgutils.alloca_once(builder, layout)
        last = builder.sub(self.array.nitems, at.type(layout.count * layout.element.count))
        self.overruns = builder.icmp_signed(">", at, last)
        inside = builder.bitcast(builder.gep(self.array.data, [at]), self.spare.type)
        start = builder.select(self.overruns, self.spare, inside)
        self.pointers = [cgutils.gep(builder, start, 0, k) for k in range(layout.count)]

    def copy_tail(self, *, to_spare: bool) -> None:
        """Copy the part that lies inside the array."""
        # This is rare, and must cost the loop around it no registers. So an empty instruction
        # hides the position from LLVM, and an atomic read keeps the copy from becoming a call.
        builder, index = self.builder, self.at.type
        at = builder.asm(ir.FunctionType(index, [index]), "", "=r,0", [self.at], side_effect=True)
        ends = builder.gep(self.array.data, [at]), self.spare
        inside, spare = (builder.bitcast(end, ir.IntType(self.bits).as_pointer()) for end in ends)
        source, target = (inside, spare) if to_spare else (spare, inside)
        with cgutils.for_range(builder, builder.sub(self.array.nitems, at)) as loop:
            value = builder.load_atomic(
                builder.gep(source, [loop.index]), "monotonic", self.bits // 8
            )
            builder.store(value, builder.gep(target, [loop.index]))
            body = builder.block
        hints = ir.values.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
        hints.operands = hints, builder.module.add_metadata(["llvm.loop.unroll.disable"])
        body.terminator.set_metadata("llvm.loop", hints)


def _load(context: Any, builder: Any, kind: Any, array: Any, at: Any, lanes: int, n: int) -> Any:
    layout = ir.ArrayType(context.get_value_type(Vector(kind.dtype, lanes)), n)
    span = _Span(context, builder, kind, array, at, layout)
    with builder.if_then(span.overruns, likely=False):
        builder.store(layout(None), span.spare)
        span.copy_tail(to_spare=True)
    return [builder.load(pointer, align=1) for pointer in span.pointers]


def _store(context: Any, builder: Any, kind: Any, array: Any, at: Any, vectors: list[Any]) -> None:
    span = _Span(context, builder, kind, array, at, ir.ArrayType(vectors[0].type, len(vectors)))
    for vector, pointer in zip(vectors, span.pointers, strict=True):
        builder.store(vector, pointer, align=1)
    with builder.if_then(span.overruns, likely=False):
        span.copy_tail(to_spare=False)


@intrinsic
def load(_: Any, array: Any, at: Any, model: Any) -> Any:
    """Load as many values as a model vector has lanes."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _load(context, builder, array, arguments[0], arguments[1], model.lanes, 1)[0]

    return Vector(array.dtype, model.lanes)(array, types.intp, model), emit


@intrinsic
def load_inside(_: Any, array: Any, at: Any, model: Any) -> Any:
    """Do `load` without its check, for a loop whose caller has checked the last position."""
    result = Vector(array.dtype, model.lanes)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer = context.get_value_type(result).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [arguments[1]]), pointer), align=1)

    return result(array, types.intp, model), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """Store a vector of the array's dtype."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        _store(context, builder, array, arguments[0], arguments[1], [arguments[2]])

    return types.none(array, types.intp, Vector(array.dtype, vector.lanes)), emit


def _prefetch(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> None:
    """Ask memory early for the two cache lines that a later `load_rgb` will want."""
    start = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    for ahead in _BYTES_AHEAD, _BYTES_AHEAD + 64:
        address = builder.gep(builder.bitcast(start, cgutils.voidptr_t), [_lane(ahead)])
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_lane, (0, 3, 1)))


# Three half-registers in a row hold a different channel at each lane. So blends, and one shuffle
# within halves, tell the channels apart. LLVM finds no such way by itself.


def _halves(builder: Any, registers: list[Any], order: list[int]) -> list[Any]:
    """Reorder the six halves of three registers."""
    half = registers[0].type.count // 2
    pairs = zip(order[::2], order[1::2], strict=True)
    return [
        shuffle(
            builder,
            registers[low // 2],
            registers[high // 2],
            [start * half + i for start in (low % 2, 2 + high % 2) for i in range(half)],
        )
        for low, high in pairs
    ]


def _blends(builder: Any, registers: list[Any], source: Callable[[int, int], int]) -> list[Any]:
    """Make three registers, taking each lane of a half from ``source(register, lane)``."""
    count, results = registers[0].type.count, [registers[0]] * 3
    for k in range(3):
        for other in 1, 2:
            picks = [i + count * (source(k, i % (count // 2)) == other) for i in range(count)]
            results[k] = shuffle(builder, results[k], registers[other], picks)
    return results


def _places(channel: int, half: int) -> list[int]:
    """Say where a channel's values lie once blended, in the order of their pixels."""
    return [i // half * half + (3 * i + channel) % half for i in range(2 * half)]


@intrinsic
def load_rgb(_: Any, row: Any, x: Any) -> Any:
    """Load one register of each channel, from pixel `x` of a row on."""
    result, half = types.UniTuple(register_of(row), 3), register_of(row).lanes // 2

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        at = builder.mul(arguments[1], arguments[1].type(3))
        _prefetch(context, builder, row, arguments[0], at)
        mixed = _load(context, builder, row, arguments[0], at, 2 * half, 3)
        mixed = _halves(builder, mixed, [0, 3, 1, 4, 2, 5])
        channels = _blends(builder, mixed, lambda c, lane: (c - lane) * half % 3)
        channels = [shuffle(builder, v, v, _places(c, half)) for c, v in enumerate(channels)]
        return context.make_tuple(builder, result, channels)

    return result(row, types.intp), emit


@intrinsic
def store_rgb(_: Any, row: Any, x: Any, channels: Any) -> Any:
    """Invert `load_rgb`."""
    half = register_of(row).lanes // 2

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        placed = [
            shuffle(builder, v, v, [*map(_places(c, half).index, range(2 * half))])
            for c, v in enumerate(cgutils.unpack_tuple(builder, arguments[2]))
        ]
        mixed = _blends(builder, placed, lambda k, lane: (k * half + lane) % 3)
        at = builder.mul(arguments[1], arguments[1].type(3))
        _store(context, builder, row, arguments[0], at, _halves(builder, mixed, [0, 2, 4, 1, 3, 5]))

    return types.none(row, types.intp, types.UniTuple(register_of(row), 3)), emit


@intrinsic
def load_rgba(_: Any, row: Any, x: Any) -> Any:
    """Do `load_rgb` for a row with four channels."""
    result, count = types.UniTuple(register_of(row), 4), register_of(row).lanes

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        at = builder.mul(arguments[1], arguments[1].type(4))
        parts = _load(context, builder, row, arguments[0], at, count, 4)
        for _ in range(2):
            picks = range(0, 2 * count, 2), range(1, 2 * count, 2)
            parts = [
                shuffle(builder, parts[k], parts[k + 1], pick) for pick in picks for k in (0, 2)
            ]
        return context.make_tuple(builder, result, parts)

    return result(row, types.intp), emit


@intrinsic
def store_rgba(_: Any, row: Any, x: Any, channels: Any) -> Any:
    """Invert `load_rgba`."""
    count = register_of(row).lanes
    zipped = [lane for i in range(count) for lane in (i, count + i)]

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        parts = cgutils.unpack_tuple(builder, arguments[2])
        for _ in range(2):
            picks = zipped[:count], zipped[count:]
            parts = [
                shuffle(builder, parts[k], parts[k + 2], pick) for k in (0, 1) for pick in picks
            ]
        at = builder.mul(arguments[1], arguments[1].type(4))
        _store(context, builder, row, arguments[0], at, parts)

    return types.none(row, types.intp, types.UniTuple(register_of(row), 4)), emit
