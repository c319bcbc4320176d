"""`Lanes`: sixteen floats that a kernel adds, compares and selects at once, on any CPU's vector instructions.

Left to itself the compiler vectorises loops over a hundred points poorly, and a float minimum not at all. With lanes
the loop says what it means, and the order of every sum is fixed:

    for i in range(0, n, WIDTH):
        sums += where(positions(i) < n, load(x, i) * 2.0, 0.0)
    return total(sums)

`load` and `store` check no bounds, so the last axis of their array must be `padded`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from cvicube.jit.addresses import address
from cvicube.jit.policy import inline

WIDTH = 16
Lanes = Any
Mask = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(64), WIDTH)
_POSITIONS = ir.VectorType(ir.IntType(32), WIDTH)


class _VectorType(types.Type):
    def __init__(self, name: str) -> None:
        super().__init__(name)


_LANES, _MASK = _VectorType("lanes"), _VectorType("mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, _DOUBLES if kind == _LANES else ir.VectorType(ir.IntType(1), WIDTH))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _VectorType):
        return value
    first = builder.insert_element(_DOUBLES(None), context.cast(builder, value, kind, types.float64), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _POSITIONS(None))


def _on_lanes(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Turn LLVM instructions on vectors into code for Numba. An argument that is a number fills every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    return generate


def _operation(result: Any, emit: Callable[..., Any]) -> Any:
    generate = _on_lanes(emit)
    by_arity = [
        lambda context, a: (result(a), generate),
        lambda context, a, b: (result(a, b), generate),
        lambda context, a, b, c: (result(a, b, c), generate),
    ]
    return intrinsic(by_arity[emit.__code__.co_argcount - 2])


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), values)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _fold(builder: Any, values: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine the halves until one number is left."""
    while (count := values.type.count // 2) > 0:
        halves = (ir.VectorType(ir.IntType(32), count)(list(range(start, start + count))) for start in (0, count))
        values = combine(*(builder.shuffle_vector(values, values, half) for half in halves))
    return builder.extract_element(values, ir.IntType(32)(0))


def _power_of_two(builder: Any, exponent: Any) -> Any:
    biased = builder.bitcast(builder.fadd(exponent, _DOUBLES(2.0**52 + 1023)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS(52)), _DOUBLES)


def _taylor(builder: Any, x: Any) -> Any:
    """Horner's rule for the first twelve terms of e**x."""
    series = _DOUBLES(1 / math.factorial(11))
    for order in reversed(range(11)):
        times_x = builder.fmul(series, x, flags=["contract"])
        series = builder.fadd(times_x, _DOUBLES(1 / math.factorial(order)), flags=["contract"])
    return series


full = _operation(_LANES, lambda _, value: value)
positions = _operation(_LANES, lambda b, first: b.fadd(first, _DOUBLES([float(lane) for lane in range(WIDTH)])))
where = _operation(_LANES, lambda b, mask, yes, no: b.select(mask, yes, no))
minimum = _operation(_LANES, _smaller)
maximum = _operation(_LANES, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
absolute = _operation(_LANES, lambda b, x: _llvm(b, f"fabs.v{WIDTH}f64", _DOUBLES, x))
sqrt = _operation(_LANES, lambda b, x: _llvm(b, f"sqrt.v{WIDTH}f64", _DOUBLES, x))
power = _operation(_LANES, lambda b, x, y: _llvm(b, f"pow.v{WIDTH}f64", _DOUBLES, x, y))
total = _operation(types.float64, lambda b, x: _fold(b, x, b.fadd))
product = _operation(types.float64, lambda b, x: _fold(b, x, b.fmul))
least = _operation(types.float64, lambda b, x: _fold(b, x, lambda y, z: _smaller(b, y, z)))
anywhere = _operation(types.boolean, lambda b, mask: _llvm(b, f"vector.reduce.or.v{WIDTH}i1", ir.IntType(1), mask))
_nearest_integer = _operation(_LANES, lambda b, x: _llvm(b, f"rint.v{WIDTH}f64", _DOUBLES, x))
_series_of_exp = _operation(_LANES, _taylor)
_two_to_the = _operation(_LANES, _power_of_two)


def _define(symbols: str, result: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Give operators a meaning where either side is a vector."""
    for symbol in (getattr(operator, name) for name in symbols.split()):
        type_callable(symbol)(lambda _: lambda a, b: result if _VectorType in (type(a), type(b)) else None)
        for sides in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
            lower_builtin(symbol, *sides)(_on_lanes(emit))


_define("add iadd", _LANES, lambda b, x, y: b.fadd(x, y, flags=["contract"]))
_define("sub isub", _LANES, lambda b, x, y: b.fsub(x, y, flags=["contract"]))
_define("mul imul", _LANES, lambda b, x, y: b.fmul(x, y, flags=["contract"]))
_define("truediv", _LANES, lambda b, x, y: b.fdiv(x, y))
_define("lt", _MASK, lambda b, x, y: b.fcmp_ordered("<", x, y))
_define("le", _MASK, lambda b, x, y: b.fcmp_ordered("<=", x, y))
_define("eq", _MASK, lambda b, x, y: b.fcmp_ordered("==", x, y))
_define("ne", _MASK, lambda b, x, y: b.fcmp_unordered("!=", x, y))
_define("and_", _MASK, lambda b, x, y: b.and_(x, y))
_define("or_", _MASK, lambda b, x, y: b.or_(x, y))


def _address(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    assert kinds[0].dtype == types.float64 and kinds[0].layout == "C" and kinds[0].ndim == len(kinds[1])
    start = address(context, builder, kinds[0], array, kinds[1], cgutils.unpack_tuple(builder, index))
    return builder.bitcast(start, _DOUBLES.as_pointer())


def _load(_: Any, array: Any, *index: Any) -> Any:
    """`load(array, row, i)` is `array[row, i : i + WIDTH]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, *values), align=8)

    return _LANES(array, types.StarArgTuple.from_types(index)), generate


def _store(_: Any, lanes: Any, array: Any, *index: Any) -> Any:
    """`store(lanes, array, row, i)` is `array[row, i : i + WIDTH] = lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = _address(context, builder, signature.args[1:], *values[1:])
        builder.store(_as_lanes(context, builder, values[0], signature.args[0]), start, align=8)

    return types.void(lanes, array, types.StarArgTuple.from_types(index)), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)


@inline
def padded(n: int) -> int:
    """Round up to whole lanes, avoiding the row lengths that would crowd a column into a few cache sets."""
    width = (n + WIDTH - 1) & -WIDTH
    return width if width % (4 * WIDTH) else width + WIDTH


@inline
def greatest(values: Lanes) -> float:
    return -least(0.0 - values)


@inline
def first_place(values: Lanes, places: Lanes, value: float) -> int:
    """Return the least of the `places` whose lane holds `value`: the last step of an argmin or argmax."""
    return int(least(where(values == value, places, math.inf)))


@inline
def exp(x: Lanes) -> Lanes:
    """Return e**x for x <= 0, to a relative 1e-13. It stops at e**-200, to keep products from going subnormal."""
    x = maximum(x, -200.0)
    twos = _nearest_integer(x * 1.4426950408889634)
    rest = x - twos * 0.6931471805599453
    return _series_of_exp(rest) * _two_to_the(twos)
