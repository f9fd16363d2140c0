"""A run's learner, and its copies in other processes if it trains as a team."""

import contextlib
import ctypes
import pickle
import platform
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from agents._errors import RunError
from agents._jobs.pool import Pool
from agents._jobs.replies import reply, unpack
from agents.algorithms.common.learner import Learner, pick_device
from agents.algorithms.common.team import Team
from agents.runs.config import Config
from ft_gym._children import Child, Link
from ft_gym._errors import InputError

_Result = TypeVar("_Result")
_OUT_OF_STEP = "The run's processes are out of step; train with threads=1."
_GLIBC_TRIM_THRESHOLD, _GLIBC_MMAP_THRESHOLD = -1, -3  # the numbers of `mallopt`'s parameters


class _Reply(NamedTuple):
    """How a replica ends a call."""

    packed: bytes
    cpu_seconds: float


class _Replica(Child):
    """The trainer's link to one of the other members."""

    def read(self) -> Any:
        try:
            return super().receive()
        except EOFError:
            raise RunError(
                "One of the run's processes died; if memory ran out, resume with threads=1."
            ) from None

    def receive(self) -> Any:
        """The next value of an exchange within a call."""
        message = self.read()
        if isinstance(message, _Reply):
            unpack(message.packed)  # raises whatever made the replica leave the call
            raise RunError(_OUT_OF_STEP)
        return message


class Replicas:
    """The learner in this process, and the means to call on every member of its team."""

    def __init__(self, learner: Learner, links: Sequence[_Replica]) -> None:
        self.learner, self._links = learner, links
        self._seconds = [0.0] * len(links)

    @property
    def cpu_seconds(self) -> float:
        """The CPU time of this process, the replicas and the workers."""
        return time.process_time() + sum(self._seconds) + self.learner.team.worker_seconds

    def replies(self) -> list[Any]:
        """Wait for the replicas' results of the last call."""
        answers = [link.read() for link in self._links]
        if not all(isinstance(answer, _Reply) for answer in answers):
            raise RunError(_OUT_OF_STEP)
        self._seconds = [answer.cpu_seconds for answer in answers]
        return [unpack(answer.packed) for answer in answers]

    def call(self, function: Callable[..., _Result], *arguments: Any) -> list[_Result]:
        """`function(learner, *arguments)` on every member at once; the results, by rank.

        Once a call has raised, the members may be out of step, so no further call may be made.
        """
        for link in self._links:
            link.send((function, arguments))
        return [function(self.learner, *arguments), *self.replies()]


def _keep_freed_memory() -> None:
    """Have glibc reuse freed tensors. Handing each back to the system costs a fifth of the time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_GLIBC_TRIM_THRESHOLD, 256 << 20)
        libc.mallopt(_GLIBC_MMAP_THRESHOLD, 32 << 20)


def _join(config: Config, links: Sequence[_Replica]) -> Team:
    """Have each replica make its learner, and return this process's place in their team."""
    if not links:
        return Team()
    try:
        packed = cloudpickle.dumps(config)
    except InputError as error:
        raise InputError(f"{error} With threads=1, a run needs no other process.") from error
    for rank, link in enumerate(links, 1):
        link.send((packed, rank, len(links) + 1))
    return Team(0, len(links) + 1, links)


@contextlib.contextmanager
def start_learner(
    config: Config, workers: int | None = None, ray: str | None = None
) -> Iterator[Replicas]:
    """A fresh learner on `config.threads` cores, for the length of a block.

    Args:
        config: The run's config.
        workers: How many processes play the games that the learner hands to `Learner.map`.
            By default `config.threads` do, or all of a cluster's CPUs.
        ray: The address of a Ray cluster to play those games on.
    """
    with contextlib.ExitStack() as stack:
        # If it is clear without torch, the replicas start first and load it while this one does.
        surely_cpu = config.device in ("auto", "cpu") and not config.wants_gpu
        on_cpu = surely_cpu or pick_device(config).type == "cpu"
        others = config.learner.processes(config) - 1 if on_cpu else 0
        links = [stack.enter_context(contextlib.closing(_Replica(replica))) for _ in range(others)]
        import torch

        team = _join(config, links)
        count = config.threads if workers is None and ray is None else workers
        team.open_pool = lambda: stack.enter_context(Pool(count, ray))
        _keep_freed_memory()
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(config.threads // team.size)
        replicas = Replicas(config.learner(config, team), links)
        replicas.replies()
        yield replicas


def replica(trainer: Link) -> None:
    """The program of a member other than the first. Its errors travel to the trainer."""
    for number in (signal.SIGINT, signal.SIGTERM):  # the trainer needs it for the last checkpoint
        signal.signal(number, signal.SIG_IGN)
    import torch

    learners: list[Learner] = []

    def start() -> None:
        packed, rank, size = trainer.receive()
        config = pickle.loads(packed)
        _keep_freed_memory()
        torch.set_num_threads(config.threads // size)
        learners.append(config.learner(config, Team(rank, size, [trainer])))

    def call() -> Any:
        function, arguments = trainer.receive()
        return function(learners[0], *arguments)

    trainer.send(_Reply(reply(start), time.process_time()))
    while True:
        trainer.send(_Reply(reply(call), time.process_time()))
