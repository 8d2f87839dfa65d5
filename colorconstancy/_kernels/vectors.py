"""A vector type for numba, with its arithmetic.

LLVM does not vectorise loops that tell channels apart or branch on their pixels, so the kernels
say what they mean in whole vectors, which it then fits to any CPU. Operators work lane by lane,
and a plain number beside a vector takes the vector's dtype.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):  # type: ignore[misc]
    """So many lanes of one number type, or of booleans."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.lanes))


def register_of(kind: Any) -> Vector:
    """Return the type of 256 bits of the dtype of an array or a vector."""
    return Vector(kind.dtype, 256 // kind.dtype.bitwidth)


def is_float(kind: Any) -> bool:
    """Test the type of an array or a vector."""
    return isinstance(kind.dtype, types.Float)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions, whose name ends with the type of its last argument."""
    if isinstance(kind := arguments[-1].type, ir.VectorType):
        name = name.format(f"v{kind.count}{kind.element.intrinsic_name}")
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    """Pick lanes by their number in two vectors laid end to end."""
    order = ir.Constant(ir.VectorType(cgutils.int32_t, len(picks)), list(picks))
    return builder.shuffle_vector(first, second, order)


def _convert(context: Any, builder: Any, value: Any, old: Any, new: Vector) -> Any:
    """Turn a number, or a vector of as many lanes, into a vector of some type."""
    result = context.get_value_type(new)
    if not isinstance(old, Vector):
        value = context.cast(builder, value, old, new.dtype)
        single = builder.insert_element(result(ir.Undefined), value, cgutils.int32_t(0))
        return shuffle(builder, single, single, [0] * new.lanes)
    if old == new:
        return value
    if is_float(old) != is_float(new):
        if is_float(old):
            whole = builder.fptosi(value, ir.VectorType(cgutils.int32_t, new.lanes))
            return _convert(context, builder, whole, Vector(types.int32, new.lanes), new)
        return (builder.sitofp if old.dtype.signed else builder.uitofp)(value, result)
    if old.dtype.bitwidth > new.dtype.bitwidth:
        return (builder.fptrunc if is_float(old) else builder.trunc)(value, result)
    return (builder.fpext if is_float(old) else builder.zext)(value, result)


def _lanewise(emit: Callable[..., Any], *functions: Any, tests: bool = False) -> Any:
    """Teach numba some functions of vectors: ``emit(builder, vector type, *operands)``."""

    def typer(*kinds: Any) -> Vector | None:
        vectors = {kind for kind in kinds if isinstance(kind, Vector)}
        if len(vectors) != 1:
            return None
        return Vector(types.boolean, vectors.pop().lanes) if tests else vectors.pop()

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, vector, *(_convert(context, builder, *p, vector) for p in pairs))

    functions = functions or (lambda: None,)
    for function in functions:
        type_callable(function)(lambda _: lambda a, b=None: typer(a, b))
        for kinds in [Vector], [Vector, types.Any], [types.Number, Vector]:
            lower_builtin(function, *kinds)(lower)
    return functions[0]


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, a: Any, b: Any) -> Any:
        if is_float(vector):
            return getattr(builder, f"f{name}")(a, b, flags=["contract"])
        return getattr(builder, name)(a, b)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, a: Any, b: Any) -> Any:
        if is_float(vector):
            return builder.fcmp_ordered(symbol, a, b)
        return (builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned)(symbol, a, b)

    return emit


def _choice(symbol: str) -> Any:
    compare = _comparison(symbol)
    return _lanewise(lambda builder, v, a, b: builder.select(compare(builder, v, b, a), b, a))


def _native(name: str) -> Any:
    return _lanewise(lambda builder, _, *x: call(builder, f"llvm.{name}.{{}}", x[0].type, *x))


for _name in "add", "sub", "mul":
    _lanewise(_arithmetic(_name), getattr(operator, _name), getattr(operator, f"i{_name}"))
_lanewise(_arithmetic("div"), operator.truediv)
_lanewise(_arithmetic("and_"), operator.and_, operator.iand)
_lanewise(_arithmetic("or_"), operator.or_)
_lanewise(_arithmetic("shl"), operator.lshift)
_lanewise(lambda b, v, *x: (b.ashr if v.dtype.signed else b.lshr)(*x), operator.rshift)
for _name, _symbol in {
    "lt": "<",
    "le": "<=",
    "eq": "==",
    "ne": "!=",
    "ge": ">=",
    "gt": ">",
}.items():
    _lanewise(_comparison(_symbol), getattr(operator, _name), tests=True)

larger, smaller = _choice(">"), _choice("<")
"""Each gives its first operand if either is NaN."""
sqrt, rint, exact_log2, exact_power, absolute = map(
    _native, ["sqrt", "rint", "log2", "pow", "fabs"]
)


@intrinsic
def where(_: Any, test: Any, yes: Any, no: Any) -> Any:
    """Choose between two vectors, or a vector and a number, lane by lane."""
    vector = yes if isinstance(yes, Vector) else no

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments[1:], signature.args[1:], strict=True)
        return builder.select(
            arguments[0], *(_convert(context, builder, *p, vector) for p in pairs)
        )

    return vector(test, yes, no), emit


def _conversion(value: Any, model: Any, result: Vector) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _convert(context, builder, arguments[0], value, result)

    return result(value, model), emit


def _dtype_of(model: Any) -> Any:
    return getattr(model, "dtype", model)


@intrinsic
def cast(_: Any, vector: Any, model: Any) -> Any:
    """Convert lanes to a dtype, or that of an array, vector or number. Floats must fit int32."""
    return _conversion(vector, model, Vector(_dtype_of(model), vector.lanes))


@intrinsic
def like(_: Any, number: Any, model: Any) -> Any:
    """Repeat a number in a vector like another, or in one register of an array's dtype."""
    return _conversion(number, model, model if isinstance(model, Vector) else register_of(model))


def _zeros(registers: int) -> Any:
    @intrinsic
    def zeros(_: Any, model: Any) -> Any:
        result = Vector(model.dtype, registers * register_of(model).lanes)
        return result(model), lambda context, *_: context.get_value_type(result)(None)

    return zeros


wide, widest = _zeros(4), _zeros(8)
"""Zeros in four or eight registers of an array's dtype: they share a loop's overhead among them,
and eight running sums hide each other's latency."""


@intrinsic
def view(_: Any, vector: Any, model: Any) -> Any:
    """Read a vector's bits as another dtype."""
    dtype = _dtype_of(model)
    result = Vector(dtype, vector.lanes * vector.dtype.bitwidth // dtype.bitwidth)
    return result(vector, model), lambda context, builder, _, arguments: builder.bitcast(
        arguments[0], context.get_value_type(result)
    )


@intrinsic
def lanes(_: Any, model: Any) -> Any:
    """Count a vector's lanes, or those of one register of an array's dtype."""
    count = (model if isinstance(model, Vector) else register_of(model)).lanes
    return types.intp(model), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def join(_: Any, first: Any, second: Any) -> Any:
    """Lay two vectors of one type end to end."""
    result = Vector(first.dtype, 2 * first.lanes)
    return result(first, first), lambda _, builder, __, arguments: shuffle(
        builder, arguments[0], arguments[1], range(result.lanes)
    )


@intrinsic
def slide(_: Any, vector: Any, after: Any) -> Any:
    """Drop a vector's first lanes, to make room at its end for those of a shorter one."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        picks = [lane % after.lanes for lane in range(vector.lanes)]
        padded = shuffle(builder, arguments[1], arguments[1], picks)
        return shuffle(
            builder, arguments[0], padded, range(after.lanes, after.lanes + vector.lanes)
        )

    return vector(vector, after), emit


def _halve(builder: Any, value: Any, count: int, merge: Callable[..., Any]) -> Any:
    """Merge a vector's halves until so many lanes are left."""
    while (size := value.type.count) > count:
        halves = range(size // 2), range(size // 2, size)
        value = merge(*(shuffle(builder, value, value, half) for half in halves))
    return value


@intrinsic
def fold(_: Any, vector: Any) -> Any:
    """Add up the registers of a vector of floats, so that a running sum needs only one."""
    result = Vector(vector.dtype, min(vector.lanes, register_of(vector).lanes))

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        add = _arithmetic("add")
        return _halve(builder, arguments[0], result.lanes, lambda *x: add(builder, vector, *x))

    return result(vector), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """Add up a vector's lanes, in float64."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        wide = _convert(context, builder, arguments[0], vector, Vector(types.float64, vector.lanes))
        return builder.extract_element(_halve(builder, wide, 1, builder.fadd), cgutils.int32_t(0))

    return types.float64(vector), emit


@intrinsic
def highest(_: Any, vector: Any) -> Any:
    """Return a vector's highest lane."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def pick(a: Any, b: Any) -> Any:
            return builder.select(_comparison(">")(builder, vector, b, a), b, a)

        return builder.extract_element(_halve(builder, arguments[0], 1, pick), cgutils.int32_t(0))

    return vector.dtype(vector), emit


@intrinsic
def flags(_: Any, test: Any) -> Any:
    """Return the lanes of a test as the bits of a number, which is nonzero if any holds."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        packed = builder.bitcast(arguments[0], ir.IntType(test.lanes))
        return builder.zext(packed, ir.IntType(64))

    return types.int64(test), emit
