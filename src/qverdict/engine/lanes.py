"""Eight complex numbers as one Numba value, so that a gate acts on eight rows per instruction.

Left to itself, the compiler does not vectorise a gate's short inner loops. Here a *buffer* is
either a float array of shape (n, 16), each row eight real parts and then eight imaginary parts, or
a plain complex array of shape (n,). Code written with `load`, `store` and ordinary arithmetic
compiles for both: eight rows at a time while states are small, one at a time once they are large.
LLVM maps the vectors to whatever registers the processor has. A buffer in single precision has
sixteen lanes.

The functions below `buffer` exist in compiled code only.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_cast,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
)

WIDTH = 8

_INDEX = ir.IntType(32)
# Fused multiply-adds, and x * 0 = 0, which makes a product with a real number half the work.
_FLAGS = ("contract", "nnan", "ninf", "nsz")


def width_for(single_precision: bool) -> int:
    return 2 * WIDTH if single_precision else WIDTH


def buffer(n: int, width: int = WIDTH) -> np.ndarray:
    """Return an empty buffer of `n` values of `width` lanes (1, 8 or 16), cache-line aligned."""
    if width == 1:
        return np.empty(n, dtype=complex)
    raw = np.empty(2 * WIDTH * n + 8)
    skip = -raw.ctypes.data % 64 // 8
    values = raw[skip : skip + 2 * WIDTH * n].reshape(n, 2 * WIDTH)
    return values if width == WIDTH else values.view(np.float32)


class _LanesType(types.Type):
    """The Numba type of a value with lanes. A number converts to it by filling every lane."""

    def __init__(self, number: types.Complex) -> None:
        self.number, self.width = number, WIDTH * 128 // number.bitwidth
        super().__init__(f"Lanes({number})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType() if self.width == WIDTH else ir.FloatType(), self.width)

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Number) else None


def _value_type(array: types.Array) -> Any:
    if array.ndim == 1:
        return types.complex128
    return _LanesType(types.complex128 if array.dtype == types.float64 else types.complex64)


def _lanes_among(*operands: types.Type) -> _LanesType | None:
    return next((kind for kind in operands if isinstance(kind, _LanesType)), None)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        super().__init__(manager, kind, ir.LiteralStructType([kind.vector] * 2))


def _join(builder: Any, real: Any, imag: Any) -> Any:
    pair = ir.Constant(ir.LiteralStructType([real.type] * 2), None)
    return builder.insert_value(builder.insert_value(pair, real, 0), imag, 1)


def _split(builder: Any, value: Any) -> tuple[Any, Any]:
    return builder.extract_value(value, 0), builder.extract_value(value, 1)


@lower_cast(types.Number, _LanesType)
def _repeat(context: Any, builder: Any, source: types.Type, target: _LanesType, value: Any) -> Any:
    everywhere = ir.Constant(ir.VectorType(_INDEX, target.width), None)
    zero = ir.Constant(target.vector, None)
    parts = _split(builder, context.cast(builder, value, source, target.number))
    firsts = (builder.insert_element(zero, part, _INDEX(0)) for part in parts)
    return _join(builder, *(builder.shuffle_vector(first, zero, everywhere) for first in firsts))


def _pointers(context: Any, builder: Any, array_type: types.Type, array: Any, index: Any) -> list:
    """Return pointers to the real and the imaginary parts of value `index` of a buffer."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = _value_type(array_type).vector
    vectors = builder.bitcast(data, vector.as_pointer())
    real = builder.gep(vectors, [builder.add(index, index)], source_etype=vector)
    return [real, builder.gep(real, [_INDEX(1)], source_etype=vector)]


@intrinsic
def load(typing: Any, array: types.Array, index: types.Type) -> tuple:
    """Return value `index` of a buffer."""
    kind = _value_type(array)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if array.ndim == 1:
            data = context.make_array(array)(context, builder, args[0]).data
            return builder.load(builder.gep(data, [args[1]]))
        halves = _pointers(context, builder, array, *args)
        return _join(builder, *(builder.load(half, align=8, typ=kind.vector) for half in halves))

    return kind(array, types.int64), build


@intrinsic
def store(typing: Any, array: types.Array, index: types.Type, value: types.Type) -> tuple:
    """Set value `index` of a buffer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if array.ndim == 1:
            data = context.make_array(array)(context, builder, args[0]).data
            builder.store(args[2], builder.gep(data, [args[1]]))
            return
        halves = _pointers(context, builder, array, args[0], args[1])
        for half, part in zip(halves, _split(builder, args[2]), strict=True):
            builder.store(part, half, align=8)

    return types.void(array, types.int64, _value_type(array)), build


def _elementwise(arity: int, formula: Callable[..., tuple]) -> Callable[..., Any]:
    """Return a Numba intrinsic on lanes that emits `formula(builder, (real, imag), ...)`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _join(builder, *formula(builder, *(_split(builder, arg) for arg in args)))

    def typed(*operands: types.Type) -> tuple:
        kind: Any = _lanes_among(*operands)
        return kind(*[kind] * arity), build

    if arity == 1:
        return intrinsic(lambda typing, a: typed(a))
    return intrinsic(lambda typing, a, b: typed(a, b))


def _sum(builder: Any, a: tuple, b: tuple) -> tuple:
    return builder.fadd(a[0], b[0], flags=_FLAGS), builder.fadd(a[1], b[1], flags=_FLAGS)


def _difference(builder: Any, a: tuple, b: tuple) -> tuple:
    return builder.fsub(a[0], b[0], flags=_FLAGS), builder.fsub(a[1], b[1], flags=_FLAGS)


def _product(builder: Any, a: tuple, b: tuple) -> tuple:
    rr, ri, ir_, ii = (builder.fmul(x, y, flags=_FLAGS) for x in a for y in b)
    return builder.fsub(rr, ii, flags=_FLAGS), builder.fadd(ri, ir_, flags=_FLAGS)


def _define_operator(symbols: tuple, formula: Callable[..., tuple]) -> None:
    operation = _elementwise(2, formula)
    for symbol in symbols:
        overload(symbol)(
            lambda a, b: (lambda a, b: operation(a, b)) if _lanes_among(a, b) else None
        )


_define_operator((operator.add, operator.iadd), _sum)
_define_operator((operator.sub, operator.isub), _difference)
_define_operator((operator.mul, operator.imul), _product)

times = _elementwise(
    2, lambda builder, a, b: tuple(builder.fmul(a[k], b[k], flags=_FLAGS) for k in (0, 1))
)
"""Multiplies real parts and imaginary parts separately, for values of sixteen real numbers."""

_real = _elementwise(1, lambda builder, a: (a[0], ir.Constant(a[0].type, None)))
_imag = _elementwise(1, lambda builder, a: (a[1], ir.Constant(a[1].type, None)))
_conjugate = _elementwise(1, lambda builder, a: (a[0], builder.fneg(a[1], flags=_FLAGS)))
overload_attribute(_LanesType, "real")(lambda a: lambda a: _real(a))
overload_attribute(_LanesType, "imag")(lambda a: lambda a: _imag(a))
overload_method(_LanesType, "conjugate")(lambda a: lambda a: _conjugate(a))


def width_of(array: np.ndarray) -> int:
    """Return the number of lanes in each value of a buffer."""
    raise NotImplementedError


def get_lane(array: np.ndarray, index: int, lane: int) -> complex:
    """Return one lane of value `index` of a buffer."""
    raise NotImplementedError


def set_lane(array: np.ndarray, index: int, lane: int, value: complex) -> None:
    """Set one lane of one value of a buffer."""
    raise NotImplementedError


@overload(width_of, strict=False)
def _width_of(array: types.Array) -> Callable[..., int]:
    width = 1 if array.ndim == 1 else _value_type(array).width
    return lambda array: width


@overload(get_lane, strict=False)
def _get_lane(array: types.Array, index: types.Type, lane: types.Type) -> Callable[..., complex]:
    if array.ndim == 1:
        return lambda array, index, lane: array[index]
    width = _value_type(array).width
    return lambda array, index, lane: complex(array[index, lane], array[index, width + lane])


@overload(set_lane, strict=False)
def _set_lane(
    array: types.Array, index: types.Type, lane: types.Type, value: types.Type
) -> Callable[..., None]:
    if array.ndim == 1:
        return lambda array, index, lane, value: store(array, index, value)
    width = _value_type(array).width

    def set_parts(array: np.ndarray, index: int, lane: int, value: complex) -> None:
        array[index, lane] = value.real
        array[index, width + lane] = value.imag

    return set_parts
