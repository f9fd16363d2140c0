"""What the training loop asks of an algorithm, and the parts that algorithms share."""

import ctypes
import platform
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from agents.runs.config import Config
from agents.runs.weights import Arrays
from ft_gym._errors import InputError
from ft_gym.rules.deals import TRAINING_DEALS, parse_deals
from ft_gym.rules.variants import Variant

_Network = TypeVar("_Network", bound=torch.nn.Module)


class Learner(Protocol):
    """An algorithm part of the way through a run."""

    steps: int

    def advance(self) -> dict[str, float]:
        """Play and learn for a moment; return what to plot, `train/loss` among it once known."""
        ...

    def export(self) -> Arrays:
        """The weights to play with."""
        ...

    def adopt(self, weights: Arrays) -> None:
        """Start from exported weights."""
        ...

    def snapshot(self) -> Arrays:
        """What a resumed run needs, besides `steps`."""
        ...

    def restore(self, steps: int, snapshot: Arrays) -> None: ...


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(name)
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.backends.mps.is_available()}
    if (device.index or 0) >= counts[device.type]:
        raise InputError(f"Torch finds no device {name!r} here; use --device auto or cpu.")
    return device


def reseed(config: Config, steps: int) -> np.random.Generator:
    """Seed every generator from the run's seed and its progress, so that none needs saving."""
    generator = np.random.default_rng([config.seed, steps])
    np.random.seed(generator.integers(2**32))  # stable-baselines3 draws from the global one
    torch.default_generator.manual_seed(int(generator.integers(2**63)))
    return generator


def new_network(
    kind: Callable[[Variant, bool, int], _Network], config: Config, device: torch.device
) -> _Network:
    """The config's network, with first weights that depend only on the run's seed."""
    reseed(config, 0)
    network = kind(config.env.rules.variant, config.env.stock == "open", config.network.width)
    return network.to(device)


def training_deals(config: Config, generator: np.random.Generator, count: int) -> list[int]:
    if config.env.deals is None:
        return generator.integers(TRAINING_DEALS.start, TRAINING_DEALS.stop, count).tolist()
    pool = parse_deals(config.env.deals)
    return [pool[index] for index in generator.integers(len(pool), size=count)]


def section(snapshot: Arrays, prefix: str) -> Arrays:
    return {
        name.removeprefix(prefix): array
        for name, array in snapshot.items()
        if name.startswith(prefix)
    }


def snapshot_of(module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Arrays:
    tensors = {f"module.{name}": tensor for name, tensor in module.state_dict().items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": tensor for name, tensor in moments.items()}
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def restore_into(
    module: torch.nn.Module, optimizer: torch.optim.Optimizer, snapshot: Arrays
) -> None:
    module.load_state_dict(
        {name: torch.tensor(array) for name, array in section(snapshot, "module.").items()}
    )
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for key, array in section(snapshot, "optimizer.").items():
        index, name = key.split(".")
        moments.setdefault(int(index), {})[name] = torch.tensor(array)
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor, rate: float) -> float:
    """One step of the optimiser at the given learning rate. Returns the loss."""
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


class Window:
    """The latest `size` examples, as arrays with a row for each."""

    def __init__(self, size: int) -> None:
        self._size, self._added = size, 0
        self._arrays: Arrays = {}

    def __len__(self) -> int:
        return min(self._added, self._size)

    def add(self, examples: Mapping[str, NDArray[Any]]) -> None:
        count = len(next(iter(examples.values())))
        rows = (self._added + np.arange(count)) % self._size
        for name, array in examples.items():
            if name not in self._arrays:
                self._arrays[name] = np.empty((self._size, *array.shape[1:]), array.dtype)
            self._arrays[name][rows] = array
        self._added += count

    def sample(
        self, generator: np.random.Generator, count: int, device: torch.device
    ) -> dict[str, torch.Tensor]:
        rows = generator.integers(len(self), size=count)
        return {
            name: torch.as_tensor(array[rows]).to(device) for name, array in self._arrays.items()
        }


def keep_freed_memory() -> None:
    """Have glibc reuse freed tensors. Handing each back to the system costs a fifth of the time."""
    trim_threshold, mmap_threshold = -1, -3
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 256 << 20)
        libc.mallopt(mmap_threshold, 32 << 20)
