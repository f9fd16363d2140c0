"""A block copy for kernels.

Numba cannot tell that two arrays are apart, so it compiles a short copying loop byte by byte,
which was half the cost of a `state` observation. This calls `memcpy` instead.
"""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ft_gym._jit import inlined


@inlined
def _copy_checked(
    source: NDArray[np.int8], start: int, count: int, target: NDArray[Any], at: int
) -> None:
    for index in range(count):
        target[at + index] = source[start + index]


@intrinsic
def _copy_unchecked(_: Any, source: Any, start: Any, count: Any, target: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(array: int, offset: int) -> Any:
            view = context.make_array(signature.args[array])(context, builder, values[array])
            return builder.gep(view.data, [values[offset]])

        cgutils.raw_memcpy(builder, address(3, 4), address(0, 1), values[2], 1)

    if any(array.layout != "C" or array.dtype.bitwidth != 8 for array in (source, target)):
        return None
    return types.void(source, types.intp, types.intp, target, types.intp), generate


# copy_bytes(source, start, count, target, at), for contiguous arrays that do not overlap.
_CHECKING = numba.config.DISABLE_JIT or numba.config.BOUNDSCHECK
copy_bytes = _copy_checked if _CHECKING else _copy_unchecked
