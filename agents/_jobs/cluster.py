"""Workers on a Ray cluster. Each node needs this release installed, and no shared disk."""

import contextlib
import functools
import logging
import os
import pickle
import socket
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

import ft_gym
from agents._errors import RunError
from agents._extras import require_extra
from agents._jobs.replies import ATTEMPTS, unpack
from agents._jobs.worker import call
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


class RayWorkers:
    """One task for each of the cluster's CPUs, as nodes come and go, up to `limit`."""

    def __init__(self, address: str, limit: int | None) -> None:
        host, port = _host_and_port(address)
        require_extra("ray", "--ray")
        _check_reachable(address, host, port)
        local = STAY_ON_LOOPBACK if host in ("127.0.0.1", "localhost", "::1") else {}
        for key, value in (NO_USAGE_STATISTICS | local).items():
            os.environ.setdefault(key, value)
        import ray

        # Ray announces a lost node on standard output, which belongs to the results.
        ray._private.worker._worker_logs_enabled = False
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ImportError) as error:
            raise InputError(
                f"Cannot join the Ray cluster at {address} ({_last_line(error)}); run this on one "
                "of its nodes, with the same Python and Ray, or give a ray:// address."
            ) from None
        self._ray, self._limit = ray, limit
        self._remote = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1)(_call_on_node)
        self._cpus, self._counted = -1, -float("inf")

    def slots(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            cpus = int(self._ray.cluster_resources().get("CPU", 0))
            if cpus == 0 != self._cpus:
                print("The Ray cluster has no CPUs; waiting for a node.", file=sys.stderr)
            self._cpus, self._counted = cpus, time.monotonic()
        return max(1, min(self._cpus, self._limit or self._cpus))

    def bind(self, function: bytes) -> Callable[[Any], Future[Any]]:
        return functools.partial(self._start, self._ray.put(function))

    def close(self) -> None:
        self._ray.shutdown()  # the cluster ends the tasks of a driver that has left

    def _start(self, function: Any, task: Any) -> Future[Any]:
        result: Future[Any] = Future()

        def finish(answer: Future[bytes]) -> None:
            try:
                result.set_result(unpack(self._packed(answer)))
            except Exception as error:
                result.set_exception(error)

        reference = self._remote.remote(ft_gym.__version__, function, pickle.dumps(task))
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
