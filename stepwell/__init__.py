"""Stepwell, a durable process engine. Start with `Client`, and `Worker` for external tasks."""

from stepwell_client import *  # noqa: F403
from stepwell_client import __all__ as __all__
