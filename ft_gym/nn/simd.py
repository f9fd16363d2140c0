"""Arithmetic on `VECTOR_WIDTH` floats at a time, held in vector registers.

LLVM will not vectorise a sum of rows that are picked at run time, so these few operations say it
outright. Each is written twice: in NumPy, which runs when the JIT is off, and in LLVM's terms.
Arrays must be flat, contiguous float32, and offsets are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import NDArray

Floats = NDArray[np.float32]

VECTOR_WIDTH = 32
_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):
    pass


@extending.register_model(_LanesType)
class _LanesModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


_VECTOR_TYPE = _LanesType("ft_gym.lanes")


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

        return function

    return register


def _typer(function: Any, result: Any) -> Callable[..., Any]:
    def typer(*_: Any) -> Any:
        return result

    typer.__wrapped__ = function  # type: ignore[attr-defined]
    return typer


def _address(builder: Any, array: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), _VECTOR.as_pointer())


def _emit_store(builder: Any, array: Any, offset: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, array, offset), align=4)


def _emit_gate(builder: Any, lanes: Any, switch: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", switch, _ZEROS), lanes, _ZEROS)


def _emit_add_scaled(builder: Any, total: Any, lanes: Any, factor: Any) -> Any:
    first = builder.insert_element(_ZEROS, factor, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), VECTOR_WIDTH), None)
    fused = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{VECTOR_WIDTH}f32"
    )
    return builder.call(fused, [lanes, builder.shuffle_vector(first, _ZEROS, everywhere), total])


@_lowered(lambda _: _ZEROS)
def zeros() -> Floats:
    return np.zeros(VECTOR_WIDTH, np.float32)


@_lowered(lambda builder, array, offset: builder.load(_address(builder, array, offset), align=4))
def load(array: Floats, offset: int) -> Floats:
    return array[offset : offset + VECTOR_WIDTH].copy()


@_lowered(_emit_store, types.none)
def store(array: Floats, offset: int, lanes: Floats) -> None:
    array[offset : offset + VECTOR_WIDTH] = lanes


@_lowered(lambda builder, left, right: builder.fadd(left, right))
def add(left: Floats, right: Floats) -> Floats:
    return left + right


@_lowered(_emit_add_scaled)
def add_scaled(total: Floats, lanes: Floats, factor: np.float32) -> Floats:
    return total + lanes * factor


@_lowered(_emit_gate)
def gate(lanes: Floats, switch: Floats) -> Floats:
    """`lanes` where `switch` is positive, else zero; `gate(x, x)` is a ReLU."""
    return np.where(switch > 0, lanes, np.float32(0))


def aligned(values: NDArray[Any]) -> Floats:
    """A flat float32 copy that starts on a cache line, so that no load straddles two."""
    room = np.empty(values.size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    flat = room[start : start + values.size]
    flat[:] = values.ravel()
    return flat
