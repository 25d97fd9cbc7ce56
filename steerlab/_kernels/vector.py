"""A numba type for sixteen numbers that the processor works on at once.

Kernels `load` a vector, use ordinary operators on it, and `store` it. Saying so outright keeps
sums in registers, which the compiler does not manage from plain loops. LLVM maps the vector to
whatever the processor has. This is the only file that speaks to LLVM.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
Vector = Any  # how kernels annotate a vector
_intrinsic: Callable[[Callable], Any] = intrinsic  # callers do not pass the `typing` argument


class VectorType(types.Type):
    def __init__(self, dtype: types.Type, element: ir.Type) -> None:
        self.dtype, self.llvm = dtype, ir.VectorType(element, LANES)
        super().__init__(f"Vector({dtype})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.llvm)


FLOATS = VectorType(types.float32, ir.FloatType())
BITS = VectorType(types.uint32, ir.IntType(32))
_LANE_NUMBERS = ir.Constant(BITS.llvm, list(range(LANES)))


def _broadcast(context: Any, builder: Any, value: Any, given: Any, wanted: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    scalar = context.cast(builder, value, given, wanted.dtype)
    first = builder.insert_element(wanted.llvm(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, BITS.llvm(None))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _define(function: Callable, emitters: dict[VectorType, Callable]) -> None:
    """Let `function` join two vectors, or a vector and a number."""

    def result_type(left: Any, right: Any) -> Any:
        vectors = {side for side in (left, right) if not isinstance(side, types.Number)}
        return vectors.pop() if len(vectors) == 1 and vectors <= emitters.keys() else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, sides = signature.return_type, zip(values, signature.args, strict=True)
        return emitters[vector](builder, *(_broadcast(context, builder, *s, vector) for s in sides))

    type_callable(function)(lambda context: result_type)
    for sides in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *sides)(lower)


def _arithmetic(name: str) -> Callable:
    # "contract" allows fused multiply-adds. No other fast-math flag is set: NaN must survive.
    return lambda builder, x, y: getattr(builder, name)(x, y, flags=["contract"])


def _less(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x.type(1.0), x.type(0.0))


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), y, x)


def maximum(x: Vector, y: Vector) -> Vector:
    """The larger of the two in each lane."""
    raise TypeError("Vectors exist only inside kernels.")


_define(operator.add, {FLOATS: _arithmetic("fadd"), BITS: ir.IRBuilder.add})
_define(operator.sub, {FLOATS: _arithmetic("fsub"), BITS: ir.IRBuilder.sub})
_define(operator.mul, {FLOATS: _arithmetic("fmul"), BITS: ir.IRBuilder.mul})
_define(operator.truediv, {FLOATS: ir.IRBuilder.fdiv})
_define(operator.lt, {FLOATS: _less})  # 1.0 where true and 0.0 where false
_define(maximum, {FLOATS: _larger})
_define(operator.xor, {BITS: ir.IRBuilder.xor})
_define(operator.lshift, {BITS: ir.IRBuilder.shl})
_define(operator.rshift, {BITS: ir.IRBuilder.lshr})


def _conversion(returns: VectorType, takes: VectorType, emit: Callable) -> Any:
    """A function of one vector; a number stands for the vector that repeats it."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, _broadcast(context, builder, values[0], signature.args[0], takes))

    return intrinsic(lambda typing, value: (returns(value), lower))


repeat = _conversion(FLOATS, FLOATS, lambda builder, x: x)
count_from = _conversion(BITS, BITS, lambda builder, x: builder.add(x, _LANE_NUMBERS))
to_float = _conversion(FLOATS, BITS, lambda builder, x: builder.sitofp(x, FLOATS.llvm))
bits_of = _conversion(BITS, FLOATS, lambda builder, x: builder.bitcast(x, BITS.llvm))
from_bits = _conversion(FLOATS, BITS, lambda builder, x: builder.bitcast(x, FLOATS.llvm))
sqrt = _conversion(FLOATS, FLOATS, lambda builder, x: _call(builder, "llvm.sqrt.v16f32", x.type, x))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


def _whole_or_part(builder: Any, count: Any) -> Any:
    return builder.if_else(builder.icmp_signed(">=", count, count.type(LANES)), likely=True)


def _copy(builder: Any, target: Any, source: Any, count: Any) -> None:
    count = builder.select(builder.icmp_signed("<", count, count.type(0)), count.type(0), count)
    cgutils.raw_memcpy(builder, target, source, count, 4)


@_intrinsic
def load(typing: Any, array: Any, at: Any, count: Any) -> Any:
    """Up to `count` float32 numbers from flat index `at` of a C-ordered array; the rest are 0."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = _address(context, builder, signature, values)
        result = cgutils.alloca_once(builder, FLOATS.llvm)
        staging = cgutils.alloca_once(builder, FLOATS.llvm)
        with _whole_or_part(builder, values[2]) as (whole, part):
            with whole:
                vector = builder.load(builder.bitcast(source, result.type), align=4)
                builder.store(vector, result)
            with part:
                builder.store(FLOATS.llvm(None), staging)
                _copy(builder, staging, source, values[2])
                builder.store(builder.load(staging), result)
        return builder.load(result)

    return FLOATS(array, types.intp, types.intp), lower


@_intrinsic
def store(typing: Any, array: Any, at: Any, vector: Any, count: Any) -> Any:
    """Write the first `count` lanes at flat index `at` of a C-ordered float32 array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target = _address(context, builder, signature, values)
        staging = cgutils.alloca_once(builder, FLOATS.llvm)
        with _whole_or_part(builder, values[3]) as (whole, part):
            with whole:
                builder.store(values[2], builder.bitcast(target, staging.type), align=4)
            with part:
                builder.store(values[2], staging)
                _copy(builder, target, staging, values[3])

    return types.none(array, types.intp, FLOATS, types.intp), lower
