"""Data parallelism on one machine: a copy of a learner on each core, with averaged gradients.

Every member plays its own games, and takes the same optimiser step on the mean of all members'
gradients. So their weights stay equal, and only gradients have to be exchanged.
"""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

if TYPE_CHECKING:
    import torch

    from agents._jobs.pool import Pool
    from ft_gym._children import Link

_Value = TypeVar("_Value")
# Each member repeats the optimiser's step and Python's work, a sixth of a lone member's time. So
# eight should be over three times as quick as one, and sixteen would add only a tenth to that.
MAX_MEMBERS = 8
_OPEN_SHARED = os.O_RDWR | getattr(os, "O_TEMPORARY", 0)  # as Windows asks for a temporary file
_NORM_EPSILON = 1e-6  # as in torch's own clipping
_SMALLEST_SHARE = 16  # games, or samples of a minibatch; with fewer, a member only adds overhead


def _shaped_like(tensors: Sequence["torch.Tensor"], flat: "torch.Tensor") -> list["torch.Tensor"]:
    parts = flat.split([tensor.numel() for tensor in tensors])
    return [part.view(tensor.shape) for tensor, part in zip(tensors, parts, strict=True)]


def team_size(cores: int, *totals: int) -> int:
    """The most members, up to `cores`, that each get a fair share of every one of `totals`."""
    return max(min(cores, MAX_MEMBERS, *(total // _SMALLEST_SHARE for total in totals)), 1)


class Team:
    """The processes that work on one run. By default, this one alone.

    Every member must make the same calls in the same order, since each waits for the others.

    Attributes:
        rank: Which member this is. Member 0 runs the trainer.
        size: How many members there are.
        open_pool: Starts the workers that `Learner.map` uses, if the run may have any.
        pool: Those workers, once they have been started.
        worker_seconds: The CPU time that those have used.
    """

    def __init__(self, rank: int = 0, size: int = 1, links: Sequence["Link"] = ()) -> None:
        self.rank, self.size = rank, size
        self.open_pool: Callable[[], Pool] | None = None
        self.pool: Pool | None = None
        self.worker_seconds = 0.0
        self._links = links
        self._gradients: Iterator[Sequence[torch.Tensor]] | None = None  # a slot for each member
        self._results: Iterator[list[torch.Tensor]] | None = None

    def part(self, total: int) -> range:
        """Which of `total` things are this member's. The members' parts differ by one at most."""
        return range(total * self.rank // self.size, total * (self.rank + 1) // self.size)

    def share(self, total: int) -> int:
        """How many of `total` things are this member's."""
        return len(self.part(total))

    def gather(self, value: _Value) -> list[_Value]:
        """Every member's value, in order of rank."""
        if self.rank:
            self._links[0].send(value)
            return self._links[0].receive()
        values = [value, *(link.receive() for link in self._links)]
        for link in self._links:
            link.send(values)
        return values

    def wait(self) -> None:
        """Return once every member has called this."""
        if self.size == 2:  # the later of the two need not sleep at all
            self._links[0].send(None)
            self._links[0].receive()
        else:
            self.gather(None)

    def _shared_memory(self, *shape: int) -> "torch.Tensor":
        """Two arrays of this shape that every member can write to.

        Exchanges take turns with the two, so that a member can write its next values while another
        still reads the last. Their file is deleted as soon as all have mapped it, so a run that is
        killed leaves none behind.
        """
        import torch

        with contextlib.ExitStack() as stack:
            path = ""
            if not self.rank:
                made = stack.enter_context(tempfile.NamedTemporaryFile(prefix="ft-gym-"))
                made.write(np.zeros((2, *shape), np.float32).data)
                made.flush()
                path = made.name
            with open(os.open(self.gather(path)[0], _OPEN_SHARED), "r+b") as file:
                memory = np.memmap(file, np.float32, shape=(2, *shape))
            self.wait()
        return torch.from_numpy(memory)

    def share_out(
        self, function: Callable[["torch.Tensor"], "torch.Tensor"], tensors: list["torch.Tensor"]
    ) -> list["torch.Tensor"]:
        """`function` of each tensor, with each member computing only some of them.

        All members must give equal tensors, with the same shapes in every call. The function must
        keep a tensor's shape. The results hold until the next call.
        """
        if self.size == 1 or len(tensors) < 2:
            return [function(tensor) for tensor in tensors]
        if self._results is None:
            shared = self._shared_memory(sum(tensor.numel() for tensor in tensors))
            self._results = itertools.cycle([_shaped_like(tensors, half) for half in shared])
        results = next(self._results)
        for index in range(self.rank, len(tensors), self.size):
            results[index].copy_(function(tensors[index]))
        self.wait()
        return results

    def average_gradients(self, parameters: Iterable["torch.Tensor"], max_norm: float) -> None:
        """Replace each gradient with the mean over the members, clipped to a total `max_norm`.

        The parameters must be the same ones in every call.
        """
        import torch

        learned = [parameter for parameter in parameters if parameter.requires_grad]
        if self.size == 1:
            torch.nn.utils.clip_grad_norm_(learned, max_norm)
            return
        if self._gradients is None:
            shared = self._shared_memory(self.size, sum(parameter.numel() for parameter in learned))
            self._gradients = itertools.cycle([half.unbind() for half in shared])
            self._mean = torch.empty_like(shared[0, 0])
            self._views = _shaped_like(learned, self._mean)
        slots, mean = next(self._gradients), self._mean
        gradients = (torch.zeros_like(p) if p.grad is None else p.grad for p in learned)
        torch.cat([gradient.flatten() for gradient in gradients], out=slots[self.rank])
        self.wait()
        torch.add(slots[0], slots[1], out=mean)
        for slot in slots[2:]:
            mean += slot
        norm = float(mean.dot(mean)) ** 0.5 / self.size
        mean *= min(max_norm / (norm + _NORM_EPSILON), 1.0) / self.size
        for parameter, view in zip(learned, self._views, strict=True):
            parameter.grad = view.to(parameter.dtype)

    def average_buffers(self, module: "torch.nn.Module") -> None:
        """Make what a module learns without gradients, such as BatchNorm's statistics, equal."""
        import torch

        if self.size > 1:
            stored = module.state_dict().keys()
            buffers = [
                b for n, b in module.named_buffers() if n in stored and b.is_floating_point()
            ]
            everyone = self.gather([buffer.numpy() for buffer in buffers])
            for buffer, *arrays in zip(buffers, *everyone, strict=True):
                if any(not np.array_equal(array, arrays[0]) for array in arrays[1:]):
                    buffer.copy_(torch.as_tensor(np.mean(arrays, 0)))
