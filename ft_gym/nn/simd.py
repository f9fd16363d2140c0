"""Arithmetic on `VECTOR_WIDTH` numbers at a time, or on `LANES` bytes, held in vector registers.

LLVM will not vectorise a sum of rows that are picked at run time, so these few operations say it
outright. Each is written twice: in NumPy, which runs when the JIT is off, and in LLVM's terms.
Arrays must be flat and contiguous, and offsets are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Shorts = NDArray[np.int16]
Bytes = NDArray[np.int8]

VECTOR_WIDTH = 32
"""The floats in a vector. It bears on speed alone: no network's result depends on it."""

LANES = 16
"""The length of an array of `Bytes`."""

_CACHE_LINE = 64  # bytes
_BITS = ir.IntType(VECTOR_WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), VECTOR_WIDTH)
_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)
_SHORTS = ir.VectorType(ir.IntType(16), VECTOR_WIDTH)
_BYTES, _WORDS = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 64))


class _VectorType(types.Type):
    pass


_VECTOR_TYPE, _SHORTS_TYPE = _VectorType("ft_gym.vector"), _VectorType("ft_gym.shorts")


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _VECTOR_TYPE else _SHORTS)


def _lowered(emit: Callable[..., Any], result: Any = _VECTOR_TYPE) -> Callable[[Any], Any]:
    """Have kernels compile calls of the decorated function to the instructions from `emit`."""

    def register(function: Any) -> Any:
        extending.type_callable(function)(lambda _: _typer(function, result))

        @extending.lower_builtin(function, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = []
            for kind, value in zip(signature.args, values, strict=True):
                if isinstance(kind, types.Array):
                    assert (kind.ndim, kind.layout) == (1, "C")
                    value = context.make_array(kind)(context, builder, value).data
                elif isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.int64)
                operands.append(value)
            return emit(builder, *operands) or context.get_dummy_value()

        function.lowering = lower.__code__, emit, result  # so that `code_hash` finds them
        return function

    return register


def _typer(function: Any, result: Any) -> Callable[..., Any]:
    def typer(*_: Any) -> Any:
        return result

    typer.__wrapped__ = function  # type: ignore[attr-defined]
    return typer


def _address(builder: Any, array: Any, offset: Any, kind: Any = _VECTOR) -> Any:
    assert array.type.pointee == kind.element
    return builder.bitcast(builder.gep(array, [offset]), kind.as_pointer())


def _in_every_lane(builder: Any, value: Any, kind: Any) -> Any:
    blank, index = ir.Constant(kind, None), ir.IntType(32)
    first = builder.insert_element(blank, value, index(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, kind.count), None))


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _emit_store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, offset), align=4)


def _emit_add_scaled(builder: Any, total: Any, vector: Any, factor: Any) -> Any:
    factors = _in_every_lane(builder, factor, _VECTOR)
    return _call(builder, f"llvm.fmuladd.v{VECTOR_WIDTH}f32", _VECTOR, vector, factors, total)


def _emit_load_shorts(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(_address(builder, array, offset, _SHORTS), align=2)


def _load_bytes(builder: Any, array: Any) -> Any:
    return builder.load(_address(builder, array, ir.IntType(32)(0), _BYTES), align=1)


def _emit_places_of(builder: Any, array: Any, value: Any) -> Any:
    values = _in_every_lane(builder, builder.trunc(value, _BYTES.element), _BYTES)
    flags = builder.icmp_signed("==", _load_bytes(builder, array), values)
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _emit_set_of(builder: Any, array: Any, places: Any) -> Any:
    flags = ir.VectorType(ir.IntType(1), LANES)
    ones = builder.zext(builder.bitcast(builder.trunc(places, ir.IntType(LANES)), flags), _WORDS)
    bits = builder.shl(ones, builder.zext(_load_bytes(builder, array), _WORDS))
    return _call(builder, f"llvm.vector.reduce.or.v{LANES}i64", _WORDS.element, bits)


def _emit_sum_of(builder: Any, array: Any) -> Any:
    wide = builder.zext(_load_bytes(builder, array), ir.VectorType(ir.IntType(32), LANES))
    total = _call(builder, f"llvm.vector.reduce.add.v{LANES}i32", ir.IntType(32), wide)
    return builder.zext(total, ir.IntType(64))


def _emit_at_least(builder: Any, vector: Any, floor: Any = _ZEROS) -> Any:
    return builder.select(builder.fcmp_ordered("<", vector, floor), floor, vector)


def _emit_gate(builder: Any, vector: Any, switch: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", switch, _ZEROS), vector, _ZEROS)


def _emit_nonzero_bits(builder: Any, vector: Any) -> Any:
    flags = builder.fcmp_unordered("!=", vector, _ZEROS)
    return builder.zext(builder.bitcast(flags, _BITS), ir.IntType(64))


def _emit_keep(builder: Any, vector: Any, bits: Any) -> Any:
    return builder.select(builder.bitcast(builder.trunc(bits, _BITS), _FLAGS), vector, _ZEROS)


@_lowered(lambda _: _ZEROS)
def zeros() -> Floats:
    """A vector of zeros."""
    return np.zeros(VECTOR_WIDTH, np.float32)


@_lowered(lambda builder, array, offset: builder.load(_address(builder, array, offset), align=4))
def load(array: Floats, offset: int) -> Floats:
    """The vector that starts at `offset`."""
    return array[offset : offset + VECTOR_WIDTH].copy()


@_lowered(_emit_store, types.none)
def store(array: Floats, offset: int, vector: Floats) -> None:
    """Write a vector at `offset`."""
    array[offset : offset + VECTOR_WIDTH] = vector


@_lowered(lambda builder, left, right: builder.fadd(left, right))
def add(left: Floats, right: Floats) -> Floats:
    """The sum of two vectors."""
    return left + right


@_lowered(_emit_add_scaled)
def add_scaled(total: Floats, vector: Floats, factor: np.float32) -> Floats:
    """`total + vector * factor`."""
    return total + vector * factor


@_lowered(_emit_at_least)
def at_least(vector: Floats, floor: Floats) -> Floats:
    """The larger of two vectors in each place."""
    return np.maximum(vector, floor)


@_lowered(_emit_at_least)
def relu(vector: Floats) -> Floats:
    """The vector with its negative numbers set to zero. A NaN stays, as in torch."""
    return np.maximum(vector, np.float32(0))


@_lowered(_emit_gate)
def gate(vector: Floats, switch: Floats) -> Floats:
    """`vector` where `switch` is positive, and zero elsewhere: the backward pass of a ReLU."""
    return np.where(switch > 0, vector, np.float32(0))


@_lowered(_emit_nonzero_bits, types.int64)
def nonzero_bits(vector: Floats) -> int:
    """A number whose bit `i` is set if `vector[i]` is not zero."""
    return sum(1 << index for index in np.flatnonzero(vector).tolist())


@_lowered(_emit_keep)
def keep(vector: Floats, bits: int) -> Floats:
    """`vector[i]` where bit `i` of a 64-bit number is set, and zero elsewhere."""
    return np.where(bits >> np.arange(VECTOR_WIDTH) & 1, vector, np.float32(0))


@_lowered(_emit_load_shorts, _SHORTS_TYPE)
def load_shorts(array: Shorts, offset: int) -> Shorts:
    """The vector of 16-bit whole numbers that starts at `offset`."""
    return array[offset : offset + VECTOR_WIDTH].copy()


@_lowered(lambda builder, left, right: builder.add(left, right), _SHORTS_TYPE)
def add_shorts(left: Shorts, right: Shorts) -> Shorts:
    """The sum of two such vectors, which must fit in 16 bits."""
    return left + right


@_lowered(lambda builder, vector: builder.sitofp(vector, _VECTOR))
def as_floats(vector: Shorts) -> Floats:
    """Such a vector as floats."""
    return vector.astype(np.float32)


@_lowered(_emit_places_of, types.int64)
def places_of(array: Bytes, value: int) -> int:
    """A number whose bit `i` is set if `array[i]` is `value`."""
    return sum(1 << index for index in np.flatnonzero(array == value).tolist())


@_lowered(_emit_set_of, types.int64)
def set_of(array: Bytes, places: int) -> int:
    """A number with the bit `array[i]` set, for each bit `i` of `places`."""
    return sum({1 << value for index, value in enumerate(array.tolist()) if places >> index & 1})


@_lowered(_emit_sum_of, types.int64)
def sum_of(array: Bytes) -> int:
    """The sum of bytes that are not negative."""
    return sum(array.tolist())


@_lowered(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)), types.int64)
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit of a 64-bit number that is not zero."""
    return int(bits & -bits).bit_length() - 1


def aligned_zeros(size: int, dtype: Any = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no load straddles two."""
    item = np.dtype(dtype).itemsize
    room = np.zeros(size * item + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + size * item].view(dtype)


def aligned(values: NDArray[Any], dtype: Any = np.float32) -> NDArray[Any]:
    """A flat copy that starts on a cache line."""
    copy = aligned_zeros(values.size, dtype)
    copy[:] = values.ravel()
    return copy
