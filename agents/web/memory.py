"""Describes the kernels' memory, so that JavaScript can lay it out whatever it holds."""

import gzip
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PLANES = 4  # the bytes of a float


def packed(content: bytes, planes: int = 1) -> bytes:
    """A file of `data/`. Floats pack better in planes: every first byte, then every second one."""
    return gzip.compress(np.frombuffer(content, np.uint8).reshape(-1, planes).T.tobytes(), mtime=0)


class MemoryMap:
    """The named tuples of arrays and numbers that the engine passes to kernels.

    Only what is not zero is stored, so working memory must be made with `np.zeros`.

    Attributes:
        values: Each by name, with the `file` that has its content. A tuple is `{"fields": ...}`, a
            float `{"float": its text}`, and a whole number or a flag is itself. An array has its
            `shape`, `strides`, `itemsize` and `bytes`, and any content is at its `offset`.
    """

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._contents: dict[str, bytearray] = {}

    def add(self, name: str, value: Any, file: str) -> None:
        """Describe one more value."""
        content = self._contents.setdefault(file, bytearray())
        self.values[name] = self._described(value, content, []) | {"file": file}

    def files(self) -> dict[str, bytes]:
        """The files that hold the content of every value."""
        return {name: packed(bytes(content), _PLANES) for name, content in self._contents.items()}

    def _described(self, value: Any, content: bytearray, met: list[NDArray[Any]]) -> Any:
        if isinstance(value, tuple):
            fields = value._asdict().items()  # type: ignore[attr-defined]
            return {"fields": {name: self._described(part, content, met) for name, part in fields}}
        if isinstance(value, float):
            return {"float": repr(value).replace("inf", "Infinity")}
        if not isinstance(value, np.ndarray):
            return int(value)
        # Fields that share an array have the same `id`, and share it in the engine too.
        met.append(value)
        array = {"id": next(index for index, other in enumerate(met) if other is value)}
        if value.reshape(-1).view(np.uint8).any():
            if (data := value.tobytes()) not in content:
                content += data + bytes(-len(data) % _PLANES)
            array["offset"] = content.index(data)
        form = {"shape": value.shape, "strides": value.strides, "itemsize": value.itemsize}
        return array | form | {"bytes": value.nbytes}
