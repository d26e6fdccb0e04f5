"""Eight complex numbers as one Numba value, so that one instruction acts on all of them.

Left to itself, the compiler does not vectorise a gate's short inner loops. Here a *buffer* is a
float array of shape (n, 16), each row eight real parts and then eight imaginary parts. Code written
with `load`, `store` and ordinary arithmetic then works on all eight *lanes* at once, and LLVM maps
the vectors to whatever registers the processor has. A buffer in single precision has sixteen lanes.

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

from qverdict.engine.parallel import inner

WIDTH = 8
VALUE_BYTES = 128
"""The size of one value of a buffer, in either precision: two cache lines."""

_INDEX = ir.IntType(32)
# Fused multiply-adds, and x * 0 = 0, which makes a product with a real number half the work.
_FLAGS = ("contract", "nnan", "ninf", "nsz")


def width_for(single_precision: bool) -> int:
    return 2 * WIDTH if single_precision else WIDTH


def aligned(n_rows: int, n_columns: int, kind: type) -> np.ndarray:
    """Return an empty array that starts on a pair of cache lines."""
    size = n_rows * n_columns * np.dtype(kind).itemsize
    raw = np.empty(size + VALUE_BYTES, np.uint8)
    return raw[-raw.ctypes.data % VALUE_BYTES :][:size].view(kind).reshape(n_rows, n_columns)


def buffer(n: int, width: int = WIDTH) -> np.ndarray:
    """Return an empty buffer of `n` values of `width` lanes, which is 8 or 16."""
    return aligned(n, 2 * width, np.float64 if width == WIDTH else np.float32)


class LanesType(types.Type):
    """The Numba type of a value with lanes. A number converts to it by filling every lane."""

    def __init__(self, number: types.Complex, width: int) -> None:
        self.number, self.width = number, width
        super().__init__(f"Lanes({number}, {width})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(
            ir.DoubleType() if self.number.bitwidth == 128 else ir.FloatType(), self.width
        )

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Number) else None


def value_type(array: types.Array) -> LanesType:
    single = array.dtype == types.float32
    return LanesType(types.complex64 if single else types.complex128, width_for(single))


def _lanes_among(*operands: types.Type) -> LanesType | None:
    return next((kind for kind in operands if isinstance(kind, LanesType)), None)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.LiteralStructType([kind.vector] * 2))


def join(builder: Any, real: Any, imag: Any) -> Any:
    pair = ir.Constant(ir.LiteralStructType([real.type] * 2), None)
    return builder.insert_value(builder.insert_value(pair, real, 0), imag, 1)


def split(builder: Any, value: Any) -> tuple[Any, Any]:
    return builder.extract_value(value, 0), builder.extract_value(value, 1)


@lower_cast(types.Number, LanesType)
def _repeat(context: Any, builder: Any, source: types.Type, target: LanesType, value: Any) -> Any:
    everywhere = ir.Constant(ir.VectorType(_INDEX, target.width), None)
    zero = ir.Constant(target.vector, None)
    parts = split(builder, context.cast(builder, value, source, target.number))
    firsts = (builder.insert_element(zero, part, _INDEX(0)) for part in parts)
    return join(builder, *(builder.shuffle_vector(first, zero, everywhere) for first in firsts))


def _pointers(context: Any, builder: Any, array_type: types.Type, array: Any, index: Any) -> list:
    """Return pointers to the real and the imaginary parts of value `index` of a buffer."""
    data = context.make_array(array_type)(context, builder, array).data
    vector = value_type(array_type).vector
    vectors = builder.bitcast(data, vector.as_pointer())
    real = builder.gep(vectors, [builder.add(index, index)], source_etype=vector)
    return [real, builder.gep(real, [_INDEX(1)], source_etype=vector)]


@intrinsic
def load(typing: Any, array: types.Array, index: types.Type) -> tuple:
    """Return value `index` of a buffer."""
    kind = value_type(array)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = _pointers(context, builder, array, *args)
        return join(builder, *(builder.load(half, align=8, typ=kind.vector) for half in halves))

    return kind(array, types.int64), build


@intrinsic
def store(typing: Any, array: types.Array, index: types.Type, value: types.Type) -> tuple:
    """Set value `index` of a buffer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        halves = _pointers(context, builder, array, args[0], args[1])
        for half, part in zip(halves, split(builder, args[2]), strict=True):
            builder.store(part, half, align=8)

    return types.void(array, types.int64, value_type(array)), build


def _elementwise(arity: int, formula: Callable[..., tuple]) -> Callable[..., Any]:
    """Return a Numba intrinsic on lanes that emits `formula(builder, (real, imag), ...)`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return join(builder, *formula(builder, *(split(builder, arg) for arg in args)))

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


def _tangent(builder: Any, a: tuple) -> tuple:
    least = _filled(a[0], _tiny(a[0]))
    is_small = builder.fcmp_ordered("<", _call(builder, "fabs", a[0]), least)
    real = builder.select(is_small, least, a[0])
    return real, builder.fdiv(a[1], real)


def _squared_modulus(builder: Any, a: tuple) -> Any:
    return builder.fadd(*(builder.fmul(part, part, flags=_FLAGS) for part in a), flags=_FLAGS)


def _unit(builder: Any, a: tuple) -> tuple:
    square, one = _squared_modulus(builder, a), _filled(a[0], 1)
    is_small = builder.fcmp_ordered("<", square, _filled(square, _tiny(square) ** 2))
    scale = builder.fdiv(one, _call(builder, "sqrt", square))
    real, imag = (builder.fmul(part, scale) for part in a)
    return builder.select(is_small, one, real), builder.select(is_small, _filled(one, 0), imag)


def _tiny(like: Any) -> float:
    """Return a number below the rounding error of 1, in the precision of a vector."""
    return 2.0**-54 if like.type.element == ir.DoubleType() else 2.0**-30


def _filled(like: Any, number: float) -> ir.Constant:
    return ir.Constant(like.type, [float(number)] * like.type.count)


def _call(builder: Any, function: str, vector: Any) -> Any:
    """Apply one of LLVM's own functions to every number in a vector."""
    name = f"llvm.{function}.v{vector.type.count}{vector.type.element.intrinsic_name}"
    return builder.call(
        builder.module.declare_intrinsic(name, fnty=ir.FunctionType(vector.type, [vector.type])),
        [vector],
    )


tangent = _elementwise(1, _tangent)
"""Turns c + is into c + is/c. A c that is next to zero is first moved away from zero."""

unit = _elementwise(1, _unit)
"""Turns z into z/|z|, and a z that is next to zero into 1."""

overload_attribute(LanesType, "real")(lambda a: lambda a: _real(a))
overload_attribute(LanesType, "imag")(lambda a: lambda a: _imag(a))
overload_method(LanesType, "conjugate")(lambda a: lambda a: _conjugate(a))


@intrinsic
def width_of(typing: Any, array: types.Array) -> tuple:
    """Return the number of lanes in each value of a buffer, as a constant."""
    width = value_type(array).width
    return types.int64(array), lambda context, *_: context.get_constant(types.int64, width)


@inner
def get_lane(array: np.ndarray, index: int, lane: int) -> complex:
    """Return one lane of value `index` of a buffer."""
    return complex(array[index, lane], array[index, width_of(array) + lane])


@inner
def set_lane(array: np.ndarray, index: int, lane: int, value: complex) -> None:
    """Set one lane of one value of a buffer."""
    array[index, lane] = value.real
    array[index, width_of(array) + lane] = value.imag
