"""The socket, and uvicorn on it."""

import errno
import os
import socket

import uvicorn
from fastapi import FastAPI

from ft_gym._errors import InputError, quote

_BACKLOG = 1024
_GRACE_SECONDS = 2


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
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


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
        app,
        log_config=log_config,
        log_level="info" if log_requests else "warning",
        access_log=log_requests,
        backlog=_BACKLOG,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)
