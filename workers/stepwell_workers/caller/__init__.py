"""The HTTP caller behind `fetch`. It runs in a process that gevent has patched."""

from stepwell_workers.caller.caller import Caller
from stepwell_workers.caller.errors import NotSent

__all__ = ["Caller", "NotSent"]
