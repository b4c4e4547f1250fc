"""Four float64 values in one register, for loops that Numba would leave scalar.

Arithmetic, `min` and `max` take lanes or floats on either side, so the helpers of dem.kernels.vec
compile for both. `get` and `store` take a tuple of four rows, one for each lane. Loads and stores
check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 4
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_I32 = ir.IntType(32)
Emit = Callable[..., Any]  # (LLVM builder, *operands) -> LLVM value


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("float64x4")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES, _ROWS = LanesType(), types.UniTuple(types.intp, WIDTH)


def _shuffle(builder: Any, value: Any, order: list[int], second: Any = None) -> Any:
    places = ir.Constant(ir.VectorType(_I32, WIDTH), order)
    return builder.shuffle_vector(value, second or value, places)


def _lanewise(emit: Emit, *kinds: Any, result: Any = _LANES) -> Any:
    """The signature and code of an intrinsic whose float operands are spread over all lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = []
        for value, kind in zip(args, kinds, strict=True):
            if kind != _LANES:
                number = context.cast(builder, value, kind, types.float64)
                first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), number, _I32(0))
                value = _shuffle(builder, first, [0] * WIDTH)
            operands.append(value)
        return emit(builder, *operands)

    return result(*kinds), generate


def _extend(function: Callable[..., Any], emit: Emit) -> None:
    apply = intrinsic(lambda typing, x, y: _lanewise(emit, x, y))
    overload(function, jit_options={"forceinline": True})(
        lambda x, y: (lambda x, y: apply(x, y)) if _LANES in (x, y) else None
    )


def _add(builder: Any, x: Any, y: Any) -> Any:
    return builder.fadd(x, y, flags=("contract",))


def _smaller(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, y), x, y)


def _larger(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


_extend(operator.add, _add)
_extend(operator.sub, lambda builder, x, y: builder.fsub(x, y, flags=("contract",)))
_extend(operator.mul, lambda builder, x, y: builder.fmul(x, y, flags=("contract",)))
_extend(operator.truediv, lambda builder, x, y: builder.fdiv(x, y))
_extend(min, _smaller)
_extend(max, _larger)


def _across(combine: Emit) -> Any:
    """An intrinsic that folds the lanes into one float, in a fixed order."""

    def emit(builder: Any, x: Any) -> Any:
        x = combine(builder, x, _shuffle(builder, x, [2, 3, 0, 1]))
        x = combine(builder, x, _shuffle(builder, x, [1, 0, 3, 2]))
        return builder.extract_element(x, _I32(0))

    return intrinsic(lambda typing, x: _lanewise(emit, x, result=types.float64))


total, least, greatest = _across(_add), _across(_smaller), _across(_larger)


@intrinsic
def totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of each of four lanes, in lanes."""

    def emit(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
        def folded(x: Any, y: Any, first: list[int], second: list[int]) -> Any:
            return _add(builder, _shuffle(builder, x, first, y), _shuffle(builder, x, second, y))

        pairs = (folded(x, y, [0, 4, 2, 6], [1, 5, 3, 7]) for x, y in ((a, b), (c, d)))
        return folded(next(pairs), next(pairs), [0, 1, 4, 5], [2, 3, 6, 7])

    return _lanewise(emit, a, b, c, d)


@intrinsic
def rounded(typing: Any, x: Any, rounder: Any) -> Any:
    """`x` without the digits that `x + rounder` cannot hold."""
    return _lanewise(lambda builder, x, big: builder.fsub(builder.fadd(x, big), big), x, rounder)


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, 2, 3."""
    return _lanewise(lambda builder: ir.Constant(_VECTOR, [0.0, 1.0, 2.0, 3.0]))


@intrinsic
def root(typing: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.sqrt.v4f64"), [x]
        )

    return _lanewise(emit, x)


overload(math.sqrt, jit_options={"forceinline": True})(
    lambda x: (lambda x: root(x)) if x == _LANES else None
)


@intrinsic
def magnitude(typing: Any, x: Any) -> Any:
    """By clearing the sign bits: NVIDIA's compiler has no `fabs` for lanes."""

    def emit(builder: Any, x: Any) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(64), WIDTH), [2**63 - 1] * WIDTH)
        return builder.bitcast(builder.and_(builder.bitcast(x, mask.type), mask), _VECTOR)

    return _lanewise(emit, x)


@intrinsic
def spread(typing: Any, x: Any) -> Any:
    """The same float in every lane."""
    return _lanewise(lambda builder, lanes: lanes, x)


@intrinsic
def bits_less(typing: Any, x: Any, y: Any) -> Any:
    """An integer with bit k set where `x < y` in lane k."""

    def emit(builder: Any, x: Any, y: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", x, y), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return _lanewise(emit, x, y, result=types.int64)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The number of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def if_less(typing: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
    """`then if x < y else otherwise`, lane by lane."""

    def emit(builder: Any, x: Any, y: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", x, y), then, otherwise)

    return _lanewise(emit, x, y, then, otherwise)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    table = context.make_array(signature.args[0])(context, builder, args[0])
    place = list(args[1 : 1 + signature.args[0].ndim])
    return cgutils.get_item_pointer(context, builder, signature.args[0], table, place)


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Of one column in four rows."""
    rows = cgutils.unpack_tuple(builder, args[1])
    return [_address(context, builder, signature, (args[0], i, args[2])) for i in rows]


@intrinsic
def load(typing: Any, table: Any, i: Any, j: Any) -> Any:
    """`table[i, j : j + 4]` of a C-contiguous table of floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(table.dtype), WIDTH)
        address = builder.bitcast(_address(context, builder, signature, args), stored.as_pointer())
        lanes = builder.load(address, align=table.dtype.bitwidth // 8, typ=stored)
        return lanes if stored == _VECTOR else builder.fpext(lanes, _VECTOR)

    return _LANES(table, types.intp, types.intp), generate


@intrinsic
def get(typing: Any, table: Any, i: Any, j: Any) -> Any:
    """`table[i, j]`, without Python's test for negative indices."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args))

    def gather(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = ir.Constant(_VECTOR, ir.Undefined)
        for k, address in enumerate(_addresses(context, builder, signature, args)):
            number = context.cast(builder, builder.load(address), table.dtype, types.float64)
            lanes = builder.insert_element(lanes, number, _I32(k))
        return lanes

    if i == _ROWS:
        return _LANES(table, _ROWS, types.intp), gather
    return table.dtype(table, types.intp, types.intp), generate


@intrinsic
def prefetch(typing: Any, table: Any, i: Any, j: Any) -> Any:
    """Ask for the cache line of `table[i, j]`, or of `table[i]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(fetch, [address, _I32(0), _I32(3), _I32(1)])
        return context.get_dummy_value()

    return types.void(table, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, table: Any, i: Any, j: Any, value: Any) -> Any:
    """`table[i, j : j + 4] = value` for lanes, and `table[i, j] = value` for one number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        align = 8 if kind == _LANES else None
        builder.store(args[3], builder.bitcast(address, args[3].type.as_pointer()), align=align)
        return context.get_dummy_value()

    def scatter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for k, address in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_element(args[3], _I32(k)), address)
        return context.get_dummy_value()

    if i == _ROWS:
        return types.void(table, _ROWS, types.intp, _LANES), scatter
    kind = _LANES if value == _LANES else table.dtype
    return types.void(table, types.intp, types.intp, kind), generate
