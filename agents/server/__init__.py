"""The hint API and the page to play on. `create_app` and `Settings` are public."""

from agents.server._app import create_app
from agents.server._settings import Settings

__all__ = ["Settings", "create_app"]
