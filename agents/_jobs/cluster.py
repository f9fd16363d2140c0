"""Workers on a Ray cluster. Each node needs this release installed, and no shared disk."""

import contextlib
import functools
import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, Literal, TextIO
from urllib.parse import urlsplit

import cloudpickle

import ft_gym
from agents._errors import RunError
from agents._extras import require_extra
from agents._jobs.replies import ATTEMPTS, call, unpack
from ft_gym._errors import InputError, quote

NO_USAGE_STATISTICS = {"RAY_USAGE_STATS_ENABLED": "0"}
# Without this Ray swaps 127.0.0.1 for the address of the route to a public DNS server.
STAY_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

_CONNECT_SECONDS = 3
_RECOUNT_SECONDS = 2
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_HTTP2_SETTINGS = b"\x04"


def _host_and_port(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.scheme in ("", "ray") and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise InputError(f"A Ray address is HOST:PORT or ray://HOST:PORT, not {quote(address)}.")


def _check_reachable(address: str, host: str, port: int) -> None:
    """Ray itself retries for minutes, so first see that something there speaks gRPC."""
    try:
        with socket.create_connection((host, port), _CONNECT_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() in ("1", "true"):
                return
            connection.sendall(_HTTP2_PREFACE)
            if connection.recv(9)[3:4] == _HTTP2_SETTINGS:
                return
            reason = "something else listens there"
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", None) or error).lower()
    raise InputError(
        f"No Ray cluster answers at {address} ({reason}); give the address that "
        "`ray start --head` printed, or leave out --ray to use this machine's cores."
    )


def _call_on_node(release: str, function: bytes, task: bytes) -> bytes:
    if release != ft_gym.__version__:
        raise RuntimeError(f"it has ft-gym {ft_gym.__version__}")
    return call(function, task)


def _last_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".")


class _WithoutRayNotices:
    """Standard output, but what Ray's own threads print goes to standard error.

    Ray announces a lost node among the results, and has no setting that stops it.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        from_ray = threading.current_thread().name.startswith("ray_")
        return getattr(sys.stderr if from_ray else self._stream, name)


@contextlib.contextmanager
def _joined(address: str) -> Iterator[Any]:
    """The module `ray`, connected to the cluster. A caller's own connection is used and kept."""
    host, port = _host_and_port(address)
    require_extra("ray", "--ray")
    _check_reachable(address, host, port)
    local = STAY_ON_LOOPBACK if host in ("127.0.0.1", "localhost", "::1") else {}
    for key, value in (NO_USAGE_STATISTICS | local).items():
        os.environ.setdefault(key, value)
    import ray

    if ray.is_initialized():
        yield ray
        return
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(_WithoutRayNotices(sys.stdout)))
        handler = signal.getsignal(signal.SIGTERM)
        if handler is not None and threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, handler)  # Ray puts in its own
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ImportError) as error:
            raise InputError(
                f"Cannot join the Ray cluster at {address} ({_last_line(error)}); run this on one "
                "of its nodes, with the same Python and Ray, or give a ray:// address."
            ) from None
        stack.callback(ray.shutdown)
        yield ray


class RayWorkers:
    """As many tasks as the cluster has room for, as nodes come and go, up to `limit`.

    Each task reserves `cpus` and `gpus`, as `Pool` describes them.
    """

    def __init__(
        self, address: str, limit: int | None, cpus: int, gpus: float | Literal["auto"]
    ) -> None:
        with contextlib.ExitStack() as stack:
            self._ray = stack.enter_context(_joined(address))
            if gpus == "auto":
                gpus = min(self._ray.cluster_resources().get("GPU", 0), 1)
            self._connection = stack.pop_all()
        self._needs, self._limit = {"CPU": cpus, "GPU": gpus}, limit
        options = {"num_cpus": cpus, "num_gpus": gpus, "max_retries": ATTEMPTS - 1}
        self._remote = self._ray.remote(**options)(_call_on_node)
        self._running: set[Any] = set()
        self._room, self._counted = -1, -float("inf")

    def slots(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            room = sum(self._room_on(node) for node in self._ray.nodes() if node["Alive"])
            if room == 0 != self._room:
                needs = " and ".join(f"{n:g} {kind}" for kind, n in self._needs.items() if n)
                print(f"No Ray node has the {needs} that a task needs; waiting.", file=sys.stderr)
            self._room, self._counted = room, time.monotonic()
        return max(1, min(self._room, self._limit or self._room))

    def window(self) -> int:
        """Twice what fits, since a cluster that can grow does so only for tasks that wait."""
        return min(2 * self.slots(), self._limit or sys.maxsize)

    def _room_on(self, node: dict[str, Any]) -> int:
        """How many tasks fit on one node."""
        has = node["Resources"]
        return min(int(has.get(kind, 0) / count) for kind, count in self._needs.items() if count)

    def bind(self, function: bytes) -> Callable[[Any], Future[Any]]:
        return functools.partial(self._start, self._ray.put(function))

    def close(self) -> None:
        for reference in self._running.copy():
            self._ray.cancel(reference, force=True)
        self._running.clear()
        self._connection.close()

    def _start(self, function: Any, task: Any) -> Future[Any]:
        result: Future[Any] = Future()

        def finish(answer: Future[bytes]) -> None:
            self._running.discard(reference)
            try:
                result.set_result(unpack(self._packed(answer)))
            except Exception as error:
                result.set_exception(error)

        reference = self._remote.remote(ft_gym.__version__, function, cloudpickle.dumps(task))
        self._running.add(reference)
        reference.future().add_done_callback(finish)
        return result

    def _packed(self, answer: Future[bytes]) -> bytes:
        try:
            return answer.result()
        except self._ray.exceptions.RayTaskError as error:
            raise RunError(
                f"A Ray node cannot run the job ({_last_line(error)}); "
                f"install ft-gym {ft_gym.__version__} on every node."
            ) from None
        except self._ray.exceptions.RayError as error:
            raise RunError(
                f"Ray gave up on a task after {ATTEMPTS} attempts ({type(error).__name__}); "
                "if memory ran out, use fewer --workers."
            ) from None
