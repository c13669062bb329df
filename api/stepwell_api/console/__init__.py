"""The web console: pages rendered on the server, from the same operations as the API."""

from stepwell_api.console.app import add_console

__all__ = ["add_console"]
