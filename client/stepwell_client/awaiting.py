"""Lets code that is written as blocking run on an event loop, so that it is written only once.

The code runs in a greenlet. Where it would block, it hands an awaitable to the coroutine that
started it, and is resumed with the outcome. No thread is involved.
"""

import contextvars
from collections.abc import Awaitable, Callable
from typing import TypeVar, cast

from greenlet import getcurrent, greenlet

T = TypeVar("T")


async def run(function: Callable[[], T]) -> T:
    """Call a function that may use `wait_for`."""
    call = greenlet(function)
    call.gr_context = contextvars.copy_context()
    handed = call.switch()
    while not call.dead:
        try:
            value = await handed
        except BaseException as error:
            handed = call.throw(type(error), error, error.__traceback__)
        else:
            handed = call.switch(value)
    return cast(T, handed)


def wait_for(awaitable: Awaitable[T]) -> T:
    """Await it, from inside a function that `run` has called."""
    return cast(T, getcurrent().parent.switch(awaitable))
