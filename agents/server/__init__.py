"""The hint API and the page to play on.

`create_app` makes the ASGI application from `Settings`, and `ft-gym serve` runs it.
"""

from agents.server._app import create_app
from agents.server._settings import Settings

__all__ = ["Settings", "create_app"]
