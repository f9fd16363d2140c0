"""Arithmetic on `VECTOR_WIDTH` floats at a time, held in vector registers.

LLVM will not vectorise a sum of rows that are picked at run time, so these few operations say it
outright. Each is written twice: in NumPy, which runs when the JIT is off, and in LLVM's terms.
Arrays must be flat, contiguous float32, and offsets are not checked.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

Floats = NDArray[np.float32]

VECTOR_WIDTH = 32
"""The floats in a vector. It bears on speed alone: no network's result depends on it."""

_CACHE_LINE = 64  # bytes
_BITS = ir.IntType(VECTOR_WIDTH)
_FLAGS = ir.VectorType(ir.IntType(1), VECTOR_WIDTH)
_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)


class _VectorType(types.Type):
    pass


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_VECTOR_TYPE = _VectorType("ft_gym.vector")


def _lowered(emit: Callable[..., Any], result: Any = _VECTOR_TYPE) -> Callable[[Any], Any]:
    """Have kernels compile calls of the decorated function to the instructions from `emit`."""

    def register(function: Any) -> Any:
        extending.type_callable(function)(lambda _: _typer(function, result))

        @extending.lower_builtin(function, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = []
            for kind, value in zip(signature.args, values, strict=True):
                if isinstance(kind, types.Array):
                    assert (kind.dtype, kind.ndim, kind.layout) == (types.float32, 1, "C")
                    value = context.make_array(kind)(context, builder, value).data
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


def _address(builder: Any, array: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), _VECTOR.as_pointer())


def _emit_store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, array, offset), align=4)


def _emit_add_scaled(builder: Any, total: Any, vector: Any, factor: Any) -> Any:
    first = builder.insert_element(_ZEROS, factor, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), VECTOR_WIDTH), None)
    fused = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{VECTOR_WIDTH}f32"
    )
    return builder.call(fused, [vector, builder.shuffle_vector(first, _ZEROS, everywhere), total])


def _emit_relu(builder: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", vector, _ZEROS), _ZEROS, vector)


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


@_lowered(_emit_relu)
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


@_lowered(lambda builder, bits: builder.cttz(bits, ir.IntType(1)(1)), types.int64)
def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit of a 64-bit number that is not zero."""
    return int(bits & -bits).bit_length() - 1


def aligned_empty(*shape: int) -> Floats:
    """Like `np.empty`, but starting on a cache line, so that no load straddles two."""
    size, item = math.prod(shape), np.float32().itemsize
    room = np.empty(size + _CACHE_LINE // item, np.float32)
    start = -room.ctypes.data % _CACHE_LINE // item
    return room[start : start + size].reshape(shape)


def aligned(values: NDArray[Any]) -> Floats:
    """A flat float32 copy that starts on a cache line."""
    copy = aligned_empty(*values.shape)
    copy[...] = values
    return copy.reshape(-1)
