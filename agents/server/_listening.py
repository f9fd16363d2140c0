"""The socket, and uvicorn on it, with a limit on connections and on how long they may stall.

Uvicorn accepts every connection and waits for ever for its first request. Silent clients would
then use up the process's file descriptors, after which it could answer no one.
"""

import asyncio
import errno
import os
import socket
import time

import uvicorn
from fastapi import FastAPI
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from agents.server._service import Service
from ft_gym._errors import InputError, quote

_BACKLOG, _MAX_CONNECTIONS = 1024, 1000
_PATIENCE_SECONDS = 10.0  # for a client to send a whole request, or to take in a part of an answer
_GRACE_SECONDS = 2  # for the requests under way when the server is told to stop
# The rest of the descriptors are for the page's files, the solver's pipes and Python's own.
_SHARE_OF_DESCRIPTORS = 0.75
# A connection has this long to send its request before it can be closed to make room.
_LEAST_PATIENCE_SECONDS = 0.25
_CHECK_SECONDS = 0.05
_STATE_KEY = "ft_gym.connection"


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


class _Connection(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """Uvicorn's protocol for one client, which tells the server when it waits on that client."""

    def __init__(self, server: "_Server") -> None:
        # Each request's scope gets a copy of this state, which is how `_report_waiting` finds us.
        super().__init__(server.config, server.server_state, {_STATE_KEY: self})
        self._server = server

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self.set_waiting(True)

    def connection_lost(self, error: Exception | None) -> None:
        self.set_waiting(False)
        super().connection_lost(error)

    def set_waiting(self, waiting: bool) -> None:
        """Start the clock on the client afresh, or stop it while the server works."""
        self._server.waiting.pop(self, None)
        if waiting and self in self._server.server_state.connections:
            self._server.waiting[self] = time.monotonic()


def _report_waiting(app: ASGIApp) -> ASGIApp:
    """Wrap an application, so that a client's clock stops from a whole request to its answer."""

    async def reporting(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        connection: _Connection = scope["state"][_STATE_KEY]

        async def receive_and_report() -> Message:
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                connection.set_waiting(False)
            return message

        async def report_and_send(message: Message) -> None:
            connection.set_waiting(True)  # a client may also be slow to read
            await send(message)

        return await app(scope, receive_and_report, report_and_send)

    return reporting


class _Server(uvicorn.Server):
    """Uvicorn with our own care of connections, and a stop that answers every request."""

    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service, self.limit, self.patience = service, _MAX_CONNECTIONS, _PATIENCE_SECONDS
        if hasattr(os, "sysconf") and (descriptors := os.sysconf("SC_OPEN_MAX")) >= 0:
            self.limit = min(self.limit, int(_SHARE_OF_DESCRIPTORS * descriptors))
        self.waiting: dict[_Connection, float] = {}  # since when each has stalled, oldest first

    def _close_oldest(self, seconds: float) -> bool:
        """Close the connection that has waited longest, if that is more than `seconds`."""
        oldest = next(iter(self.waiting), None)
        if oldest is None or time.monotonic() - self.waiting[oldest] < seconds:
            return False
        oldest.set_waiting(False)
        oldest.transport.abort()
        return True

    async def _time_out(self) -> None:
        """Keep closing the connections that have used up the server's patience."""
        while True:
            if not self._close_oldest(self.patience):
                await asyncio.sleep(_LEAST_PATIENCE_SECONDS)

    async def _accept(self, listener: socket.socket) -> None:
        """Keep accepting. At the limit, newcomers wait in the system's queue for room."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                client, _ = await loop.sock_accept(listener)
                await loop.connect_accepted_socket(lambda: _Connection(self), client)
            except OSError:  # the client has already left, or the system is short of something
                await asyncio.sleep(_CHECK_SECONDS)
            while len(self.server_state.connections) > self.limit:
                made_room = self._close_oldest(_LEAST_PATIENCE_SECONDS)
                await asyncio.sleep(0 if made_room else _CHECK_SECONDS)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._timing_out = asyncio.create_task(self._time_out())
        self._accepting = [asyncio.create_task(self._accept(each)) for each in sockets or []]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._accepting:
            task.cancel()
        await asyncio.wait(self._accepting)
        # Uvicorn answers 500 to whatever outlasts its own grace, so everything must end sooner.
        self._service.stopping.set()
        self.patience = _GRACE_SECONDS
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
        _report_waiting(app),
        log_config=log_config,
        log_level="info" if log_requests else "warning",
        access_log=log_requests,
        ws="none",
        timeout_graceful_shutdown=5 * _GRACE_SECONDS,
    )
    return _Server(config, app.state.service)
