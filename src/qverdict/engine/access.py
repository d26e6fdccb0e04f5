"""Ways to reach amplitudes from compiled code: in registers, by scattered address, and by bits."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from qverdict.engine.lanes import LanesType, join, split, value_type

_INT32, _INT64, _BYTES = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()


def _has_wide_registers() -> bool:
    try:
        return bool(binding.get_host_cpu_features().get("avx512f"))
    except RuntimeError:  # LLVM cannot read the features of every processor.
        return False


PARTS = 2 if _has_wide_registers() else 4
"""The number of *parts* in a value of a buffer. A part is the real numbers that fill a register."""


def _part_type(array: types.Array) -> LanesType:
    whole = value_type(array)
    return LanesType(whole.number, 2 * whole.width // PARTS)


def _data(context: Any, builder: Any, kind: types.Array, array: Any, element: ir.Type) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, element.as_pointer())


def _part_pointer(context: Any, builder: Any, kind: types.Array, args: Any) -> Any:
    vector = _part_type(kind).vector
    position = builder.add(builder.mul(args[1], _INT64(PARTS)), args[2])
    data = _data(context, builder, kind, args[0], vector)
    return builder.gep(data, [position], source_etype=vector)


@intrinsic
def load_part(typing: Any, array: types.Array, index: types.Type, part: types.Type) -> tuple:
    """Return one part of value `index` of a buffer, as lanes with no imaginary parts."""
    kind = _part_type(array)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        real = builder.load(_part_pointer(context, builder, array, args), align=8, typ=kind.vector)
        return join(builder, real, ir.Constant(kind.vector, None))

    return kind(array, types.int64, types.int64), build


@intrinsic
def store_part(
    typing: Any, array: types.Array, index: types.Type, part: types.Type, value: types.Type
) -> tuple:
    """Set one part of value `index` of a buffer to the real parts of `value`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        real = split(builder, args[3])[0]
        builder.store(real, _part_pointer(context, builder, array, args), align=8)

    return types.void(array, types.int64, types.int64, _part_type(array)), build


def _lanes_of(numbers: types.Array) -> LanesType:
    return value_type(types.Array(numbers.dtype.underlying_float, 2, "C"))


def _pointers(context: Any, builder: Any, signature: Any, args: Any) -> tuple[ir.VectorType, list]:
    """Return the type of one complex number, and a pointer to the number of each lane."""
    numbers, offsets = signature.args[:2]
    kind = _lanes_of(numbers)
    pair = ir.VectorType(kind.vector.element, 2)
    data = _data(context, builder, numbers, args[0], pair)
    first = _data(context, builder, offsets, args[1], _INT64)
    places = (
        builder.load(builder.gep(first, [_INT64(lane)], source_etype=_INT64), typ=_INT64)
        for lane in range(kind.width)
    )
    return pair, [builder.gep(data, [builder.xor(at, args[2])], source_etype=pair) for at in places]


def _shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(picks))


@intrinsic
def gather(typing: Any, numbers: types.Array, offsets: types.Array, index: types.Type) -> tuple:
    """Return the lanes `numbers.flat[offsets ^ index]` of a contiguous complex array."""
    kind = _lanes_of(numbers)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair, pointers = _pointers(context, builder, signature, args)
        runs = [builder.load(pointer, align=4, typ=pair) for pointer in pointers]
        while len(runs) > 1:
            both = range(2 * runs[0].type.count)
            runs = [_shuffle(builder, runs[k], runs[k + 1], both) for k in range(0, len(runs), 2)]
        halves = (range(start, 2 * kind.width, 2) for start in (0, 1))
        return join(builder, *(_shuffle(builder, runs[0], runs[0], half) for half in halves))

    return kind(numbers, offsets, types.int64), build


@intrinsic
def scatter(
    typing: Any, numbers: types.Array, offsets: types.Array, index: types.Type, value: types.Type
) -> tuple:
    """Set `numbers.flat[offsets ^ index]` to the lanes of `value`."""
    kind = _lanes_of(numbers)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        halves = split(builder, args[3])
        for lane, pointer in enumerate(_pointers(context, builder, signature, args)[1]):
            builder.store(_shuffle(builder, *halves, (lane, kind.width + lane)), pointer, align=4)

    return types.void(numbers, offsets, types.int64, kind), build


@intrinsic
def prefetch(typing: Any, numbers: types.Array, offsets: types.Array, index: types.Type) -> tuple:
    """Start to load what `gather` or `scatter` will need, if the lanes fill two cache lines."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _pointers(context, builder, signature, args)[1]
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for pointer in pointers[:: len(pointers) // 2]:
            builder.call(function, [builder.bitcast(pointer, _BYTES), *map(_INT32, (0, 3, 1))])

    return types.void(numbers, offsets, types.int64), build


@intrinsic
def parity(typing: Any, bits: types.Type) -> tuple:
    """Return 1 if an odd number of bits are set, or else 0."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(builder.ctpop(args[0]), _INT64(1))

    return types.int64(types.int64), build


@intrinsic
def carries(typing: Any, count: types.Type) -> tuple:
    """Return how many low bits adding 1 to `count` clears."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(builder.add(args[0], _INT64(1)), ir.IntType(1)(1))

    return types.uint64(types.int64), build
