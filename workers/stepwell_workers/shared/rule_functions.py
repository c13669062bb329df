"""Calls custom rule functions in one dedicated thread.

Under gevent, a lock or a socket works only within one native thread: across threads the first
hangs and the second raises. So every function is called in one thread, each call as a greenlet,
and functions can share their locks and connection pools.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import gevent
from gevent.monkey import get_original

from stepwell_engine.rules import installed_functions

_NativeQueue = get_original("queue", "SimpleQueue")


def hosted_functions() -> dict[str, Callable[..., Any]]:
    """Return the installed functions, wrapped for native threads. Call this after any fork."""
    host = _Host()
    return {name: _hosted(host, function) for name, function in installed_functions().items()}


def _hosted(host: "_Host", function: Callable[..., Any]) -> Callable[..., Any]:
    hosted: Any = partial(host.call, function)
    if prepare := getattr(function, "prepare", None):
        hosted.prepare = partial(host.call, prepare)
    return hosted  # type: ignore[no-any-return]


class _Host:
    def __init__(self) -> None:
        started = _NativeQueue()
        get_original("_thread", "start_new_thread")(self._serve, (started,))
        self._loop = started.get()

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Run the function in the host thread. This blocks the whole of the calling thread."""
        ended = _NativeQueue()

        def attempt() -> None:
            try:
                ended.put((function(*arguments), None))
            except BaseException as error:
                ended.put((None, error))

        self._loop.run_callback_threadsafe(gevent.spawn, attempt)
        result, error = ended.get()
        if error is not None:
            raise error
        return result

    @staticmethod
    def _serve(started: Any) -> None:
        started.put(gevent.get_hub().loop)
        while True:
            gevent.sleep(3600)
