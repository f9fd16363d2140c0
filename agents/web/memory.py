"""Describes the kernels' memory, so that JavaScript can lay it out whatever it holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Layout:
    """The named tuples of arrays and numbers that the engine passes to kernels.

    Attributes:
        values: Each by name. A tuple is `{"fields": ...}`, an array `{"array": its index}`, a
            float `{"float": its text}`, and a whole number or a flag is itself.
        arrays: The `shape`, `strides` and `bytes` of each. One that is not all zeros has the `file`
            and the `offset` of its content. Values that share an array share it in the engine too.
        files: Their content. A value's file has the arrays that no earlier value had.
    """

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.arrays: list[dict[str, Any]] = []
        self.files: dict[str, bytes] = {}
        self._known: list[NDArray[Any]] = []

    def add(self, name: str, value: Any) -> None:
        """Describe one more value."""
        self.values[name] = self._described(value, name)

    def _described(self, value: Any, file: str) -> Any:
        if isinstance(value, tuple):
            fields = value._asdict().items()  # type: ignore[attr-defined]
            return {"fields": {name: self._described(part, file) for name, part in fields}}
        if isinstance(value, float):
            return {"float": repr(value).replace("inf", "Infinity")}
        if not isinstance(value, np.ndarray):
            return int(value)
        for index, known in enumerate(self._known):
            if known is value:
                return {"array": index}
        array = {"shape": value.shape, "strides": value.strides, "bytes": value.nbytes}
        if value.reshape(-1).view(np.uint8).any():
            content = self.files.get(file, b"")
            array |= {"file": file, "offset": len(content)}
            self.files[file] = content + value.tobytes()
        self._known.append(value)
        self.arrays.append(array | {"itemsize": value.itemsize})
        return {"array": len(self.arrays) - 1}
