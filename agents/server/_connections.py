"""Accepts connections up to a limit, and closes those that keep the server waiting.

Uvicorn accepts every connection and waits for ever for its first request. Silent clients would
then use up the process's file descriptors, after which it could answer no one.
"""

import asyncio
import os
import socket
import time
from collections.abc import Callable
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from agents.server._settings import MAX_CONNECTIONS, PATIENCE_SECONDS

# The rest of the descriptors are for the page's files, the solver's pipes and Python's own.
_SHARE_OF_DESCRIPTORS = 0.75
# A connection has this long to send its request before it can be closed to make room.
_LEAST_PATIENCE_SECONDS = 0.25
_CHECK_SECONDS = 0.05
_STATE_KEY = "ft_gym.connection"


def connection_limit() -> int:
    """How many connections this process can hold open."""
    descriptors = os.sysconf("SC_OPEN_MAX") if hasattr(os, "sysconf") else -1  # not on Windows
    if descriptors < 0:
        return MAX_CONNECTIONS
    return min(MAX_CONNECTIONS, int(_SHARE_OF_DESCRIPTORS * descriptors))


class Connection(AutoHTTPProtocol):  # type: ignore[misc, valid-type]
    """Uvicorn's protocol for one client, which tells `Connections` when it waits on that client."""

    def __init__(self, connections: "Connections", app_state: dict[str, Any], **more: Any) -> None:
        # Each request's scope gets a copy of this state, which is how `report_waiting` finds us.
        super().__init__(app_state={**app_state, _STATE_KEY: self}, **more)
        self._all = connections

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._all.open[self] = transport
        self.set_waiting(True)

    def connection_lost(self, error: Exception | None) -> None:
        self.set_waiting(False)
        del self._all.open[self]
        super().connection_lost(error)

    def set_waiting(self, waiting: bool) -> None:
        """Start the clock on the client afresh, or stop it while the server works."""
        self._all.waiting.pop(self, None)
        if waiting and self in self._all.open:
            self._all.waiting[self] = time.monotonic()


def report_waiting(app: ASGIApp) -> ASGIApp:
    """Wrap an application, so that a client's clock stops from a whole request to its answer."""

    async def reporting(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        connection: Connection = scope["state"][_STATE_KEY]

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


class Connections:
    """The open connections, and since when each has kept the server waiting, oldest first."""

    def __init__(self) -> None:
        self.open: dict[Connection, asyncio.Transport] = {}
        self.waiting: dict[Connection, float] = {}
        self.limit, self.patience = connection_limit(), PATIENCE_SECONDS

    def _close_oldest(self, seconds: float) -> bool:
        """Close the connection that has waited longest, if that is more than `seconds`."""
        oldest = next(iter(self.waiting), None)
        if oldest is None or time.monotonic() - self.waiting[oldest] < seconds:
            return False
        oldest.set_waiting(False)
        self.open[oldest].abort()
        return True

    async def time_out(self) -> None:
        """Keep closing the connections that have used up the server's patience."""
        while True:
            if not self._close_oldest(self.patience):
                await asyncio.sleep(_LEAST_PATIENCE_SECONDS)

    async def accept(self, listener: socket.socket, connect: Callable[[], Connection]) -> None:
        """Keep accepting. At the limit, newcomers wait in the system's queue for room."""
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                client, _ = await loop.sock_accept(listener)
                await loop.connect_accepted_socket(connect, client)
            except OSError:  # the client has already left, or the system is short of something
                await asyncio.sleep(_CHECK_SECONDS)
            while len(self.open) > self.limit:
                made_room = self._close_oldest(_LEAST_PATIENCE_SECONDS)
                await asyncio.sleep(0 if made_room else _CHECK_SECONDS)
