"""The socket, and uvicorn on it."""

import asyncio
import errno
import os
import socket

import uvicorn
from fastapi import FastAPI

from agents.server._connections import Connection, Connections, report_waiting
from agents.server._service import Service
from ft_gym._errors import InputError, quote

_BACKLOG = 1024
_GRACE_SECONDS = 2  # for the requests under way when the server is told to stop


def listen(host: str, port: int) -> socket.socket:
    """Take the port now, so that a clash is reported before any time goes on warming up."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"The host {quote(host)} is not an address or a known name.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} on {host} is already in use; choose another with --port."
            ) from None
        reason = os.strerror(error.errno) if error.errno else str(error)
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}.") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """The address to give a browser."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """Uvicorn with our own care of connections, and a stop that answers every request."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service, self.connections = service, Connections()

    def _connect(self) -> Connection:
        return Connection(
            self.connections,
            self.lifespan.state,
            config=self.config,
            server_state=self.server_state,
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._timing_out = asyncio.create_task(self.connections.time_out())
        self._accepting = [
            asyncio.create_task(self.connections.accept(listener, self._connect))
            for listener in sockets or []
        ]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._accepting:
            task.cancel()
        await asyncio.wait(self._accepting)
        # Uvicorn answers 500 to whatever outlasts its own grace, so everything must end sooner.
        self._service.stop_searches()
        self.connections.patience = _GRACE_SECONDS
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._service.close)
        await super().shutdown(sockets)
        self._timing_out.cancel()


def make_server(app: FastAPI, *, log_requests: bool = False) -> uvicorn.Server:
    """A server to `run` on a listener. It writes to standard error only."""
    log_config = {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "%(asctime)s %(message)s"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "loggers": {"uvicorn": {"handlers": ["stderr"], "propagate": False}},
    }
    config = uvicorn.Config(
        report_waiting(app),
        log_config=log_config,
        log_level="info" if log_requests else "warning",
        access_log=log_requests,
        ws="none",
        timeout_graceful_shutdown=5 * _GRACE_SECONDS,
    )
    return _Server(config, app.state.service)
