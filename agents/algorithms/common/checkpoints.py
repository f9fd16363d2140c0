"""A learner's state as named arrays, which safetensors can hold. Nothing is pickled."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from agents.runs.weights import Arrays

# Values that are stored whole go by `kind:name`. The rest are restored in place, from `name.part`.
_TENSOR, _ARRAY, _NUMBER = "tensor", "array", "number"


def _as_array(value: Any) -> np.ndarray:
    return np.array(value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value)


def _is_numeric(item: Any) -> bool:
    plain = isinstance(item, np.ndarray | np.generic | int | float)
    return isinstance(item, torch.Tensor) or (plain and np.asarray(item).dtype.kind in "biuf")


def _has_state(item: Any) -> bool:
    return hasattr(item, "load_state_dict") and not isinstance(item, type)


def can_save(item: Any) -> bool:
    """Whether `save_state` keeps such a value."""
    return _is_numeric(item) or _has_state(item)


def _slots(tree: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each number or array in nested dicts and lists: its dotted path, its holder and its key."""
    for key, value in list(tree.items() if isinstance(tree, dict) else enumerate(tree)):
        if isinstance(value, dict | list):
            yield from _slots(value, f"{path}{key}.")
        elif _is_numeric(value):
            yield f"{path}{key}", tree, key


def _groups(item: Optimizer | LRScheduler) -> list[dict[str, Any]]:
    return (item.optimizer if isinstance(item, LRScheduler) else item).param_groups


def _parts(item: Any) -> Mapping[str, Any]:
    tree = item.state_dict()
    if isinstance(item, Optimizer | LRScheduler):
        rates = np.array([float(group["lr"]) for group in _groups(item)])
        tree = (tree["state"] if isinstance(item, Optimizer) else tree) | {"rates": rates}
    return {path: holder[key] for path, holder, key in _slots(tree)}


def save_state(items: Mapping[str, Any]) -> Arrays:
    """Copies of whatever among `items` can be stored as arrays."""
    state: Arrays = {}
    for name, item in items.items():
        if _has_state(item):
            state |= {f"{name}.{part}": _as_array(value) for part, value in _parts(item).items()}
        elif _is_numeric(item):
            kind = _ARRAY if isinstance(item, np.ndarray) else _NUMBER
            state[f"{_TENSOR if torch.is_tensor(item) else kind}:{name}"] = _as_array(item)
    return state


def _section(state: Arrays, prefix: str) -> Arrays:
    return {name[len(prefix) :]: array for name, array in state.items() if name.startswith(prefix)}


def _load_in_place(item: Any, parts: Arrays) -> None:
    if not isinstance(item, Optimizer | LRScheduler):
        item.load_state_dict({name: torch.tensor(array) for name, array in parts.items()})
        return
    rates, tree = parts.pop("rates", ()), item.state_dict()
    if isinstance(item, Optimizer):
        tree["state"] = {}
        for path, array in parts.items():
            index, name = path.split(".")
            tree["state"].setdefault(int(index), {})[name] = torch.tensor(array)
    else:
        for path, holder, key in _slots(tree):
            holder[key] = parts[path].item() if path in parts else holder[key]
    item.load_state_dict(tree)
    for group, rate in zip(_groups(item), rates, strict=False):
        group["lr"] = float(rate)


def load_state(items: Mapping[str, Any], state: Arrays, device: torch.device) -> dict[str, Any]:
    """Restore `items` from the result of `save_state`.

    Returns:
        The values that cannot be restored in place, by name, for the caller to assign.
    """
    for name, item in items.items():
        if _has_state(item):
            _load_in_place(item, _section(state, f"{name}."))
    values: dict[str, Any] = {n: a.copy() for n, a in _section(state, f"{_ARRAY}:").items()}
    values |= {name: array.item() for name, array in _section(state, f"{_NUMBER}:").items()}
    for name, array in _section(state, f"{_TENSOR}:").items():
        if isinstance(old := items.get(name), torch.Tensor) and old.requires_grad:
            old.detach().copy_(torch.tensor(array))  # an optimiser may hold this very tensor
        else:
            values[name] = torch.tensor(array, device=getattr(old, "device", device))
    return values
