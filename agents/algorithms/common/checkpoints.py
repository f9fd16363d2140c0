"""A learner's state as named arrays, which safetensors can hold. Nothing is pickled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from agents.runs.weights import Arrays

# Values that are stored whole go by `kind:name`. The rest are restored in place, from `name.part`.
_TENSOR, _ARRAY, _NUMBER = "tensor", "array", "number"
_NUMERIC_KINDS = "biuf"


def _as_array(value: Any) -> np.ndarray:
    return np.array(value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value)


def _has_state(item: Any) -> bool:
    return hasattr(item, "load_state_dict") and not isinstance(item, type)


def _parts(item: Any) -> Mapping[str, Any]:
    if isinstance(item, Optimizer):
        moments = item.state_dict()["state"].items()
        return {f"{index}.{name}": value for index, one in moments for name, value in one.items()}
    if isinstance(item, LRScheduler):
        rates = [float(group["lr"]) for group in item.optimizer.param_groups]
        return {"last_epoch": item.last_epoch, "rates": rates}
    return item.state_dict() if _has_state(item) else {}


def save_state(items: Mapping[str, Any]) -> Arrays:
    """Copies of whatever among `items` can be stored as arrays."""
    state = {}
    for name, item in items.items():
        if isinstance(item, torch.Tensor):
            state[f"{_TENSOR}:{name}"] = _as_array(item)
        elif isinstance(item, np.ndarray | np.generic | int | float):
            state[f"{_ARRAY if isinstance(item, np.ndarray) else _NUMBER}:{name}"] = np.array(item)
        else:
            state |= {f"{name}.{part}": _as_array(value) for part, value in _parts(item).items()}
    return {name: array for name, array in state.items() if array.dtype.kind in _NUMERIC_KINDS}


def _section(state: Arrays, prefix: str) -> Arrays:
    return {name[len(prefix) :]: array for name, array in state.items() if name.startswith(prefix)}


def _load_in_place(item: Any, parts: Arrays) -> None:
    tensors = {name: torch.tensor(array) for name, array in parts.items()}
    if isinstance(item, Optimizer):
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, tensor in tensors.items():
            index, name = key.split(".")
            moments.setdefault(int(index), {})[name] = tensor
        item.load_state_dict(item.state_dict() | {"state": moments})
    elif isinstance(item, LRScheduler):
        item.last_epoch = int(parts["last_epoch"])
        for group, rate in zip(item.optimizer.param_groups, parts["rates"].tolist(), strict=True):
            group["lr"] = rate
    elif _has_state(item):
        item.load_state_dict(tensors)


def load_state(items: Mapping[str, Any], state: Arrays, device: torch.device) -> dict[str, Any]:
    """Restore `items` from the result of `save_state`.

    Returns:
        The values that cannot be restored in place, by name, for the caller to assign.
    """
    for name, item in items.items():
        _load_in_place(item, _section(state, f"{name}."))
    values: dict[str, Any] = {n: a.copy() for n, a in _section(state, f"{_ARRAY}:").items()}
    values |= {name: array.item() for name, array in _section(state, f"{_NUMBER}:").items()}
    for name, array in _section(state, f"{_TENSOR}:").items():
        if isinstance(old := items.get(name), torch.Tensor) and old.requires_grad:
            old.detach().copy_(torch.tensor(array))  # an optimiser may hold this very tensor
        else:
            values[name] = torch.tensor(array, device=getattr(old, "device", device))
    return values
